//! Finds the comments and strings in a file.

use deepreef_parser_kit::{Token, TokenKind};
use ra_ap_syntax::{AstNode, NodeOrToken, SourceFile, SyntaxKind};

/// Walks the green tree, which unlike the syntax tree allocates nothing for each token.
pub fn comments_and_strings(file: &SourceFile) -> Vec<Token> {
    let root = file.syntax().green();
    let mut open_nodes = vec![root.children()];
    let mut tokens = Vec::new();
    let mut offset = 0;
    while let Some(children) = open_nodes.last_mut() {
        match children.next() {
            Some(NodeOrToken::Node(node)) => open_nodes.push(node.children()),
            Some(NodeOrToken::Token(token)) => {
                let range = offset..offset + token.text().len();
                offset = range.end;
                tokens.extend(kind(token.kind().0.into()).map(|kind| Token { kind, range }));
            }
            None => drop(open_nodes.pop()),
        }
    }
    tokens
}

fn kind(kind: SyntaxKind) -> Option<TokenKind> {
    match kind {
        SyntaxKind::COMMENT | SyntaxKind::SHEBANG => Some(TokenKind::Comment),
        SyntaxKind::STRING | SyntaxKind::BYTE_STRING | SyntaxKind::C_STRING => {
            Some(TokenKind::String)
        }
        _ => None,
    }
}
