//! Lists a file's items, `impl` blocks and imports.

use deepreef_parser_kit::{Block, Item, Range, Syntax, path};
use deepreef_sdk::parser::DefinitionKind;
use ra_ap_syntax::ast::{self, HasModuleItem, HasName};
use ra_ap_syntax::{AstNode, SourceFile, SyntaxKind, SyntaxNode, T};

use crate::conventions::{has_test_attribute, is_placeholder};
use crate::imports::Module;
use crate::{Form, Rust, range};

pub fn collect(path: &str, file: &SourceFile) -> Syntax<Rust> {
    let is_test = path::is_under(path, &["tests"])
        || path::file_name(path) == "tests.rs"
        || has_test_attribute(file.syntax());
    let scope = Scope { module: &Module::of_file(path), block: None, is_test, is_trait: false };
    let mut syntax = Syntax { preamble_end: preamble_end(file), ..Syntax::default() };
    for item in file.items() {
        let known = syntax.items.len();
        visit(&mut syntax, &item, scope);
        if syntax.items[known..].iter().any(|item| !item.is_test) {
            syntax.last_definition = Some(code_range(item.syntax()));
        }
    }
    syntax
}

/// What surrounds an item.
#[derive(Clone, Copy)]
struct Scope<'a> {
    module: &'a Module,
    /// The owner and the role of the members here.
    block: Option<(&'a str, Option<&'a str>)>,
    is_test: bool,
    /// This is the definition of a trait, where an empty body is a default.
    is_trait: bool,
}

fn visit(syntax: &mut Syntax<Rust>, item: &ast::Item, scope: Scope) {
    let node = item.syntax();
    let scope = Scope { is_test: scope.is_test || has_test_attribute(node), ..scope };
    match item {
        ast::Item::Use(it) => syntax.imports.push(scope.module.import(it, code_range(node))),
        ast::Item::Module(it) => {
            let Some(name) = it.name().map(|name| name.to_string()) else { return };
            let Some(list) = it.item_list() else {
                return syntax.imports.push(scope.module.declaration(&name, code_range(node)));
            };
            let module = &scope.module.inline(&name);
            list.items().for_each(|item| visit(syntax, &item, Scope { module, ..scope }));
        }
        ast::Item::Impl(it) => {
            if let (Some(owner), Some(list)) = (it.self_ty(), it.assoc_item_list()) {
                let role = it.trait_().map(|name| trait_name(&name));
                members(syntax, node, &list, (&type_name(&owner), role.as_deref()), scope);
            }
        }
        ast::Item::Trait(it) => {
            syntax.items.extend(definition(item, scope));
            if let (Some(name), Some(list)) = (it.name(), it.assoc_item_list()) {
                let scope = Scope { is_trait: true, ..scope };
                members(syntax, node, &list, (&name.to_string(), None), scope);
            }
        }
        _ => syntax.items.extend(definition(item, scope)),
    }
}

fn members(
    syntax: &mut Syntax<Rust>,
    block: &SyntaxNode,
    list: &ast::AssocItemList,
    (owner, role): (&str, Option<&str>),
    scope: Scope,
) {
    // Nothing may be added to a block that only tests have.
    if !scope.is_test {
        syntax.blocks.push(Block {
            owner: owner.to_owned(),
            role: role.map(str::to_owned),
            range: code_range(block),
            opening_end: range(list).start + 1,
            last_member: list.assoc_items().last().map(|last| code_range(last.syntax())),
            separator: "",
        });
    }
    for member in list.syntax().children().filter_map(ast::Item::cast) {
        visit(syntax, &member, Scope { block: Some((owner, role)), ..scope });
    }
}

