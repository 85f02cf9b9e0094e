//! A notebook's text, and the same as strict JSON.
//!
//! Jupyter writes `NaN`, `Infinity` and half a surrogate pair, which the parser refuses. Each gets a
//! stand-in of its own length, so a place in one text is the same place in the other.

use std::borrow::Cow;

use deepreef_sdk::Result;

use crate::notebook::malformed;

const BLANK: &str =
    "{\n \"cells\": [],\n \"metadata\": {},\n \"nbformat\": 4,\n \"nbformat_minor\": 5\n}\n";

pub struct Text<'a> {
    pub written: &'a str,
    pub strict: Cow<'a, str>,
}

impl<'a> Text<'a> {
    /// An empty file, which is what an editor's "New File" makes, is a notebook with no cells.
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        let text = str::from_utf8(bytes).map_err(malformed)?;
        let written = if text.trim().is_empty() { BLANK } else { text };
        Ok(Self { written, strict: with_stand_ins(written) })
    }
}

fn with_stand_ins(text: &str) -> Cow<'_, str> {
    let (mut strict, mut at, mut is_in_string) = (Cow::Borrowed(text), 0, false);
    while let Some(rest @ [first, ..]) = text.as_bytes().get(at..) {
        let mut put = |stand_in: &str| {
            strict.to_mut().replace_range(at..at + stand_in.len(), stand_in);
            stand_in.len()
        };
        let length = match first {
            b'\\' => match (code_unit(rest), rest.get(6..).and_then(code_unit)) {
                (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => 12,
                (Some(0xd800..0xe000), _) => put("\\ufffd"),
                _ => 2,
            },
            b'N' if !is_in_string && rest.starts_with(b"NaN") => put("0.0"),
            b'I' if !is_in_string && rest.starts_with(b"Infinity") => put("0.000000"),
            _ => 1,
        };
        is_in_string ^= *first == b'"';
        at += length;
    }
    strict
}

/// Of a `\uXXXX` at the start.
fn code_unit(json: &[u8]) -> Option<u16> {
    let digits = json.strip_prefix(b"\\u")?.get(..4)?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}
