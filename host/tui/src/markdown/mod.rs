//! Markdown, rendered as it arrives.
//!
//! A line is finished when its end arrives, and is never looked at again. So the work for a chunk
//! does not grow with the reply, and how the text was split into chunks makes no difference.

mod inline;
mod table;

use ratatui::style::Modifier;

use crate::code::Highlighter;
use crate::text::Row;
use crate::text::style::{ACCENT, BOLD, FAINT, PLAIN};

/// A line that goes on past this many bytes is broken, at a space if it has one.
const LONGEST_LINE: usize = 4_000;
/// A table is laid out when it ends, or in parts of this many rows.
const LONGEST_TABLE: usize = 100;

#[derive(Default)]
pub struct Markdown {
    /// The line that has not ended yet.
    partial: String,
    /// Lines that wait for the end of some bold text.
    unclosed: String,
    table: Vec<String>,
    fence: Option<Fence>,
    spacing: Spacing,
}

struct Fence {
    marker: String,
    indent: usize,
    highlighter: Highlighter,
}

/// Blank lines are kept only between others, and only one at a time.
#[derive(Default, Clone, Copy, PartialEq)]
enum Spacing {
    #[default]
    Start,
    Tight,
    GapOwed,
}

impl Markdown {
    pub fn render(text: &str, columns: usize) -> Vec<Row> {
        let mut markdown = Self::default();
        [markdown.push(text, columns), markdown.finish(columns)].concat()
    }

    /// The rows that `chunk` finishes.
    pub fn push(&mut self, chunk: &str, columns: usize) -> Vec<Row> {
        let (text, mut rows) = (std::mem::take(&mut self.partial) + chunk, Vec::new());
        let mut rest = text.as_str();
        loop {
            let head = &rest[..rest.floor_char_boundary(LONGEST_LINE)];
            let end = match head.find('\n') {
                Some(end) => end + 1,
                None if head.len() == rest.len() => break,
                None => head.rfind(' ').map_or(head.len(), |space| space + 1),
            };
            self.line(rest[..end].trim_end_matches(['\r', '\n']), columns, &mut rows);
            rest = &rest[end..];
        }
        self.partial = rest.to_owned();
        rows
    }

    pub fn finish(mut self, columns: usize) -> Vec<Row> {
        let mut rows = Vec::new();
        if !self.partial.is_empty() {
            rows = self.push("\n", columns);
        }
        self.settle(columns, &mut rows);
        rows
    }

    /// How the unfinished text looks for now.
    pub fn preview(&self, columns: usize) -> Vec<Row> {
        let mut rows = table::render(&self.table, columns);
        let text = format!("{}{}", self.unclosed, self.partial);
        let is_marker = text.trim().chars().all(|c| "`~*#-".contains(c));
        match &self.fence {
            _ if is_marker => {}
            Some(fence) => rows.push(fence.place({ fence.highlighter }.row(fence.code(&text)))),
            None if text.trim_start().starts_with('|') || Fence::open(&text).is_some() => {}
            None => rows.push(prose(&inline::closed(&text), columns)),
        }
        if self.spacing == Spacing::GapOwed && !rows.is_empty() {
            rows.insert(0, Row::default());
        }
        rows
    }

    fn line(&mut self, line: &str, columns: usize, rows: &mut Vec<Row>) {
        let text = line.trim();
        if let Some(fence) = &mut self.fence {
            if fence.is_closed_by(text) {
                self.fence = None;
                self.gap();
            } else {
                let code = fence.code(line);
                let row = fence.highlighter.row(code);
                let row = fence.place(row);
                self.emit([row], rows);
            }
        } else if let Some((marker, language)) = Fence::open(line) {
            self.settle(columns, rows);
            self.gap();
            let (marker, highlighter) = (marker.to_owned(), Highlighter::new(language));
            self.fence = Some(Fence { marker, indent: indent_of(line), highlighter });
        } else if text.is_empty() {
            self.settle(columns, rows);
            self.gap();
        } else if text.starts_with('|') {
            if self.table.is_empty() || self.table.len() == LONGEST_TABLE {
                self.settle(columns, rows);
            }
            self.table.push(text.to_owned());
        } else {
            if !self.table.is_empty() || list_item(text).is_some() || heading(text).is_some() {
                self.settle(columns, rows);
            }
            self.unclosed.push_str(if self.unclosed.is_empty() { line } else { text });
            self.unclosed.push(' ');
            if !inline::is_open(&self.unclosed) || self.unclosed.len() > LONGEST_LINE {
                self.settle(columns, rows);
            }
        }
    }

