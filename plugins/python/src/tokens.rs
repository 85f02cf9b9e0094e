//! Finds comments and strings among the lexer's tokens.

use deepreef_parser_kit::{Token, TokenKind};
use ruff_python_ast::token::{Token as Lexeme, TokenKind as Kind};

use crate::range;

pub fn comments_and_strings(lexemes: &[Lexeme]) -> Vec<Token> {
    let mut tokens = Vec::new();
    // An f-string is many lexemes, and may hold other strings.
    let mut open_strings = Vec::new();
    for (index, lexeme) in lexemes.iter().enumerate() {
        let mut range = range(lexeme);
        let kind = match lexeme.kind() {
            Kind::Comment => TokenKind::Comment,
            Kind::String if is_docstring(lexemes, index) => TokenKind::Docstring,
            Kind::String => TokenKind::String,
            Kind::FStringStart | Kind::TStringStart => {
                open_strings.push(range.start);
                continue;
            }
            Kind::FStringEnd | Kind::TStringEnd => {
                range.start = open_strings.pop().unwrap_or(range.start);
                TokenKind::String
            }
            _ => continue,
        };
        if open_strings.is_empty() {
            tokens.push(Token { kind, range });
        }
    }
    tokens
}

/// Whether the string at `index` is the whole first statement of a block.
fn is_docstring(lexemes: &[Lexeme], index: usize) -> bool {
    let kind = |index: usize| lexemes.get(index).map(Lexeme::kind);
    index.checked_sub(1).and_then(kind) == Some(Kind::Indent)
        && kind(index + 1) == Some(Kind::Newline)
}
