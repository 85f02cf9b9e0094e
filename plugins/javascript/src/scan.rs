//! Finds what may be at any depth of a program: strings, imports and tests.

use deepreef_parser_kit::{Item, Syntax, Token, TokenKind, path};
use deepreef_sdk::parser::DefinitionKind;
use oxc_ast::ast::{
    CallExpression, Expression, Program, Statement, StringLiteral, TemplateLiteral,
};
use oxc_ast_visit::{Visit, walk};

use crate::form::Function;
use crate::{JavaScript, imports, range};

/// Adds the tokens, imports and tests of `program` to `syntax`, which has its other definitions.
pub fn extend(syntax: &mut Syntax<JavaScript>, path: &str, program: &Program) {
    let comments = program.comments.iter().map(|comment| range(&comment.span));
    syntax.tokens.extend(comments.map(|range| Token { kind: TokenKind::Comment, range }));
    let is_test_file = is_test_file(path);
    let mut scanner = Scanner { syntax, path, text: program.source_text, is_test_file, depth: 0 };
    scanner.visit_program(program);

    syntax.tokens.sort_by_key(|token| token.range.start);
    // A template is one token, whatever comments and strings its placeholders hold.
    syntax.tokens.dedup_by(|inner, outer| inner.range.start < outer.range.end);
    syntax.blocks.sort_by_key(|block| block.range.start);
    syntax.items.sort_by_key(|item| item.range.start);
    syntax.items.iter_mut().for_each(|item| item.is_test = is_test_file);
}

fn is_test_file(path: &str) -> bool {
    let name = path::file_name(path);
    name.split('.').any(|word| word == "test")
        || name.contains(".spec.")
        || path::is_under(path, &["test", "tests", "__tests__"])
}

struct Scanner<'a> {
    syntax: &'a mut Syntax<JavaScript>,
    path: &'a str,
    text: &'a str,
    is_test_file: bool,
    /// How many statements enclose the current one.
    depth: usize,
}

impl<'ast> Visit<'ast> for Scanner<'_> {
    fn visit_statement(&mut self, statement: &Statement<'ast>) {
        if let Some(mut import) = imports::of_statement(self.path, self.text, statement) {
            if self.depth > 0 {
                import.bindings.clear();
            }
            self.syntax.imports.push(import);
        }
        self.depth += 1;
        walk::walk_statement(self, statement);
        self.depth -= 1;
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'ast>) {
        let is_listed =
            self.syntax.imports.last().is_some_and(|it| it.range.end > range(call).start);
        if let Some(specifier) = call.common_js_require().filter(|_| !is_listed) {
            self.syntax.imports.push(imports::of_file(self.path, &specifier.value, range(call)));
        }
        if self.is_test_file {
            self.syntax.items.extend(self.test(call));
        }
        walk::walk_call_expression(self, call);
    }

    fn visit_string_literal(&mut self, string: &StringLiteral<'ast>) {
        self.syntax.tokens.push(Token { kind: TokenKind::String, range: range(string) });
    }

    fn visit_template_literal(&mut self, template: &TemplateLiteral<'ast>) {
        self.syntax.tokens.push(Token { kind: TokenKind::String, range: range(template) });
    }
}

impl Scanner<'_> {
    /// The test that `call` defines, as `it.only("adds", () => {})` does.
    fn test(&self, call: &CallExpression) -> Option<Item<JavaScript>> {
        let mut callee = self.text[range(&call.callee)].split(['.', '(']);
        if !matches!(callee.next(), Some("test" | "it")) || callee.next() == Some("describe") {
            return None;
        }
        let title = match call.arguments.first()?.as_expression()? {
            Expression::StringLiteral(title) => title.value.as_str(),
            Expression::TemplateLiteral(title) => self.text[range(&**title)].trim_matches('`'),
            _ => return None,
        };
        let mut functions =
            call.arguments.iter().filter_map(|it| Function::of_expression(it.as_expression()?));
        let mut item = Item::new(title, DefinitionKind::Function, range(call));
        if let Some(function) = functions.next() {
            item.header_end = function.header_end();
        }
        Some(item)
    }
}
