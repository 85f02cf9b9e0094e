//! The outline of a text that no parser reads: blocks of lines, cut where a reader would cut them.

use std::ops::Range;

use deepreef_protocol::{Definition, DefinitionKind};

use crate::intent::identifiers;

/// Past this, any blank line ends a block, and past twice this, any line.
const LONG_BLOCK: usize = 30;

/// A block starts at an unindented line after a blank one.
pub fn of(text: &str) -> Vec<Definition> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    let (mut offset, mut lines_in_block, mut follows_blank) = (0, 0, true);
    for line in text.split_inclusive('\n') {
        let span = offset..offset + line.len();
        offset = span.end;
        if line.trim().is_empty() {
            follows_blank = true;
            continue;
        }
        let is_outer = !line.starts_with([' ', '\t', '}', ')', ']']);
        let is_break =
            std::mem::take(&mut follows_blank) && (is_outer || lines_in_block > LONG_BLOCK);
        match spans.last_mut() {
            Some(block) if !is_break && lines_in_block < 2 * LONG_BLOCK => block.end = span.end,
            _ => {
                spans.push(span);
                lines_in_block = 0;
            }
        }
        lines_in_block += 1;
    }
    spans.into_iter().map(|span| block(name(&text[span.clone()]), span)).collect()
}

/// A run of lines, as a definition that is all body.
pub fn block(name: &str, span: Range<usize>) -> Definition {
    Definition {
        name: name.to_owned(),
        owner: None,
        kind: DefinitionKind::Function,
        signature: span.start..span.start,
        body: span.start,
        span,
        is_test: false,
        is_stub: false,
    }
}

/// In most languages, the first word that a parenthesis follows is the name of the function.
fn name(block: &str) -> &str {
    let before_parentheses = block.match_indices('(').map(|(at, _)| &block[..at]);
    let mut touching =
        before_parentheses.filter(|before| before.ends_with(|c: char| c.is_alphanumeric()));
    touching.next().and_then(|before| identifiers(before).last()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_blank_line_inside_a_function_does_not_end_it() {
        let text =
            "package a\n\nfunc (s *Stack) Push(x int) {\n\ta()\n\n\tb()\n}\n\nfunc Pop() {}\n";
        let blocks: Vec<_> = of(text).into_iter().map(|it| (it.name, &text[it.span])).collect();
        let push = "func (s *Stack) Push(x int) {\n\ta()\n\n\tb()\n}\n";
        let expected = [("", "package a\n"), ("Push", push), ("Pop", "func Pop() {}\n")];
        assert_eq!(blocks, expected.map(|(name, text)| (name.to_owned(), text)));
    }
}
