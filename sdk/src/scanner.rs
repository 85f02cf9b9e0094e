//! From a typed scanner to the `scanner` interface.

use crate::Result;
use crate::bindings::scanner::exports::deepreef::plugin::scanner::{Finding, Piece};

/// Looks at file contents for [`workspace::scan`](crate::workspace::scan), which runs one on each core.
pub trait Scanner: Sized {
    /// Prepares for the query that was passed to `scan`.
    fn new(query: &str) -> Result<Self>;

    /// Examines some whole lines of one file.
    fn scan(&mut self, lines: &[u8], first_line: u64) -> Result<Option<Found>>;
}

/// What a [`Scanner`] found in one run of lines.
pub struct Found {
    /// Added to the report's total, even when the text is not kept.
    pub count: u32,
    /// For the report.
    pub text: String,
}

/// Runs the instance's scanner on a batch, having made it for the first.
pub fn scan<S: Scanner>(
    slot: &mut Option<S>,
    query: &str,
    text: &[u8],
    pieces: &[Piece],
) -> Result<Vec<Finding>> {
    let scanner = match slot {
        Some(scanner) => scanner,
        None => slot.insert(S::new(query)?),
    };
    let mut findings = Vec::new();
    for (index, piece) in (0..).zip(pieces) {
        let lines = &text[piece.start as usize..piece.end as usize];
        if let Some(Found { count, text }) = scanner.scan(lines, piece.first_line)? {
            findings.push(Finding { piece: index, count, text });
        }
    }
    Ok(findings)
}
