//! A unified diff as coloured rows with line numbers.

use ratatui::style::Color;

use super::Row;
use super::style::{BAD, BOLD, FAINT, GOOD, PLAIN};
use crate::code::Highlighter;

#[derive(Default)]
pub struct Diff {
    /// Each file's name, and then its changes. Text that is no part of a diff is kept as it is.
    pub rows: Vec<Row>,
    pub files: Vec<String>,
    added: usize,
    removed: usize,
}

/// The next line's number on one side of a hunk, and how many lines that side has left.
#[derive(Default)]
struct Side {
    number: usize,
    left: usize,
}

impl Side {
    fn parse(range: &str) -> Option<Self> {
        let range = range.get(1..)?;
        let (number, left) = range.split_once(',').unwrap_or((range, "1"));
        Some(Self { number: number.parse().ok()?, left: left.parse().ok()? })
    }

    fn take(&mut self) -> String {
        let shown = format!("{:>4} ", self.number);
        *self = Self { number: self.number.saturating_add(1), left: self.left.saturating_sub(1) };
        shown
    }
}

impl Diff {
    pub fn new(text: &str) -> Self {
        let (mut diff, mut old, mut new) = (Self::default(), Side::default(), Side::default());
        let (mut is_first_hunk, mut language) = (true, Highlighter::default());
        for line in text.lines() {
            // A hunk may begin inside a string or a comment, so each line is read by itself.
            let mut highlighter = language;
            let row = match line.split_at_checked(1) {
                Some(("+", code)) if new.left > 0 => {
                    diff.added += 1;
                    let row = highlighter.row(code).behind("+ ", GOOD).tinted(Color::Green);
                    row.behind(new.take(), FAINT)
                }
                Some(("-", code)) if old.left > 0 => {
                    diff.removed += 1;
                    let row = highlighter.row(code).behind("- ", BAD).tinted(Color::Red);
                    row.behind(old.take(), FAINT)
                }
                Some((" ", code)) if old.left > 0 => {
                    old.take();
                    highlighter.row(code).indented(2).behind(new.take(), FAINT)
                }
                Some(("\\", _)) => Row::of(line, FAINT).indented(5),
                _ if line.starts_with("--- ") || line.starts_with("+++ ") => continue,
                _ if line == "new file mode 100644" || line == "deleted file mode 100644" => {
                    continue;
                }
                _ => match (hunk(line), file(line)) {
                    (Some(sides), _) => {
                        (old, new) = sides;
                        if std::mem::take(&mut is_first_hunk) {
                            continue;
                        }
                        Row::of("   ⋮", FAINT)
                    }
                    (_, Some(name)) => {
                        (old, new, is_first_hunk) = (Side::default(), Side::default(), true);
                        diff.files.push(name.to_owned());
                        language = Highlighter::new(name);
                        Row::of(name, BOLD)
                    }
                    _ => Row::of(line, PLAIN),
                },
            };
            diff.rows.push(row);
        }
        diff
    }

    /// Such as `+3 -1`.
    pub fn tally(&self) -> Row {
        Row::of(format!("+{}", self.added), GOOD).then(format!(" -{}", self.removed), BAD)
    }
}

fn hunk(line: &str) -> Option<(Side, Side)> {
    let mut ranges = line.strip_prefix("@@ ")?.split(' ').map(Side::parse);
    ranges.next()?.zip(ranges.next()?)
}

/// The header names the file twice, and the name may hold anything.
fn file(line: &str) -> Option<&str> {
    let names = line.strip_prefix("diff --git a/")?;
    let name = names.get(..names.len().saturating_sub(" b/".len()) / 2);
    Some(name.filter(|name| names.ends_with(name)).unwrap_or(names))
}
