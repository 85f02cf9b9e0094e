//! Tables: columns where they fit, and a list of records where they do not.

use super::inline;
use crate::text::Row;
use crate::text::style::{BOLD, FAINT, PLAIN};

const GAP: &str = "  ";
/// Columns are squeezed no further than this.
const NARROWEST: usize = 10;

pub fn render(lines: &[String], columns: usize) -> Vec<Row> {
    let mut texts: Vec<_> = lines.iter().map(|line| cells(line)).collect();
    let is_rule = |cell: &String| cell.contains('-') && cell.chars().all(|c| ":- ".contains(c));
    let rule = texts.get(1).is_some_and(|row| row.iter().all(is_rule)).then(|| texts.remove(1));
    let styled = |(index, row): (usize, &Vec<String>)| {
        let style = if index == 0 && rule.is_some() { BOLD } else { PLAIN };
        row.iter().map(|cell| inline::row(cell, style)).collect()
    };
    let table: Vec<Vec<Row>> = texts.iter().enumerate().map(styled).collect();
    let Some(widths) = widths(&table, columns) else { return records(table, rule.is_some()) };

    let to_right = |column: usize| {
        let signs = rule.as_ref().and_then(|rule| rule.get(column));
        signs.is_some_and(|signs| signs.trim().starts_with('-') && signs.trim().ends_with(':'))
    };
    let mut rows = Vec::new();
    for (index, cells) in table.iter().enumerate() {
        let wrapped: Vec<_> = cells.iter().zip(&widths).map(|(cell, &w)| cell.lines(w)).collect();
        for depth in 0..wrapped.iter().map(Vec::len).max().unwrap_or(0) {
            let (mut row, mut end) = (Row::default(), 0);
            for (column, (lines, width)) in wrapped.iter().zip(&widths).enumerate() {
                if let Some(line) = lines.get(depth) {
                    let slack =
                        if to_right(column) { width.saturating_sub(line.width()) } else { 0 };
                    row.push(" ".repeat((end + slack).saturating_sub(row.width())), PLAIN);
                    line.iter().for_each(|span| row.push(&span.content, span.style));
                }
                end += width + GAP.len();
            }
            rows.push(row);
        }
        if index == 0 && rule.is_some() {
            let rules: Vec<_> = widths.iter().map(|&width| "─".repeat(width)).collect();
            rows.push(Row::of(rules.join(GAP), FAINT));
        }
    }
    rows
}

fn cells(line: &str) -> Vec<String> {
    let line = line.strip_prefix('|').unwrap_or(line);
    let mut cells = vec![String::new()];
    for piece in line.split_inclusive('|') {
        let Some(cell) = cells.last_mut() else { break };
        match (piece.strip_suffix("\\|"), piece.strip_suffix('|')) {
            (Some(text), _) => cell.extend([text, "|"]),
            (None, Some(text)) => {
                cell.push_str(text);
                cells.push(String::new());
            }
            (None, None) => cell.push_str(piece),
        }
    }
    cells.pop_if(|last| last.is_empty());
    cells
}

/// The widest columns give way first.
fn widths(table: &[Vec<Row>], columns: usize) -> Option<Vec<usize>> {
    let count = table.iter().map(Vec::len).max()?;
    let widest = |column| table.iter().filter_map(|row| row.get(column).map(Row::width)).max();
    let natural: Vec<usize> = (0..count).filter_map(widest).map(|width| width.max(1)).collect();
    let room = columns.checked_sub(GAP.len() * count.saturating_sub(1))?;
    let capped = |cap: usize| natural.iter().map(move |&width| width.min(cap));
    (NARROWEST..=room)
        .rfind(|&cap| capped(cap).sum::<usize>() <= room)
        .map(|cap| capped(cap).collect())
}

fn records(mut table: Vec<Vec<Row>>, has_header: bool) -> Vec<Row> {
    let header = if has_header && table.len() > 1 { table.remove(0) } else { Vec::new() };
    let field = |(column, cell): (usize, Row)| {
        let label = header.get(column).map(|name| name.clone().then(": ", FAINT));
        label.unwrap_or_default().join(cell).behind(if column == 0 { "• " } else { "  " }, FAINT)
    };
    table.into_iter().flat_map(|cells| cells.into_iter().enumerate().map(field)).collect()
}
