//! Shows the model what the file really says when its text matched nowhere, or too often.

use std::collections::VecDeque;

use crate::matching::lines;

const MAX_LINES: usize = 30;
const MAX_LINE_BYTES: usize = 300;
pub const MAX_PLACES: usize = 5;

pub fn line_number(text: &str, at: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &text.as_bytes()[..at]).count()
}

/// The line at each of the first few offsets, with the line before it.
pub fn places(text: &str, offsets: impl Iterator<Item = usize>) -> String {
    let line_start = |at: usize| text[..at].rfind('\n').map_or(0, |newline| newline + 1);
    let describe = |at: usize| {
        let start = line_start(at);
        let before = start.checked_sub(1).map(|end| clipped(&text[line_start(end)..end], 0) + "\n");
        let line = text[start..].split('\n').next().unwrap_or_default();
        let number = line_number(text, at);
        format!(
            "\n[At line {number}:]\n{}{}",
            before.unwrap_or_default(),
            clipped(line, at - start)
        )
    };
    offsets.take(MAX_PLACES).map(describe).collect()
}

/// The lines that are most like `old`, or advice if none are.
pub fn nearest(text: &str, old: &str) -> String {
    let count = old.lines().count();
    let Some(start) = most_alike(text, old, count) else {
        return "Nothing in the file is like it. Read the file again.".to_owned();
    };
    let shown = text[start..].lines().take(count.min(MAX_LINES)).map(|line| clipped(line, 0));
    let number = line_number(text, start);
    format!("The nearest text, from line {number}:\n{}", Vec::from_iter(shown).join("\n"))
}

/// Where the `count` lines start that share the most pairs of bytes with `old`. It takes one pass,
/// as a file can be too large for edit distances.
fn most_alike(text: &str, old: &str, count: usize) -> Option<usize> {
    fn pairs(line: &str) -> impl Iterator<Item = usize> {
        line.trim()
            .as_bytes()
            .windows(2)
            .map(|pair| usize::from(pair[0]) << 8 | usize::from(pair[1]))
    }
    let mut is_wanted = vec![false; 1 << 16];
    let wanted = old.lines().flat_map(pairs).map(|pair| is_wanted[pair] = true).count();
    let mut window = VecDeque::new();
    let (mut shared, mut size) = (0, 0);
    let (mut best, mut best_score) = (None, 0.3);
    for (start, line) in lines(text) {
        let (hits, length) =
            (pairs(line).filter(|&pair| is_wanted[pair]).count(), pairs(line).count());
        window.push_back((start, hits, length));
        (shared, size) = (shared + hits, size + length);
        if window.len() > count
            && let Some((_, hits, length)) = window.pop_front()
        {
            (shared, size) = (shared - hits, size - length);
        }
        let score = 2.0 * shared.min(wanted) as f64 / (size + wanted).max(1) as f64;
        if score > best_score {
            (best, best_score) = (window.front().map(|(start, ..)| *start), score);
        }
    }
    best
}

/// As much of a line as is useful, around the byte `focus`.
fn clipped(line: &str, focus: usize) -> String {
    if line.len() <= MAX_LINE_BYTES {
        return line.to_owned();
    }
    let start = line.floor_char_boundary(focus.saturating_sub(MAX_LINE_BYTES / 3));
    let end = line.floor_char_boundary(start + MAX_LINE_BYTES);
    let marker = |is_cut| if is_cut { "[cut]" } else { "" };
    format!("{}{}{}", marker(start > 0), &line[start..end], marker(end < line.len()))
}
