//! One line of text before it is wrapped. All that is shown passes through here and is made inert.

use deepreef_protocol::inert;
use ratatui::style::{Color, Style};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::style::{ACCENT, FAINT};
use super::{Line, Span, wrap};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Row {
    /// Stands before the body. Wrapped lines are indented to match.
    gutter: Vec<Span>,
    body: Vec<Span>,
    fit: Fit,
    /// A background for the whole width, where the theme has one for this colour.
    pub tint: Option<Color>,
}

/// What becomes of a row that is too wide.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Fit {
    #[default]
    Wrap,
    Clip,
    /// In the scrollback the terminal wraps it, so that it is copied as one line.
    Native,
}

impl Row {
    pub fn of(text: impl AsRef<str>, style: Style) -> Self {
        Self::default().then(text, style)
    }

    pub fn then(mut self, text: impl AsRef<str>, style: Style) -> Self {
        self.push(text, style);
        self
    }

    pub fn push(&mut self, text: impl AsRef<str>, style: Style) {
        if !text.as_ref().is_empty() {
            self.body.push(Span::styled(printable(text.as_ref()), style));
        }
    }

    pub fn join(mut self, other: Self) -> Self {
        self.body.extend(other.body);
        self
    }

    /// Adds to the left of the gutter.
    pub fn behind(mut self, text: impl AsRef<str>, style: Style) -> Self {
        self.gutter.insert(0, Span::styled(printable(text.as_ref()), style));
        self
    }

    pub fn indented(self, columns: usize) -> Self {
        self.behind(" ".repeat(columns), Style::new())
    }

    pub fn clipped(self) -> Self {
        Self { fit: Fit::Clip, ..self }
    }

    pub fn native(self) -> Self {
        Self { fit: Fit::Native, ..self }
    }

    pub fn tinted(self, tint: Color) -> Self {
        Self { tint: Some(tint), ..self }
    }

    pub fn gutter(&self) -> &[Span] {
        &self.gutter
    }

    pub fn body(&self) -> &[Span] {
        &self.body
    }

    pub fn width(&self) -> usize {
        self.gutter.iter().chain(&self.body).map(|span| width(&span.content)).sum()
    }

    /// At least one line, and none wider than `columns`.
    pub fn lines(&self, columns: usize) -> Vec<Line> {
        let lines = match self.fit {
            _ if self.width() <= columns => vec![self.unbroken()],
            Fit::Clip => vec![wrap::clip(&self.unbroken().spans, columns)],
            Fit::Wrap | Fit::Native => wrap::wrap(&self.gutter, &self.body, columns),
        };
        let style = Style { bg: self.tint, ..Style::new() };
        lines.into_iter().map(|line| line.style(style)).collect()
    }

    /// The lines to put in the scrollback.
    pub fn printed(&self, columns: usize) -> Vec<Line> {
        if self.fit == Fit::Native { vec![self.unbroken()] } else { self.lines(columns) }
    }

    fn unbroken(&self) -> Line {
        [&self.gutter[..], &self.body[..]].concat().into()
    }
}

/// A row for each line of `text`.
pub fn rows(text: &str, style: Style) -> impl Iterator<Item = Row> {
    text.lines().map(move |line| Row::of(line, style))
}

/// The same for the host's messages, which quote commands in backticks.
pub fn sentences(text: &str, style: Style) -> impl Iterator<Item = Row> {
    text.lines().map(move |line| match line.matches('`').count() % 2 {
        0 => {
            let parts = line.split('`').zip([style, style.patch(ACCENT)].into_iter().cycle());
            parts.fold(Row::default(), |row, (part, style)| row.then(part, style))
        }
        _ => Row::of(line, style),
    })
}

/// Each row behind its label, with the labels in a column.
pub fn labelled(facts: Vec<(&str, Row)>) -> Vec<Row> {
    let column = facts.iter().map(|(label, _)| width(label)).max().unwrap_or(0) + 2;
    facts.into_iter().map(|(label, row)| row.behind(pad(label, column), FAINT)).collect()
}

/// In cells, as wrapping counts them.
pub fn width(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.graphemes(true).map(str::width).sum() }
}

pub fn pad(text: &str, columns: usize) -> String {
    format!("{text}{}", " ".repeat(columns.saturating_sub(width(text))))
}

pub fn clip(text: &str, columns: usize) -> String {
    wrap::clip(&[Span::raw(printable(text))], columns).to_string()
}

/// With a mark where more follows.
pub fn first_line(text: &str) -> String {
    match text.trim().split_once('\n') {
        Some((first, _)) => format!("{} …", first.trim_end()),
        None => text.trim().to_owned(),
    }
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn printable(text: &str) -> String {
    let text = inert(text);
    if text.contains(['\n', '\t']) {
        text.replace('\n', "\\n").replace('\t', "    ")
    } else {
        text.into_owned()
    }
}
