//! A unified diff as numbered lines.

use crate::story::Change;

/// Files start unfolded while they fit in this many lines together.
const UNFOLDED_LINES: usize = 500;

pub struct File<'a> {
    pub change: Change<'a>,
    pub lines: Vec<Line<'a>>,
    pub is_open: bool,
}

pub struct Line<'a> {
    pub class: &'static str,
    /// In the old file and in the new, or empty.
    pub old: String,
    pub new: String,
    pub text: &'a str,
}

pub fn files(changes: Vec<Change<'_>>) -> Vec<File<'_>> {
    let mut room = UNFOLDED_LINES;
    let files = changes.into_iter().map(|change| {
        let lines = lines(change.diff);
        let left = room.checked_sub(lines.len() + 1);
        room = left.unwrap_or(room);
        File { change, lines, is_open: left.is_some() }
    });
    files.collect()
}

fn lines(diff: &str) -> Vec<Line<'_>> {
    // The numbers of the next line, once a hunk has begun.
    let mut next: Option<(u64, u64)> = None;
    let take = |number: &mut u64| std::mem::replace(number, number.saturating_add(1)).to_string();
    let mut lines = Vec::new();
    for text in diff.lines() {
        let unnumbered = |class| Line { class, old: String::new(), new: String::new(), text };
        lines.push(match (text.as_bytes().first(), &mut next) {
            (Some(b'@'), _) => {
                next = hunk_start(text);
                unnumbered("hunk")
            }
            (Some(b'+'), Some((_, new))) => Line { new: take(new), ..unnumbered("add") },
            (Some(b'-'), Some((old, _))) => Line { old: take(old), ..unnumbered("del") },
            (Some(b' '), Some((old, new))) => {
                Line { old: take(old), new: take(new), ..unnumbered("same") }
            }
            // The file's name is in its heading.
            (Some(b'+' | b'-'), None) => continue,
            _ if text.starts_with("diff --git") => {
                if next.take().is_none() && lines.is_empty() {
                    continue;
                }
                unnumbered("hunk")
            }
            _ => unnumbered("hunk"),
        });
    }
    lines
}

/// From a header such as `@@ -3,7 +3,8 @@`.
fn hunk_start(header: &str) -> Option<(u64, u64)> {
    let first = |sign| header.split_once(sign)?.1.split([',', ' ']).next()?.parse().ok();
    Some((first('-')?, first('+')?))
}
