//! Finds where each hunk belongs. One that could belong in two places is refused, not guessed at.

use std::ops::Range;

use deepreef_sdk::{FailureKind, Result};

use super::Hunk;
use crate::document::{Document, Splice};
use crate::excerpt;
use crate::matching::{self, Blanks};

pub fn apply(document: &Document, hunks: &[Hunk]) -> Result<Splice> {
    let text = &*document.text;
    let mut changes = Vec::new();
    let mut cursor = 0;
    for (number, hunk) in (1..).zip(hunks) {
        let (old, new) = (document.normalise(&hunk.old), document.normalise(&hunk.new));
        let span = locate(text, hunk, &old, cursor).map_err(|failure| {
            failure.kind.because(format!("Hunk {number} {}", failure.message))
        })?;
        cursor = span.end;
        let extends_last_line =
            span.start == text.len() && !text.is_empty() && !text.ends_with('\n');
        let new = if extends_last_line {
            format!("\n{}", new.strip_suffix('\n').unwrap_or(&new))
        } else {
            matching::adapt(&text[span.clone()], &old, &new)
        };
        changes.push((span, new));
    }
    changes.sort_by_key(|(span, _)| (span.start, span.end));
    if changes.windows(2).any(|pair| pair[0].0.end > pair[1].0.start) {
        return Err(FailureKind::InvalidArguments.because("Two hunks overlap. Join them into one."));
    }
    document.replace(changes)
}

fn locate(text: &str, hunk: &Hunk, old: &str, cursor: usize) -> Result<Range<usize>> {
    let anchor = find_anchor(text, &hunk.anchors, cursor)?;
    let line_start =
        |index| matching::lines(text).nth(index).map_or(text.len(), |(start, _)| start);
    if old.is_empty() {
        let after_anchor = anchor.filter(|_| !hunk.at_end).map(|line| line.end);
        let at = hunk.line.map(line_start).or(after_anchor).unwrap_or(text.len());
        return Ok(at..at);
    }
    let matches = |from: usize, blanks| {
        let spans = matching::find_lines(text, old, blanks).filter(|span| span.start >= from);
        Some(Vec::from_iter(spans)).filter(|spans| !spans.is_empty())
    };
    let after = |from| matches(from, Blanks::Exact).or_else(|| matches(from, Blanks::Loose));
    // Hunks usually come in order, but need not.
    let found = match &anchor {
        Some(line) => after(line.start.max(cursor)).or_else(|| after(line.start)),
        None => matches(cursor, Blanks::Exact).or_else(|| after(0)),
    };
    let Some(spans) = found else {
        let nearest = excerpt::nearest(text, old);
        return Err(FailureKind::NotFound.because(format!("does not match the file. {nearest}")));
    };
    let stated = hunk.line.map(|line| line_start(line.saturating_sub(1)));
    let chosen = match spans.as_slice() {
        [only] => Some(only),
        [.., last] if hunk.at_end && text[last.end..].trim().is_empty() => Some(last),
        [first, ..] if anchor.is_some() => Some(first),
        _ => spans.iter().find(|span| Some(span.start) == stated),
    };
    chosen.cloned().ok_or_else(|| {
        let places = excerpt::places(text, spans.iter().map(|span| span.start));
        let message = format!("matches {} places. Add lines of context.{places}", spans.len());
        FailureKind::InvalidArguments.because(message)
    })
}

/// The line of the last anchor, each being looked for after the one before.
fn find_anchor(text: &str, anchors: &[String], cursor: usize) -> Result<Option<Range<usize>>> {
    let mut found: Option<Range<usize>> = None;
    for anchor in anchors {
        let find = |from: usize, is_it: &dyn Fn(&str) -> bool| {
            let line = matching::lines(text).find(|(start, line)| *start >= from && is_it(line));
            line.map(|(start, line)| start..start + line.len())
        };
        // A later hunk may name the function that an earlier one is already in.
        let starts = found.map_or([cursor, 0], |outer| [outer.end; 2]);
        let first =
            |is_it: &dyn Fn(&str) -> bool| starts.iter().find_map(|&from| find(from, is_it));
        found =
            first(&|line| line.trim() == anchor).or_else(|| first(&|line| line.contains(anchor)));
        if found.is_none() {
            let message = format!("starts with `@@ {anchor}`, but the file has no such line.");
            return Err(FailureKind::NotFound.because(message));
        }
    }
    Ok(found)
}
