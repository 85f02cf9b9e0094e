//! Breaks and cuts styled text by the cells that it takes.

use ratatui::style::Style;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::style::is_caret;
use super::{Line, Span, width};

/// A gutter that leaves less room than this is left out.
const NARROWEST_BODY: usize = 4;

#[derive(Clone, Copy)]
struct Cell<'a> {
    text: &'a str,
    style: Style,
    width: usize,
}

impl Cell<'_> {
    fn is_space(&self) -> bool {
        self.text == " " && !is_caret(self.style)
    }
}

fn cells(spans: &[Span]) -> impl Iterator<Item = Cell<'_>> {
    spans.iter().flat_map(|span| {
        let cell = |text| Cell { text, style: span.style, width: UnicodeWidthStr::width(text) };
        span.content.graphemes(true).map(cell)
    })
}

fn line(mut spans: Vec<Span>, cells: &[Cell]) -> Line {
    spans.extend(cells.chunk_by(|a, b| a.style == b.style).map(|run| {
        Span::styled(run.iter().map(|cell| cell.text).collect::<String>(), run[0].style)
    }));
    spans.into()
}

/// How many of `cells` fit in `columns`.
fn fitting(cells: &[Cell], columns: usize) -> usize {
    let mut used = 0;
    let fits = |cell: &&Cell| {
        used += cell.width;
        used <= columns
    };
    cells.iter().take_while(fits).count()
}

/// Chinese and Japanese break between any two characters, except before closing punctuation.
fn may_break(before: &Cell, after: &Cell) -> bool {
    let closes = "，。、；：！？）》」”".contains(after.text);
    before.is_space() || after.is_space() || (before.width.max(after.width) > 1 && !closes)
}

pub fn wrap(gutter: &[Span], body: &[Span], columns: usize) -> Vec<Line> {
    let indent: usize = gutter.iter().map(|span| width(&span.content)).sum();
    let (gutter, room) = match columns.checked_sub(indent) {
        Some(room) if room >= NARROWEST_BODY => (gutter, room),
        _ => (&[][..], columns),
    };
    let cells: Vec<_> = cells(body).filter(|cell| cell.width <= room).collect();
    let (mut rest, mut lines) = (&cells[..], Vec::new());
    while !rest.is_empty() || lines.is_empty() {
        let mut end = fitting(rest, room);
        if end < rest.len() {
            let start = rest[..end].iter().take_while(|cell| cell.is_space()).count();
            end = (start + 1..=end).rfind(|&at| may_break(&rest[at - 1], &rest[at])).unwrap_or(end);
        }
        let lead = if lines.is_empty() { gutter.to_vec() } else { hanging(gutter) };
        lines.push(line(lead, &rest[..end]));
        rest = &rest[end + usize::from(rest.get(end).is_some_and(Cell::is_space))..];
    }
    lines
}

/// The gutter of a wrapped line: bars go on, and the rest is blank.
fn hanging(gutter: &[Span]) -> Vec<Span> {
    let blank = |text: &str| if text == "│" { text.to_owned() } else { " ".repeat(width(text)) };
    let hang = |span: &Span| {
        Span::styled(span.content.graphemes(true).map(blank).collect::<String>(), span.style)
    };
    gutter.iter().map(hang).collect()
}

pub fn clip(spans: &[Span], columns: usize) -> Line {
    let mut cells: Vec<_> = cells(spans).filter(|cell| cell.width > 0).take(columns + 1).collect();
    if fitting(&cells, columns) < cells.len() {
        let end = fitting(&cells, columns.saturating_sub(1));
        cells[end].text = "…";
        cells.truncate(columns.min(end + 1));
    }
    line(Vec::new(), &cells)
}