    /// Finishes whatever was waiting for more lines.
    fn settle(&mut self, columns: usize, rows: &mut Vec<Row>) {
        let table = table::render(&std::mem::take(&mut self.table), columns);
        let text = Some(std::mem::take(&mut self.unclosed)).filter(|text| !text.is_empty());
        self.emit(table.into_iter().chain(text.map(|text| prose(&text, columns))), rows);
    }

    fn gap(&mut self) {
        if self.spacing == Spacing::Tight {
            self.spacing = Spacing::GapOwed;
        }
    }

    fn emit(&mut self, finished: impl IntoIterator<Item = Row>, rows: &mut Vec<Row>) {
        for row in finished {
            if std::mem::replace(&mut self.spacing, Spacing::Tight) == Spacing::GapOwed {
                rows.push(Row::default());
            }
            rows.push(row);
        }
    }
}

impl Fence {
    /// The marker and the language.
    fn open(line: &str) -> Option<(&str, &str)> {
        let text = line.trim();
        let sign = text.chars().next().filter(|sign| "`~".contains(*sign))?;
        let (marker, info) = text.split_at(text.len() - text.trim_start_matches(sign).len());
        let language = info.trim().split([' ', ',']).next()?;
        (marker.len() >= 3 && !info.contains('`')).then_some((marker, language))
    }

    fn is_closed_by(&self, text: &str) -> bool {
        text.starts_with(&self.marker) && text.chars().all(|c| self.marker.starts_with(c))
    }

    fn code<'a>(&self, line: &'a str) -> &'a str {
        &line[indent_of(line).min(self.indent)..]
    }

    fn place(&self, row: Row) -> Row {
        row.native().indented(self.indent + 2)
    }
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn prose(line: &str, columns: usize) -> Row {
    let text = line.trim();
    let is_rule = |sign| text.len() >= 3 && text.chars().all(|c| c == sign);
    let quoted = text.trim_start_matches(['>', ' ']);
    let row = if ['-', '*', '_', '='].into_iter().any(is_rule) {
        Row::of("─".repeat(columns.min(40)), FAINT)
    } else if let Some((level, title)) = heading(quoted) {
        inline::row(title, if level == 1 { BOLD.add_modifier(Modifier::UNDERLINED) } else { BOLD })
    } else if let Some((marker, item)) = list_item(quoted) {
        inline::row(item, PLAIN).behind(marker, ACCENT)
    } else {
        inline::row(quoted, PLAIN)
    };
    let depth = text[..text.len() - quoted.len()].matches('>').count();
    row.behind("│ ".repeat(depth), FAINT).indented(indent_of(line))
}

fn heading(text: &str) -> Option<(usize, &str)> {
    let (signs, title) = text.split_once(' ')?;
    let is_heading = (1..=6).contains(&signs.len()) && signs.chars().all(|c| c == '#');
    is_heading.then_some((signs.len(), title))
}

/// The marker to show, and the item's text.
fn list_item(text: &str) -> Option<(String, &str)> {
    let (marker, item) = text.split_once(' ')?;
    if !matches!(marker, "-" | "*" | "+") {
        marker.strip_suffix(['.', ')'])?.parse::<u16>().ok()?;
        return Some((format!("{marker} "), item));
    }
    Some(match item.split_at_checked(4) {
        Some(("[ ] ", task)) => ("□ ".to_owned(), task),
        Some(("[x] " | "[X] ", task)) => ("✓ ".to_owned(), task),
        _ => ("• ".to_owned(), item),
    })
}
