//! Lists the members of classes and object literals.

use deepreef_parser_kit::text::skip_space;
use deepreef_parser_kit::{Block, Item, Range};
use deepreef_sdk::parser::DefinitionKind;
use oxc_ast::ast::{
    ClassBody, ClassElement, MethodDefinitionKind, ObjectExpression, ObjectPropertyKind,
    PropertyKey, PropertyKind,
};

use crate::definitions::Collector;
use crate::form::{Form, Function, Position};
use crate::{JavaScript, range};

/// The words before a member that a replacement keeps.
const MODIFIERS: [&str; 9] =
    ["public", "private", "protected", "static", "override", "readonly", "abstract", "get", "set"];

impl Collector<'_> {
    pub fn class_members(&mut self, owner: &str, body: &ClassBody, statement: Range) {
        self.block(owner, statement, range(body), body.body.last().map(range), "");
        for element in &body.body {
            let (key, decorators, form, role) = match element {
                ClassElement::MethodDefinition(method) => {
                    let function = Function::of(&method.value);
                    let form = Form { position: Position::ClassMember, value: None, function };
                    let role = match method.kind {
                        MethodDefinitionKind::Get => Some("get"),
                        MethodDefinitionKind::Set => Some("set"),
                        _ => method.r#static.then_some("static"),
                    };
                    (&method.key, &method.decorators, form, role)
                }
                ClassElement::PropertyDefinition(field) => {
                    let form = Form::with_value(Position::ClassMember, field.value.as_ref());
                    (&field.key, &field.decorators, form, None)
                }
                _ => continue,
            };
            let attributes = decorators.iter().map(range).collect();
            let mut item = self.member(Some(owner), key, range(element), attributes, form);
            item.role = role.map(str::to_owned);
            if let ClassElement::MethodDefinition(method) = element {
                item.kind = DefinitionKind::Function;
                // In TypeScript, the parameters of a constructor can be all that it does.
                item.is_stub &= !method.value.params.items.iter().any(|it| it.has_modifier());
            }
            self.push_after_overloads(item);
        }
    }

    /// Lists the methods of `object`. Those of `module.exports` have no owner.
    pub fn object_members(
        &mut self,
        owner: Option<&str>,
        object: &ObjectExpression,
        statement: Range,
    ) {
        let known = self.syntax.items.len();
        for property in &object.properties {
            let ObjectPropertyKind::ObjectProperty(property) = property else { continue };
            let mut form = Form::with_value(Position::ObjectMember, Some(&property.value));
            let role = match property.kind {
                PropertyKind::Get => Some("get".to_owned()),
                PropertyKind::Set => Some("set".to_owned()),
                PropertyKind::Init => None,
            };
            form.value.take_if(|_| property.method || role.is_some());
            if form.function.is_some() {
                let item = self.member(owner, &property.key, range(&**property), Vec::new(), form);
                self.syntax.items.push(Item { role, ..item });
            }
        }
        // An object without methods is a plain value, and is replaced as a whole.
        if let Some(owner) = owner.filter(|_| self.syntax.items.len() > known) {
            self.block(owner, statement, range(object), object.properties.last().map(range), ",");
        }
    }

    fn member(
        &self,
        owner: Option<&str>,
        key: &PropertyKey,
        whole: Range,
        attributes: Vec<Range>,
        mut form: Form,
    ) -> Item<JavaScript> {
        let modifiers_start =
            attributes.last().map_or(whole.start, |it| skip_space(self.text, it.end));
        let mut start = modifiers_start;
        while let Some((word, _)) = self.text[start..range(key).start.max(start)].split_once(' ')
            && MODIFIERS.contains(&word)
        {
            start = skip_space(self.text, start + word.len());
        }
        if let Some(method) = form.function.as_mut().filter(|_| form.value.is_none()) {
            method.start = start;
        }
        let name = self.text[range(key)].trim_matches(['"', '\'']);
        Item {
            owner: owner.map(str::to_owned),
            attributes,
            modifiers: modifiers_start..start,
            declaration: start..whole.end,
            ..form.into_item(name, whole)
        }
    }

    fn block(
        &mut self,
        owner: &str,
        range: Range,
        braces: Range,
        last_member: Option<Range>,
        separator: &'static str,
    ) {
        let (owner, opening_end) = (owner.to_owned(), braces.start + 1);
        self.syntax.blocks.push(Block {
            owner,
            role: None,
            range,
            opening_end,
            last_member,
            separator,
        });
    }
}
