//! Lists what a program's top-level statements define.

use deepreef_parser_kit::text::skip_space;
use deepreef_parser_kit::{Item, Range, Syntax};
use deepreef_sdk::parser::DefinitionKind;
use oxc_ast::ast::{
    ArrowFunctionBody, AssignmentExpression, Class, Declaration, ExportDefaultDeclarationKind,
    Expression, Program, Statement, TSNamespaceDeclarationBody, VariableDeclaration,
};

use crate::exports::Style;
use crate::form::{Form, Function, Position};
use crate::{JavaScript, imports, range};

pub fn collect(program: &Program) -> Syntax<JavaScript> {
    let mut collector = Collector { text: program.source_text, syntax: Syntax::default() };
    collector.statements(&program.body);
    let imports = program.body.iter().take_while(|statement| imports::is_import(statement));
    let preamble = program.hashbang.iter().map(range).chain(program.directives.iter().map(range));
    let last = preamble.chain(imports.map(range)).last();
    collector.syntax.preamble_end = last.map_or(0, |last| last.end);
    collector.syntax
}

/// Gathers the items and blocks of one text.
pub struct Collector<'a> {
    pub text: &'a str,
    pub syntax: Syntax<JavaScript>,
}

/// The statement that a definition is in.
#[derive(Clone)]
struct Enclosing {
    /// With its `export`.
    whole: Range,
    /// After its `export`.
    declaration_start: usize,
    position: Position,
}

