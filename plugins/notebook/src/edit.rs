//! Adding, changing and deleting a cell. Each gives the notebook's new text.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use deepreef_sdk::{FailureKind, Result};
use serde_json::Value;

use crate::layout::Layout;
use crate::notebook::{Cell, Kind, Notebook};

/// A cell is inside the notebook's braces and the brackets of its list.
const CELL_DEPTH: usize = 2;

impl Notebook<'_> {
    /// The new cell gets this number.
    pub fn add(&self, number: usize, kind: Kind, source: &str) -> Result<String> {
        let layout = Layout::of(self.text);
        let (new, lead) = (self.write_cell(kind, source, None), layout.lead(CELL_DEPTH));
        let splice = match self.cells.last() {
            None if number == 1 => (self.span(self.list), layout.array([new], CELL_DEPTH - 1)),
            Some(last) if number == self.cells.len() + 1 => {
                let end = self.span(last.json).end;
                (end..end, format!(",{lead}{new}"))
            }
            _ => {
                let start = self.span(self.cell(number)?.json).start;
                (start..start, format!("{new},{lead}"))
            }
        };
        Ok(self.spliced(vec![splice]))
    }

    pub fn change(&self, number: usize, kind: Kind, source: &str) -> Result<String> {
        let cell = self.cell(number)?;
        if kind == cell.kind && source == cell.source {
            return Err(FailureKind::InvalidArguments.because("Nothing would change."));
        }
        if kind == Kind::Code && !cell.attachments().is_empty() {
            let message = "A code cell cannot keep this cell's attachments. Add a new cell.";
            return Err(FailureKind::InvalidArguments.because(message));
        }
        if kind != cell.kind {
            let new = self.write_cell(kind, source, Some(cell));
            return Ok(self.spliced(vec![(self.span(cell.json), new)]));
        }
        let source = match cell.get("source") {
            Some(whole) if whole.starts_with('"') => Value::from(source).to_string(),
            _ => self.write_lines(source),
        };
        let values = [("source", &*source), ("outputs", "[]"), ("execution_count", "null")];
        let splice = |(key, new): (&str, &str)| Some((self.span(cell.get(key)?), new.to_owned()));
        Ok(self.spliced(values.into_iter().filter_map(splice).collect()))
    }

    pub fn delete(&self, number: usize) -> Result<String> {
        let span = |number| self.cell(number).map(|cell| self.span(cell.json));
        let own = span(number)?;
        // One of the commas beside it goes too.
        let splice = match (span(number - 1), span(number + 1)) {
            (_, Ok(next)) => (own.start..next.start, String::new()),
            (Ok(previous), _) => (previous.end..own.end, String::new()),
            _ => (self.span(self.list), "[]".to_owned()),
        };
        Ok(self.spliced(vec![splice]))
    }

    /// With its keys in Jupyter's order, and whatever `old` has that this kind may keep.
    fn write_cell(&self, kind: Kind, source: &str, old: Option<&Cell>) -> String {
        let kept = |key| old.and_then(|old| old.get(key)).map(|json| &self.text[self.span(json)]);
        let is_same = old.is_some_and(|old| old.source == source);
        let (is_code, id) = (kind == Kind::Code, self.unused_id());
        let (kind, source) = (format!("\"{}\"", kind.name()), self.write_lines(source));
        let members = [
            ("attachments", kept("attachments").filter(|_| !is_code)),
            ("cell_type", Some(&*kind)),
            ("execution_count", is_code.then_some("null")),
            ("id", kept("id").or(self.has_ids.then_some(&*id))),
            ("metadata", kept("metadata").or(Some("{}"))),
            ("outputs", is_code.then_some("[]")),
            ("source", kept("source").filter(|_| is_same).or(Some(&*source))),
        ];
        let present = members.into_iter().filter_map(|(key, value)| Some((key, value?)));
        Layout::of(self.text).object(present, CELL_DEPTH)
    }

    fn write_lines(&self, source: &str) -> String {
        let lines = source.split_inclusive('\n').map(|line| Value::from(line).to_string());
        Layout::of(self.text).array(lines, CELL_DEPTH + 1)
    }

    /// As a JSON string.
    fn unused_id(&self) -> String {
        loop {
            let id = format!("\"{:08x}\"", RandomState::new().hash_one(()) as u32);
            if self.cells.iter().all(|cell| cell.get("id") != Some(&id)) {
                return id;
            }
        }
    }

    fn spliced(&self, mut splices: Vec<(Range<usize>, String)>) -> String {
        splices.sort_by_key(|(span, _)| span.start);
        let mut text = self.text.to_owned();
        for (span, new) in splices.into_iter().rev() {
            text.replace_range(span, &new);
        }
        text
    }
}