fn definition(item: &ast::Item, scope: Scope) -> Option<Item<Rust>> {
    use ast::Item::{Const, Enum, Fn, MacroRules, Static, Struct, Trait, TypeAlias, Union};
    let kind = match item {
        Fn(_) | MacroRules(_) => DefinitionKind::Function,
        Struct(_) | Enum(_) | Union(_) | Trait(_) | TypeAlias(_) => DefinitionKind::Type,
        Const(_) | Static(_) => DefinitionKind::Value,
        _ => return None,
    };
    let node = item.syntax();
    let name = node.children().find_map(ast::Name::cast)?;
    let whole = code_range(node);
    let modifiers_start = start_after(node, &[SyntaxKind::ATTR]);
    let start = start_after(node, &[SyntaxKind::ATTR, SyntaxKind::VISIBILITY]);
    let body = match item {
        Fn(function) => function.body().and_then(|body| body.stmt_list()),
        _ => None,
    };
    let braces = body.as_ref().map(|body| body.syntax().clone()).or_else(|| node.last_child());
    let brace = braces.and_then(|it| it.first_token()).filter(|it| it.kind() == T!['{']);
    let role = scope.block.and_then(|(_, role)| role);
    Some(Item {
        owner: scope.block.map(|(owner, _)| owner.to_owned()),
        role: role.map(str::to_owned),
        attributes: node.children().filter_map(ast::Attr::cast).map(|it| range(&it)).collect(),
        modifiers: modifiers_start..start,
        declaration: start..whole.end,
        header_end: brace.map_or(whole.end, |brace| brace.text_range().end().into()),
        is_test: scope.is_test,
        is_stub: !scope.is_trait && body.is_some_and(|body| is_placeholder(&body)),
        form: Form {
            forbids_visibility: scope.is_trait || role.is_some() || matches!(item, MacroRules(_)),
        },
        ..Item::new(name.to_string(), kind, whole)
    })
}

/// The range of `node` without the comments that the parser counts as its start.
fn code_range(node: &SyntaxNode) -> Range {
    start_after(node, &[])..node.text_range().end().into()
}

/// The start of the first part of `node` that is neither trivia nor of a `skipped` kind.
fn start_after(node: &SyntaxNode, skipped: &[SyntaxKind]) -> usize {
    let mut parts = node.children_with_tokens();
    let first = parts.find(|part| !part.kind().is_trivia() && !skipped.contains(&part.kind()));
    first.map_or(node.text_range(), |part| part.text_range()).start().into()
}

/// The `Stack` of `crate::Stack<T>` or `&Stack`.
fn type_name(written: &ast::Type) -> String {
    let name = match written {
        ast::Type::RefType(reference) => reference.ty().map(|target| type_name(&target)),
        ast::Type::PathType(it) => {
            it.path().and_then(|path| path.segment()?.name_ref()).map(|name| name.to_string())
        }
        _ => None,
    };
    name.unwrap_or_else(|| written.to_string())
}

/// The `From<u8>` of `convert::From<u8>`: a type may implement a trait for many arguments.
fn trait_name(written: &ast::Type) -> String {
    let ast::Type::PathType(it) = written else { return written.to_string() };
    it.path().and_then(|path| path.segment()).map_or_else(|| it.to_string(), |it| it.to_string())
}

/// The end of the inner attributes, inner documentation and imports that open `file`.
fn preamble_end(file: &SourceFile) -> usize {
    let mut end = 0;
    for part in file.syntax().children_with_tokens() {
        let comment = part.as_token().cloned().and_then(ra_ap_syntax::AstToken::cast);
        let is_declaration = |node: &SyntaxNode| {
            ast::Module::cast(node.clone()).is_some_and(|module| module.item_list().is_none())
        };
        match part.kind() {
            SyntaxKind::COMMENT if comment.as_ref().is_some_and(ast::Comment::is_inner) => {}
            SyntaxKind::COMMENT | SyntaxKind::WHITESPACE => continue,
            SyntaxKind::SHEBANG | SyntaxKind::ATTR | SyntaxKind::USE | SyntaxKind::EXTERN_CRATE => {
            }
            SyntaxKind::MODULE if part.as_node().is_some_and(is_declaration) => {}
            _ => break,
        }
        end = part.text_range().end().into();
    }
    end
}