impl Collector<'_> {
    fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            let whole = range(statement);
            let after = |declaration_start, position| Enclosing {
                whole: whole.clone(),
                declaration_start,
                position,
            };
            if statement.is_module_declaration() && !imports::is_import(statement) {
                self.syntax.exports = Some(Style::Keyword);
            }
            match statement {
                Statement::ExportDeclaration(export) => {
                    let start = range(&export.declaration).start;
                    self.declaration(&export.declaration, after(start, Position::Declaration));
                }
                Statement::ExportDefaultDeclaration(export) => {
                    let start = range(&export.declaration).start;
                    self.default_export(&export.declaration, after(start, Position::Embedded));
                }
                Statement::ExpressionStatement(it) => match &it.expression {
                    Expression::AssignmentExpression(assignment) => {
                        self.assignment(assignment, after(whole.start, Position::Embedded));
                    }
                    other => self.wrapper(other),
                },
                _ => {
                    if let Some(declaration) = statement.as_declaration() {
                        self.declaration(declaration, after(whole.start, Position::Declaration));
                    }
                }
            }
        }
    }

    fn declaration(&mut self, declaration: &Declaration, enclosing: Enclosing) {
        let (name, opening) = match declaration {
            Declaration::FunctionDeclaration(function) => {
                return self.function(function, enclosing);
            }
            Declaration::ClassDeclaration(class) => return self.class(None, class, enclosing),
            Declaration::VariableDeclaration(it) => return self.variables(it, enclosing),
            Declaration::TSNamespaceDeclaration(namespace) => {
                if let TSNamespaceDeclarationBody::TSModuleBlock(block) = &namespace.body {
                    self.statements(&block.body);
                }
                self.syntax.last_definition = Some(enclosing.whole);
                return;
            }
            Declaration::TSInterfaceDeclaration(it) => (&it.id, range(&*it.body).start + 1),
            Declaration::TSEnumDeclaration(it) => (&it.id, range(&it.body).start + 1),
            Declaration::TSTypeAliasDeclaration(it) => (&it.id, range(&it.type_annotation).start),
            _ => return,
        };
        let item = Item::new(name.name.as_str(), DefinitionKind::Type, enclosing.whole.clone());
        self.push(Item { header_end: opening, ..item }, &enclosing);
    }

    fn default_export(&mut self, exported: &ExportDefaultDeclarationKind, enclosing: Enclosing) {
        match exported {
            ExportDefaultDeclarationKind::FunctionDeclaration(it) => self.function(it, enclosing),
            ExportDefaultDeclarationKind::ClassDeclaration(it) => self.class(None, it, enclosing),
            _ => {
                if let Some(value) = exported.as_expression().filter(|it| is_definition(it)) {
                    self.binding(None, "default", Some(value), enclosing);
                }
            }
        }
    }

    fn function(&mut self, function: &oxc_ast::ast::Function, enclosing: Enclosing) {
        let name = function.id.as_ref().map_or("default", |id| id.name.as_str());
        let form =
            Form { position: enclosing.position, value: None, function: Function::of(function) };
        let item = form.into_item(name, enclosing.whole.clone());
        self.push(Item { kind: DefinitionKind::Function, ..item }, &enclosing);
    }

    fn class(&mut self, name: Option<&str>, class: &Class, enclosing: Enclosing) {
        let name = name.or(class.id.as_ref().map(|id| id.name.as_str())).unwrap_or("default");
        let attributes: Vec<_> = class.decorators.iter().map(range).collect();
        let after_decorators = attributes.last().map(|last| skip_space(self.text, last.end));
        let start = attributes.first().map_or(usize::MAX, |first| first.start);
        let enclosing = Enclosing {
            whole: enclosing.whole.start.min(start)..enclosing.whole.end,
            declaration_start: enclosing.declaration_start.max(after_decorators.unwrap_or(0)),
            ..enclosing
        };
        let mut item = Item::<JavaScript>::new(name, DefinitionKind::Type, enclosing.whole.clone());
        item.modifiers.start = after_decorators.unwrap_or(item.range.start);
        item.attributes = attributes;
        item.header_end = range(&*class.body).start + 1;
        item.form.position = enclosing.position;
        self.push(item, &enclosing);
        self.class_members(name, &class.body, enclosing.whole);
    }

    fn variables(&mut self, variables: &VariableDeclaration, enclosing: Enclosing) {
        let is_alone = variables.declarations.len() == 1;
        let position = if is_alone { enclosing.position } else { Position::Embedded };
        for variable in &variables.declarations {
            let value = variable.init.as_ref();
            if let Some(name) = variable.id.get_identifier_name()
                && value.and_then(imports::required).is_none()
            {
                self.binding(None, &name, value, Enclosing { position, ..enclosing.clone() });
            }
        }
    }

    fn assignment(&mut self, assignment: &AssignmentExpression, enclosing: Enclosing) {
        let target: Vec<_> = self.text[range(&assignment.left)].split('.').collect();
        let mut value = &assignment.right;
        while let Expression::AssignmentExpression(chained) = value {
            value = &chained.right;
        }
        let anchor = self.syntax.last_definition.clone();
        let end = enclosing.whole.end;
        match target[..] {
            ["module", "exports"] => {
                self.syntax.exports = Some(Style::of_module_exports(value, end));
                match value {
                    Expression::ObjectExpression(it) => {
                        self.object_members(None, it, enclosing.whole)
                    }
                    _ if is_definition(value) => {
                        self.binding(
                            None,
                            own_name(value).unwrap_or("default"),
                            Some(value),
                            enclosing,
                        );
                    }
                    _ => {}
                }
                // New definitions go before the statement that exports them.
                self.syntax.last_definition = anchor;
            }
            ["module", "exports", name] | ["exports", name] => {
                let object = if target.len() == 3 { "module.exports" } else { "exports" };
                self.syntax.exports = Some(Style::Properties { object, end });
                // `exports.f = f` only exports what is defined elsewhere.
                if !value.is_identifier_reference() {
                    self.binding(None, name, Some(value), enclosing);
                }
            }
            [owner, "prototype"] => {
                if let Expression::ObjectExpression(object) = value {
                    self.object_members(Some(owner), object, enclosing.whole);
                }
            }
            [owner, "prototype", name] | [owner, name] if is_definition(value) => {
                self.binding(Some(owner), name, Some(value), enclosing);
            }
            _ => self.wrapper(value),
        }
    }

    /// A statement that gives `name` to `value`.
    fn binding(
        &mut self,
        owner: Option<&str>,
        name: &str,
        value: Option<&Expression>,
        enclosing: Enclosing,
    ) {
        let inner = value.map(Expression::get_inner_expression);
        if let Some(Expression::ClassExpression(class)) = inner {
            return self.class(
                Some(name),
                class,
                Enclosing { position: Position::Embedded, ..enclosing },
            );
        }
        let item =
            Form::with_value(enclosing.position, value).into_item(name, enclosing.whole.clone());
        self.push(Item { owner: owner.map(str::to_owned), ..item }, &enclosing);
        match inner {
            Some(Expression::ObjectExpression(object)) => {
                self.object_members(Some(name), object, enclosing.whole);
            }
            Some(other) => {
                self.wrapper(other);
                self.syntax.last_definition = Some(enclosing.whole);
            }
            None => {}
        }
    }

    /// Looks inside `(function () { ... })()`, and inside the factory that a UMD wrapper is given.
    fn wrapper(&mut self, expression: &Expression) {
        let call = match expression.get_inner_expression() {
            Expression::UnaryExpression(negated) => return self.wrapper(&negated.argument),
            Expression::CallExpression(call) => call,
            _ => return,
        };
        let callee = match call.callee.get_inner_expression() {
            Expression::StaticMemberExpression(it) if it.property.name == "call" => &it.object,
            callee => callee,
        };
        if let Some(body) = body_of(callee) {
            let mut factories = call.arguments.iter().filter_map(|it| body_of(it.as_expression()?));
            self.statements(factories.next().unwrap_or(body));
        }
    }

    fn push(&mut self, mut item: Item<JavaScript>, enclosing: &Enclosing) {
        item.modifiers.end = enclosing.declaration_start;
        item.declaration.start = enclosing.declaration_start;
        self.push_after_overloads(item);
        self.syntax.last_definition = Some(enclosing.whole.clone());
    }

    /// Adds `item`, which absorbs the overload signatures directly before it.
    pub fn push_after_overloads(&mut self, mut item: Item<JavaScript>) {
        let is_signature = |last: &mut Item<JavaScript>| {
            (&last.name, &last.owner, &last.role) == (&item.name, &item.owner, &item.role)
                && last.kind == DefinitionKind::Function
                && last.form.function.is_none()
        };
        if let Some(signatures) = self.syntax.items.pop_if(is_signature) {
            item.range.start = signatures.range.start;
        }
        self.syntax.items.push(item);
    }
}

/// Whether `value` is a function, a class or an object, and not a mere reference or result.
fn is_definition(value: &Expression) -> bool {
    let value = value.get_inner_expression();
    value.is_function()
        || matches!(value, Expression::ClassExpression(_) | Expression::ObjectExpression(_))
}

/// The `f` of `function f() {}` or `class f {}`.
fn own_name<'a>(value: &'a Expression) -> Option<&'a str> {
    let id = match value {
        Expression::FunctionExpression(function) => &function.id,
        Expression::ClassExpression(class) => &class.id,
        _ => &None,
    };
    id.as_ref().map(|id| id.name.as_str())
}

fn body_of<'a, 'ast>(function: &'a Expression<'ast>) -> Option<&'a [Statement<'ast>]> {
    match function.get_inner_expression() {
        Expression::FunctionExpression(function) => Some(&function.body.as_ref()?.statements),
        Expression::ArrowFunctionExpression(arrow) => match &arrow.body {
            ArrowFunctionBody::FunctionBody(body) => Some(&body.statements),
            _ => None,
        },
        _ => None,
    }
}
