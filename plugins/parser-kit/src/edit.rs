//! Changes to a text, gathered against its first state and applied together.

use crate::Range;
use crate::text::{indentation_at, starts_line};

/// A range of a text, and what takes its place.
pub struct Edit {
    pub range: Range,
    pub text: String,
}

impl Edit {
    /// An edit that removes nothing.
    pub fn insert(offset: usize, text: impl Into<String>) -> Self {
        Self { range: offset..offset, text: text.into() }
    }
}

/// Applies `edits`. Insertions at one offset keep their order. Of two edits that overlap, as those
/// of two names in one statement do, the first is taken.
pub fn apply(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    let mut edited = String::with_capacity(text.len());
    let mut copied = 0;
    for edit in edits {
        if edit.range.start >= copied {
            edited.push_str(&text[copied..edit.range.start]);
            edited.push_str(&edit.text);
            copied = edit.range.end;
        }
    }
    edited + &text[copied..]
}

/// Entries between brackets, with commas between them.
pub struct List {
    /// The offset after the opening bracket.
    pub opening_end: usize,
    pub last_entry: Option<Range>,
}

impl List {
    /// Adds `entries` at the end, each on a line of its own if the last one is.
    pub fn append(&self, text: &str, entries: &[String]) -> Edit {
        let Some(last) = &self.last_entry else {
            return Edit::insert(self.opening_end, entries.join(", "));
        };
        let separator = if starts_line(text, last.start) {
            format!(",\n{}", indentation_at(text, last.start))
        } else {
            ", ".to_owned()
        };
        let added: String = entries.iter().flat_map(|entry| [separator.as_str(), entry]).collect();
        Edit::insert(last.end, added)
    }
}
