//! Gives a new declaration the comments and blank lines of the old one.
//!
//! The two are compared by their code alone. An old line *survives* if a new line has the same code,
//! or nearly. Its comments and the blank lines above it then stay, whatever the reply has there.

use std::collections::HashSet;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::Excerpt;
use crate::excerpt::Line;

/// A line of code, with the comments and blank lines above it.
struct CodeLine {
    above: Vec<Line>,
    line: Line,
}

/// Where a line of the result comes from.
enum Origin<'a> {
    Both {
        old: &'a CodeLine,
        new: &'a CodeLine,
    },
    /// The reply elided it with a comment such as `// ...`.
    Old(&'a CodeLine),
    New(&'a CodeLine),
}

/// The text of `new`, as close to `old` as its code allows. Both must have the same layout.
pub fn merge(old: &Excerpt, new: &Excerpt) -> String {
    let (old, new) = (code_lines(old), code_lines(new));
    let origins = align(&old, &new);
    // A comment that has moved to another line must not appear in both places.
    let (mut on_old_lines, mut on_new_lines) = (HashSet::new(), HashSet::new());
    for origin in &origins {
        match origin {
            Origin::Both { old, .. } | Origin::Old(old) => on_old_lines.extend(old.comments()),
            Origin::New(new) => on_new_lines.extend(new.comments()),
        }
    }
    let mut merged = Vec::new();
    for origin in origins {
        match origin {
            Origin::Old(only) | Origin::New(only) => {
                merged.extend(only.above.iter().chain([&only.line]).map(|line| line.text.clone()));
            }
            Origin::Both { old, new } => {
                let stays = |line: &&Line| {
                    let comment = line.text.trim();
                    !on_new_lines.contains(comment) || new.comments().any(|it| it == comment)
                };
                let is_added = |line: &&Line| {
                    line.has_comment() && !on_old_lines.contains(line.text.trim()) && !elides(line)
                };
                let moved = |line: &Line| shift(line, &old.line, &new.line);
                merged.extend(old.above.iter().filter(stays).map(moved));
                merged.extend(new.above.iter().filter(is_added).map(|line| line.text.clone()));
                merged.push(merge_line(&old.line, &new.line));
            }
        }
    }
    merged.join("\n")
}

impl CodeLine {
    fn comments(&self) -> impl Iterator<Item = &str> {
        self.above.iter().filter(|line| line.has_comment()).map(|line| line.text.trim())
    }
}

/// A declaration ends in code, so no line is left over.
fn code_lines(excerpt: &Excerpt) -> Vec<CodeLine> {
    let mut above = Vec::new();
    let mut grouped = Vec::new();
    for line in excerpt.lines() {
        if line.code().is_empty() {
            above.push(line);
        } else {
            grouped.push(CodeLine { above: std::mem::take(&mut above), line });
        }
    }
    grouped
}

fn align<'a>(old: &'a [CodeLine], new: &'a [CodeLine]) -> Vec<Origin<'a>> {
    let code = |lines: &'a [CodeLine]| lines.iter().map(|it| it.line.code()).collect::<Vec<_>>();
    let mut origins = Vec::new();
    for operation in capture_diff_slices(Algorithm::Patience, &code(old), &code(new)) {
        let (tag, old_range, new_range) = operation.as_tag_tuple();
        let mut unmatched = &old[old_range];
        let is_elided = new.get(new_range.end).is_some_and(|next| next.above.iter().any(elides));
        if tag == DiffTag::Delete && is_elided {
            origins.extend(unmatched.iter().map(Origin::Old));
        }
        for new in &new[new_range] {
            match unmatched.iter().position(|old| is_similar(old.line.code(), new.line.code())) {
                Some(index) => {
                    origins.push(Origin::Both { old: &unmatched[index], new });
                    unmatched = &unmatched[index + 1..];
                }
                None => origins.push(Origin::New(new)),
            }
        }
    }
    origins
}

/// Whether the lines are equal, or share at least half of their words.
fn is_similar(old: &str, new: &str) -> bool {
    fn words(code: &str) -> HashSet<&str> {
        code.split(|it: char| !it.is_alphanumeric() && it != '_')
            .filter(|it| !it.is_empty())
            .collect()
    }
    old == new || {
        let (old, new) = (words(old), words(new));
        let shared = old.intersection(&new).count();
        shared > 0 && 4 * shared >= old.len() + new.len()
    }
}

/// Whether `line` is a comment that stands for code left out, as `# ... as before` does.
fn elides(line: &Line) -> bool {
    line.text.trim_start().trim_start_matches(['#', '/', '*', ' ']).starts_with("...")
}

fn merge_line(old: &Line, new: &Line) -> String {
    if old.code() == new.code() && (old.has_comment() || !new.has_comment()) {
        shift(old, old, new)
    } else if new.has_comment() || new.code().ends_with('\\') {
        new.text.trim_end().to_owned()
    } else {
        format!("{}{}", new.text.trim_end(), old.trailing_comment)
    }
}

/// The text of `line`, moved sideways as far as `old` moved to become `new`.
fn shift(line: &Line, old: &Line, new: &Line) -> String {
    match line.text.strip_prefix(old.indentation()) {
        Some(rest) if !rest.trim().is_empty() => format!("{}{rest}", new.indentation()),
        _ if old.indentation() != new.indentation() && line.has_comment() => {
            format!("{}{}", new.indentation(), line.text.trim_start())
        }
        _ => line.text.clone(),
    }
}
