//! Lists a module's functions, classes and values.

use deepreef_parser_kit::{Block, Item, List, Syntax};
use deepreef_sdk::parser::DefinitionKind;
use ruff_python_ast::token::{Token, TokenKind};
use ruff_python_ast::{
    Decorator, ExceptHandler, Expr, ModModule, Stmt, StmtClassDef, StmtFunctionDef,
};
use ruff_python_parser::Parsed;

use crate::{Form, Python, conventions, range};

pub fn collect(path: &str, module: &Parsed<ModModule>) -> Syntax<Python> {
    let mut collector =
        Collector { tokens: module.tokens(), syntax: Syntax::default(), overload: None };
    let scope = Scope {
        owner: None,
        is_test: conventions::is_test_file(path),
        is_interface: path.ends_with(".pyi"),
    };
    for statement in module.suite() {
        let known = collector.syntax.items.len();
        collector.statement(statement, scope);
        let syntax = &mut collector.syntax;
        if syntax.items[known..].iter().any(|item| !item.is_test) {
            syntax.last_definition = Some(range(statement));
        }
    }
    let is_preamble = |statement: &&Stmt| {
        matches!(statement, Stmt::Import(_) | Stmt::ImportFrom(_))
            || conventions::is_docstring(statement)
    };
    let preamble = module.suite().iter().take_while(is_preamble);
    collector.syntax.preamble_end = preamble.last().map_or(0, |last| range(last).end);
    collector.syntax
}

/// What surrounds a statement.
#[derive(Clone, Copy)]
struct Scope<'a> {
    owner: Option<&'a str>,
    is_test: bool,
    /// Functions here are not meant to have bodies.
    is_interface: bool,
}

struct Collector<'a> {
    tokens: &'a [Token],
    syntax: Syntax<Python>,
    /// The index of the last item, if it is an overload signature.
    overload: Option<usize>,
}

impl Collector<'_> {
    fn statements(&mut self, statements: &[Stmt], scope: Scope) {
        statements.iter().for_each(|statement| self.statement(statement, scope));
    }

    fn statement(&mut self, statement: &Stmt, scope: Scope) {
        match statement {
            Stmt::FunctionDef(function) => self.function(function, scope),
            Stmt::ClassDef(class) => self.class(class, scope),
            Stmt::Assign(it) => {
                for target in &it.targets {
                    self.assignment(statement, target, Some(&it.value), scope);
                }
            }
            Stmt::AnnAssign(it) => {
                self.assignment(statement, &it.target, it.value.as_deref(), scope)
            }
            Stmt::TypeAlias(it) => {
                if let Expr::Name(name) = &*it.name {
                    self.push(Item::new(name.id.as_str(), DefinitionKind::Type, range(it)), scope);
                }
            }
            Stmt::If(it) if !conventions::is_main_guard(it) => {
                self.statements(&it.body, scope);
                it.elif_else_clauses.iter().for_each(|clause| self.statements(&clause.body, scope));
            }
            Stmt::Try(it) => {
                self.statements(&it.body, scope);
                for ExceptHandler::ExceptHandler(handler) in &it.handlers {
                    self.statements(&handler.body, scope);
                }
                self.statements(&it.orelse, scope);
                self.statements(&it.finalbody, scope);
            }
            Stmt::With(it) => self.statements(&it.body, scope),
            _ => {}
        }
    }

    fn function(&mut self, function: &StmtFunctionDef, scope: Scope) {
        let item = Item::new(function.name.as_str(), DefinitionKind::Function, range(function));
        let mut item = self.compound(item, &function.decorator_list, &function.body);
        let docstring = function.body.first().filter(|first| conventions::is_docstring(first));
        item.form.docstring = docstring.map(range);
        item.header_end = docstring.map_or(item.header_end, |docstring| range(docstring).end);
        item.role = conventions::accessor(function).map(str::to_owned);
        item.is_stub = !scope.is_interface && conventions::is_stub(function);

        let follows_overload = self.overload.is_some_and(|it| it + 1 == self.syntax.items.len());
        let is_same = |last: &mut Item<Python>| {
            follows_overload && last.name == item.name && last.owner.as_deref() == scope.owner
        };
        if let Some(signatures) = self.syntax.items.pop_if(is_same) {
            item.range.start = signatures.range.start;
        }
        self.overload = conventions::is_overload(function).then_some(self.syntax.items.len());
        self.push(item, scope);
    }

    fn class(&mut self, class: &StmtClassDef, scope: Scope) {
        let name = class.name.as_str();
        let item = Item::new(name, DefinitionKind::Type, range(class));
        let item = self.compound(item, &class.decorator_list, &class.body);
        self.syntax.blocks.push(Block {
            owner: name.to_owned(),
            role: None,
            range: range(class),
            opening_end: item.header_end,
            last_member: class.body.last().map(range),
            separator: "",
        });
        let is_test = scope.is_test || conventions::is_test_case(class);
        let is_interface = scope.is_interface || conventions::is_protocol(class);
        self.push(item, Scope { is_test, ..scope });
        self.statements(&class.body, Scope { owner: Some(name), is_test, is_interface });
    }

    /// Fills in what a `def` and a `class` have in common.
    fn compound(
        &self,
        item: Item<Python>,
        decorators: &[Decorator],
        body: &[Stmt],
    ) -> Item<Python> {
        let end = item.range.end;
        let decorators_end = decorators.last().map_or(item.range.start, |last| range(last).end);
        let body_start = body.first().map_or(end, |first| range(first).start);
        let index = |offset| self.tokens.partition_point(|token| range(token).start < offset);
        let header = self.tokens.get(index(decorators_end)..index(body_start)).unwrap_or_default();
        let is_keyword =
            |it: &&Token| matches!(it.kind(), TokenKind::Async | TokenKind::Def | TokenKind::Class);
        let start = header.iter().find(is_keyword).map_or(decorators_end, |it| range(it).start);
        let colon = header.iter().rfind(|token| token.kind() == TokenKind::Colon);
        let signature_end = colon.map_or(body_start, |colon| range(colon).end);
        Item {
            attributes: decorators.iter().map(range).collect(),
            modifiers: start..start,
            declaration: start..end,
            header_end: signature_end,
            form: Form { signature_end, docstring: None },
            ..item
        }
    }

    fn assignment(&mut self, statement: &Stmt, target: &Expr, value: Option<&Expr>, scope: Scope) {
        match target {
            Expr::Name(name) => {
                if name.id == "__all__" {
                    self.syntax.exports = value.and_then(list);
                }
                let item = Item::new(name.id.as_str(), DefinitionKind::Value, range(statement));
                self.push(item, scope);
            }
            Expr::Tuple(tuple) => {
                tuple
                    .elts
                    .iter()
                    .for_each(|target| self.assignment(statement, target, None, scope));
            }
            _ => {}
        }
    }

    fn push(&mut self, item: Item<Python>, scope: Scope) {
        let owner = scope.owner.map(str::to_owned);
        self.syntax.items.push(Item { owner, is_test: scope.is_test, ..item });
    }
}

/// An empty tuple is left out, since one entry in it would need a comma after it.
fn list(value: &Expr) -> Option<List> {
    let entries = match value {
        Expr::List(list) => &list.elts,
        Expr::Tuple(tuple) if !tuple.elts.is_empty() => &tuple.elts,
        _ => return None,
    };
    Some(List { opening_end: range(value).start + 1, last_entry: entries.last().map(range) })
}
