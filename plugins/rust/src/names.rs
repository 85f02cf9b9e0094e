//! Lists the identifiers in a file, and what each does.
//!
//! The arguments of a macro are only tokens, so a name is judged by the tokens before it.

use deepreef_parser_kit::{Name, Range, Usage};
use ra_ap_syntax::{AstNode, SourceFile, SyntaxKind, SyntaxToken};

pub fn collect(file: &SourceFile) -> Vec<Name> {
    let tokens = file.syntax().descendants_with_tokens().filter_map(|part| part.into_token());
    let mut names = Vec::new();
    // The code so far, without spaces and comments.
    let mut before = String::new();
    for token in tokens.filter(|token| !token.kind().is_trivia()) {
        let range = Range::from(token.text_range());
        match token.kind() {
            SyntaxKind::IDENT => {
                names.extend(usage(&token, &before).map(|usage| Name { range, usage }))
            }
            SyntaxKind::STRING => names.extend(format_arguments(token.text(), range.start)),
            _ => {}
        }
        before.push_str(token.text());
    }
    names
}

fn usage(identifier: &SyntaxToken, before: &str) -> Option<Usage> {
    let parent = identifier.parent()?;
    if parent.kind() == SyntaxKind::NAME {
        // A capital letter in a pattern marks a constant or a variant, not a new variable.
        let is_variable = !identifier.text().starts_with(char::is_uppercase);
        let is_pattern = parent.parent()?.kind() == SyntaxKind::IDENT_PAT;
        return is_pattern.then_some(if is_variable { Usage::Binding } else { Usage::Reference });
    }
    Some(if before.ends_with("self.") || before.ends_with("Self::") {
        Usage::OwnMember
    } else if before.ends_with("::") || (before.ends_with('.') && !before.ends_with("..")) {
        Usage::Member
    } else {
        Usage::Reference
    })
}

/// The `LIMIT` of `"at most {LIMIT}"`.
fn format_arguments(literal: &str, offset: usize) -> impl Iterator<Item = Name> {
    literal.match_indices('{').filter_map(move |(brace, _)| {
        let start = brace + 1;
        let end = start + literal[start..].find(['}', ':'])?;
        Some(Name { range: offset + start..offset + end, usage: Usage::Reference })
    })
}
