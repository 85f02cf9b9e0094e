//! Makes a program of methods that were written without their class or object.

use deepreef_parser_kit::reply::{WRAPPER, comment_out_ellipses};
use deepreef_parser_kit::text::{indentation, lines};

/// How many places are tried as the start of the members, and as their end.
const MAX_BOUNDS: usize = 4;

pub fn all(code: &str) -> Vec<String> {
    let code = comment_out_ellipses(code);
    let mut repairs = vec![code.clone()];
    // Imports and helpers may come before the members, and examples after.
    let starts = lines(&code).filter(|(_, line)| may_start_member(line)).map(|(start, _)| start);
    for start in std::iter::once(0).chain(starts.filter(|start| *start > 0)).take(MAX_BOUNDS) {
        for end in ends(&code, start).into_iter().rev().take(MAX_BOUNDS) {
            let (before, members, after) = (&code[..start], &code[start..end], &code[end..]);
            repairs.push(format!("{before}class {WRAPPER} {{\n{members}\n}}\n{after}"));
            repairs.push(format!("{before}const {WRAPPER} = {{\n{members}\n}};\n{after}"));
        }
    }
    repairs
}

/// Whether `line` looks like `async total(items) {` or `@logged`.
fn may_start_member(line: &str) -> bool {
    const STATEMENTS: [&str; 9] =
        ["function", "const", "let", "var", "export", "if", "for", "while", "switch"];
    let line = line.trim();
    let first_word = line.split([' ', '(', '*']).next().unwrap_or_default();
    let is_signature = line.contains('(') && line.ends_with(['{', '}', '(']);
    line.starts_with('@') || (is_signature && !STATEMENTS.contains(&first_word))
}

/// The ends of the outermost lines after `start` that close a brace, and the end of the code.
fn ends(code: &str, start: usize) -> Vec<usize> {
    let closing = || lines(code).filter(|(at, line)| *at >= start && line.trim().starts_with('}'));
    let margin = closing().map(|(_, line)| indentation(line).len()).min();
    let outermost = closing().filter(|(_, line)| Some(indentation(line).len()) == margin);
    outermost.map(|(at, line)| at + line.len()).chain([code.len()]).collect()
}
