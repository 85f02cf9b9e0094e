//! A notebook's cells, as slices of its text.

use std::collections::BTreeMap;
use std::ops::Range;

use deepreef_sdk::{Failure, FailureKind, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::text::Text;

pub struct Notebook<'a> {
    pub text: &'a str,
    /// The text as strict JSON, which is what every slice here is of.
    json: &'a str,
    /// The array of cells, with its brackets.
    pub list: &'a str,
    pub cells: Vec<Cell<'a>>,
    /// Cells have had ids since format 4.5, and may not have them before.
    pub has_ids: bool,
}

pub struct Cell<'a> {
    pub json: &'a str,
    pub kind: Kind,
    pub source: String,
    members: Members<'a>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Code,
    Markdown,
    Raw,
}

type Members<'a> = BTreeMap<String, &'a RawValue>;

/// The format stores text either whole or as a list of lines.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a string, or an array of strings")]
pub enum Multiline {
    Whole(String),
    Lines(Vec<String>),
}

impl<'a> Notebook<'a> {
    pub fn parse(text: &'a Text) -> Result<Self> {
        let json: &'a str = &text.strict;
        let root: Members =
            serde_json::from_str(json.trim_start_matches('\u{feff}')).map_err(malformed)?;
        let major: u32 = member(&root, "nbformat").map_err(malformed)?;
        if major != 4 {
            let message = format!("This notebook has format {major}. Only format 4 can be used.");
            return Err(FailureKind::InvalidArguments.because(message));
        }
        let list: &RawValue = member(&root, "cells").map_err(malformed)?;
        let cells: Vec<&RawValue> = member(&root, "cells").map_err(malformed)?;
        let cell = |(cell, number): (&'a RawValue, usize)| {
            Cell::parse(cell.get()).map_err(|why| malformed(format!("in cell {number}, {why}")))
        };
        Ok(Self {
            text: text.written,
            json,
            list: list.get(),
            cells: cells.into_iter().zip(1..).map(cell).collect::<Result<_>>()?,
            has_ids: member(&root, "nbformat_minor").is_ok_and(|minor: u32| minor >= 5),
        })
    }

    /// Cells are numbered from 1.
    pub fn cell(&self, number: usize) -> Result<&Cell<'a>> {
        number.checked_sub(1).and_then(|index| self.cells.get(index)).ok_or_else(|| {
            FailureKind::NotFound.because(format!(
                "There is no cell {number}. The notebook has {}, numbered from 1.",
                self.cells.len()
            ))
        })
    }

    /// Where a slice lies in the text.
    pub fn span(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr() - self.json.as_ptr().addr();
        start..start + part.len()
    }
}

impl<'a> Cell<'a> {
    fn parse(json: &'a str) -> Result<Self, String> {
        let members = serde_json::from_str(json).map_err(|error| error.to_string())?;
        let source = member::<Multiline>(&members, "source")?.into();
        Ok(Self { json, kind: member(&members, "cell_type")?, source, members })
    }

    /// A member's value, as JSON.
    pub fn get(&self, key: &str) -> Option<&'a str> {
        self.members.get(key).copied().map(RawValue::get)
    }

    /// The files that are embedded in a Markdown cell.
    pub fn attachments(&self) -> Vec<String> {
        member::<Members>(&self.members, "attachments").unwrap_or_default().into_keys().collect()
    }

    pub fn outputs(&self) -> Vec<&'a RawValue> {
        member(&self.members, "outputs").unwrap_or_default()
    }
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Code => "code",
            Self::Markdown => "markdown",
            Self::Raw => "raw",
        }
    }
}

impl From<Multiline> for String {
    fn from(text: Multiline) -> Self {
        match text {
            Multiline::Whole(text) => text,
            Multiline::Lines(lines) => lines.concat(),
        }
    }
}

fn member<'a, T: Deserialize<'a>>(members: &Members<'a>, key: &str) -> Result<T, String> {
    let value: &'a RawValue = members.get(key).ok_or_else(|| format!("`{key}` is missing"))?;
    serde_json::from_str(value.get()).map_err(|error| format!("`{key}` is wrong: {error}"))
}

pub fn malformed(why: impl std::fmt::Display) -> Failure {
    FailureKind::InvalidArguments.because(format!("This is not a valid notebook: {why}."))
}
