//! Finished rows on their way out: to the scrollback, to the full-screen view, or to both.

use deepreef_protocol::{Gist, Remark};
use ratatui::style::Style;

use crate::text::style::{BAD, DOUBTFUL, FAINT, GOOD, PLAIN};
use crate::text::{Row, rows, sentences};
use crate::words::{Words, fill};

#[derive(Default)]
pub struct Paper {
    pub printed: Vec<Row>,
    pub archived: Vec<Row>,
    last: Last,
}

/// What the last row was, which decides whether a blank one comes next.
#[derive(Default, Clone, Copy, PartialEq)]
enum Last {
    #[default]
    Blank,
    Heading,
    Listed,
    Paragraph,
}

impl Paper {
    pub fn print(&mut self, rows: impl IntoIterator<Item = Row>) {
        for row in rows {
            self.archived.push(row.clone());
            self.printed.push(row);
        }
    }

    /// For the scrollback alone.
    pub fn brief(&mut self, rows: impl IntoIterator<Item = Row>) {
        self.printed.extend(rows);
    }

    /// For the full-screen view alone.
    pub fn detail(&mut self, rows: impl IntoIterator<Item = Row>) {
        self.archived.extend(rows);
    }

    /// Prints the first `most` rows, indented, and says how many more the full-screen view has.
    pub fn excerpt(&mut self, rows: Vec<Row>, most: usize, words: &Words) {
        let rows: Vec<_> = rows.into_iter().map(|row| row.indented(2)).collect();
        let shown = if rows.len() > most + 1 { most } else { rows.len() };
        self.brief(rows[..shown].iter().cloned());
        self.brief((shown < rows.len()).then(|| more_lines(rows.len() - shown, words)));
        self.detail(rows);
    }

    pub fn is_blank(&self) -> bool {
        self.last == Last::Blank
    }

    pub fn is_listing(&self) -> bool {
        matches!(self.last, Last::Heading | Last::Listed)
    }

    /// What follows stands right under this.
    pub fn heading(&mut self, rows: impl IntoIterator<Item = Row>) {
        self.begin(Last::Heading, !self.is_blank());
        self.print(rows);
    }

    /// Makes way for compact rows, which stand close together.
    pub fn begin_listed(&mut self) {
        self.begin(Last::Listed, self.last == Last::Paragraph);
    }

    pub fn begin_paragraph(&mut self) {
        self.begin(Last::Paragraph, matches!(self.last, Last::Listed | Last::Paragraph));
    }

    fn begin(&mut self, kind: Last, needs_gap: bool) {
        self.print(needs_gap.then(Row::default));
        self.last = kind;
    }

    pub fn paragraph(&mut self, rows: impl IntoIterator<Item = Row>) {
        self.begin_paragraph();
        self.print(rows);
    }

    /// An indented paragraph.
    pub fn block(&mut self, rows: impl IntoIterator<Item = Row>) {
        self.paragraph(rows.into_iter().map(|row| row.indented(2)));
    }

    pub fn note(&mut self, text: &str) {
        self.block(rows(text, PLAIN));
    }

    /// News from the host: a warning, unless it is known to be none.
    pub fn notice(&mut self, remark: &Remark, words: &Words) {
        let text = words.remark(remark);
        match remark.gist() {
            _ if text.is_empty() => {}
            Some(Gist::Revised(_) | Gist::KeyStored { .. }) => {
                self.block(led(rows(&text, PLAIN), "✓ ", GOOD))
            }
            Some(Gist::GoalGoesOn | Gist::Loading { .. } | Gist::TooShortToCompact) => {
                self.note(&text)
            }
            _ => self.paragraph(led(sentences(&text, DOUBTFUL), "! ", DOUBTFUL)),
        }
    }

    pub fn error(&mut self, text: &str) {
        self.paragraph(led(sentences(text, BAD), "✗ ", BAD));
    }
}

pub fn more_lines(count: usize, words: &Words) -> Row {
    Row::of(fill(words.more_lines, &[&count]), FAINT).indented(4)
}

/// Puts a mark of two cells before the first row, and indents the rest.
pub fn led(
    rows: impl IntoIterator<Item = Row>,
    mark: &'static str,
    style: Style,
) -> impl Iterator<Item = Row> {
    let lead =
        move |(index, row): (usize, Row)| row.behind(if index == 0 { mark } else { "  " }, style);
    rows.into_iter().enumerate().map(lead)
}
