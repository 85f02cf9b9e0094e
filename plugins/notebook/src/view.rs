//! A notebook as text: in pages for the model, and as an outline for the user.

use deepreef_sdk::{FailureKind, Result};

use crate::notebook::{Cell, Notebook};
use crate::outputs;

const PAGE_BYTES: usize = 24_000;
const LINE_BYTES: usize = 4_000;
const TITLE_BYTES: usize = 60;
const EMPTY: &str = "[The notebook has no cells.]";

/// From a line of a cell on. Both are numbered from 1.
pub fn page(notebook: &Notebook, first_cell: usize, first_line: usize) -> Result<String> {
    let total = notebook.cells.len();
    if total == 0 {
        return Ok(EMPTY.to_owned());
    }
    notebook.cell(first_cell)?;
    let mut page = String::new();
    for (cell, number) in notebook.cells.iter().zip(1..).skip(first_cell - 1) {
        let skipped = if number == first_cell { first_line - 1 } else { 0 };
        let body = body(cell);
        if skipped > 0 && skipped >= body.lines().count() {
            let message = format!("Cell {number} has no line {first_line}.");
            return Err(FailureKind::InvalidArguments.because(message));
        }
        if !page.is_empty() && page.len() + body.len() > PAGE_BYTES {
            return Ok(format!("{page}[Continue with cell={number}.]"));
        }
        page += &format!("[cell {number} of {total}: {}]\n", cell.kind.name());
        for (line, at) in body.lines().zip(1..).skip(skipped) {
            if page.len() > PAGE_BYTES {
                return Ok(format!("{page}[Continue with cell={number}, line={at}.]"));
            }
            page += &shortened(line, LINE_BYTES, " [… the line is cut]");
            page.push('\n');
        }
    }
    Ok(page)
}

pub fn outline(notebook: &Notebook) -> String {
    let row = |(cell, number): (&Cell, usize)| {
        let outputs = match cell.outputs().len() {
            0 => String::new(),
            count => format!("  [outputs: {count}]"),
        };
        format!("{number:>3} {:<8} {}{outputs}", cell.kind.name(), title(&cell.source))
    };
    let rows = Vec::from_iter(notebook.cells.iter().zip(1..).map(row));
    if rows.is_empty() { EMPTY.to_owned() } else { rows.join("\n") }
}

/// Enough of a cell's source to know it by.
pub fn title(source: &str) -> String {
    shortened(source.trim().lines().next().unwrap_or_default(), TITLE_BYTES, "…")
}

fn body(cell: &Cell) -> String {
    let mut parts = vec![cell.source.clone()];
    parts.extend(cell.attachments().iter().map(|name| format!("[attachment {name}]")));
    parts.push(outputs::summarise(&cell.outputs()));
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

fn shortened(line: &str, bytes: usize, mark: &str) -> String {
    let kept = &line[..line.floor_char_boundary(bytes)];
    format!("{kept}{}", if kept.len() < line.len() { mark } else { "" })
}
