//! Replaces one piece of text: exactly if it can, else forgiving blanks, else copied line numbers.

use std::borrow::Cow;
use std::ops::Range;

use deepreef_sdk::{Failure, FailureKind, Result};

use crate::document::{Document, Splice};
use crate::excerpt::{self, MAX_PLACES};
use crate::matching::{self, Blanks};

#[derive(Debug)]
pub struct Edited {
    pub splice: Splice,
    /// Where, to follow the file's name.
    pub place: String,
}

pub fn edit(document: &Document, old: &str, new: &str, all: bool) -> Result<Edited> {
    let (old, new) = (document.normalise(old), document.normalise(new));
    if old.is_empty() {
        return Err(invalid("old_text is empty. To write a whole file, use write_file."));
    }
    if old == new {
        return Err(invalid("old_text and new_text are the same."));
    }
    if let Some(edited) = attempt(document, &old, &new, all)? {
        return Ok(edited);
    }
    if let Some((old, new)) = without_line_numbers(&old, &new)
        && let Some(edited) = attempt(document, &old, &new, all)?
    {
        return Ok(edited);
    }
    let nearest = excerpt::nearest(&document.text, &old);
    Err(FailureKind::NotFound.because(format!("old_text is not in the file. {nearest}")))
}

fn attempt(document: &Document, old: &str, new: &str, all: bool) -> Result<Option<Edited>> {
    let text = &*document.text;
    if let Some(edited) = replace(document, occurrences(text, old), |_| new.into(), all)? {
        return Ok(Some(edited));
    }
    if old.trim().is_empty() {
        return Ok(None);
    }
    let spans = matching::find_lines(text, old, Blanks::Loose);
    let Some(mut edited) =
        replace(document, spans, |real| matching::adapt(real, old, new).into(), all)?
    else {
        return Ok(None);
    };
    edited.place += ", keeping the file's own tabs and spaces";
    Ok(Some(edited))
}

/// Overlapping ones too: `aa` is not unique in `aaa`.
fn occurrences(text: &str, old: &str) -> impl Iterator<Item = Range<usize>> {
    let finder = memchr::memmem::Finder::new(old);
    let from = move |at: usize| {
        finder.find(&text.as_bytes()[at..]).map(|found| at + found..at + found + old.len())
    };
    std::iter::successors(from(0), move |last| from(text.ceil_char_boundary(last.start + 1)))
}

fn replace<'n>(
    document: &Document,
    mut spans: impl Iterator<Item = Range<usize>>,
    new: impl Fn(&str) -> Cow<'n, str>,
    all: bool,
) -> Result<Option<Edited>> {
    let text = &*document.text;
    let first_few = Vec::from_iter(spans.by_ref().take(MAX_PLACES));
    let Some(first) = first_few.first().cloned() else { return Ok(None) };
    if first_few.len() > 1 && !all {
        return Err(invalid(&format!(
            "old_text occurs {} times. Add neighbouring lines to make it unique, or set replace_all.{}",
            first_few.len() + spans.count(),
            excerpt::places(text, first_few.iter().map(|span| span.start)),
        )));
    }
    let (mut count, mut end, mut differs) = (0, 0, false);
    let changes = first_few.into_iter().chain(spans).filter_map(|span| {
        let real = (span.start >= end).then(|| &text[span.clone()])?;
        let new = new(real);
        (count, end, differs) = (count + 1, span.end, differs || new != real);
        Some((span, new))
    });
    let splice = document.replace(changes)?;
    if !differs {
        let place = excerpt::places(text, std::iter::once(first.start));
        return Err(invalid(&format!(
            "Nothing would change. Copy the tabs and spaces exactly.{place}"
        )));
    }
    let place = match count {
        1 => format!("at line {}", excerpt::line_number(text, first.start)),
        _ => format!("in {count} places"),
    };
    Ok(Some(Edited { splice, place }))
}

/// Both texts without the numbers of a search result or `cat -n`, if every line of `old` has one.
fn without_line_numbers(old: &str, new: &str) -> Option<(String, String)> {
    fn unnumbered(line: &str) -> Option<&str> {
        let number = line.trim_start_matches(' ');
        let rest = number.trim_start_matches(|c: char| c.is_ascii_digit());
        rest.strip_prefix([':', '\t', '|', '→']).filter(|_| rest.len() < number.len())
    }
    let old = old.split_inclusive('\n').map(unnumbered).collect::<Option<String>>()?;
    let new = new.split_inclusive('\n').map(|line| unnumbered(line).unwrap_or(line)).collect();
    (!old.trim().is_empty()).then_some((old, new))
}

fn invalid(message: &str) -> Failure {
    FailureKind::InvalidArguments.because(message)
}
