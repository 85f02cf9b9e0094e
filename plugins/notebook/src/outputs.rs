//! What a cell printed, in brief.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::notebook::Multiline;

/// Of a longer text, this much is kept from each end.
const END_BYTES: usize = 500;
const MAX_OUTPUTS: usize = 10;

/// The members of every type of output.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Output<'a> {
    name: Option<String>,
    text: Option<Multiline>,
    ename: Option<String>,
    evalue: String,
    traceback: Vec<String>,
    #[serde(borrow)]
    data: BTreeMap<String, &'a RawValue>,
}

pub fn summarise(outputs: &[&RawValue]) -> String {
    let summary = |output: &&RawValue| {
        serde_json::from_str(output.get()).map_or("[unreadable output]".to_owned(), Output::summary)
    };
    let mut parts = Vec::new();
    // The last is always shown, since that is where an error is.
    match outputs.split_last() {
        Some((last, others)) if others.len() >= MAX_OUTPUTS => {
            parts.extend(others[..MAX_OUTPUTS - 1].iter().map(summary));
            parts.push(format!("[{} more outputs]", outputs.len() - MAX_OUTPUTS));
            parts.push(summary(last));
        }
        _ => parts.extend(outputs.iter().map(summary)),
    }
    parts.join("\n")
}

impl Output<'_> {
    fn summary(self) -> String {
        let (label, text) = if let Some(name) = self.ename {
            (format!("error {name}: {}", brief(&self.evalue)), self.traceback.join("\n"))
        } else if let Some(text) = self.text {
            (self.name.unwrap_or_default(), text.into())
        } else {
            let others = self.data.iter().filter(|(kind, _)| *kind != "text/plain");
            let others = others
                .map(|(kind, data)| format!(", {kind} of {} KB", data.get().len().div_ceil(1000)));
            let plain = self.data.get("text/plain");
            let plain = plain.and_then(|text| serde_json::from_str::<Multiline>(text.get()).ok());
            let label = format!("output{}", String::from_iter(others));
            (label, plain.map(String::from).unwrap_or_default())
        };
        format!("[{label}]\n{}", brief(&text)).trim_end().to_owned()
    }
}

fn brief(text: &str) -> String {
    let text = without_colours(text);
    if text.len() <= 2 * END_BYTES {
        return text;
    }
    let (head, tail) =
        (text.floor_char_boundary(END_BYTES), text.ceil_char_boundary(text.len() - END_BYTES));
    format!("{}\n[… {} bytes …]\n{}", &text[..head], tail - head, &text[tail..])
}

fn without_colours(text: &str) -> String {
    let mut parts = text.split("\x1b[");
    let first = parts.next();
    let after_codes =
        parts.filter_map(|part| Some(part.split_once(|c: char| c.is_ascii_alphabetic())?.1));
    first.into_iter().chain(after_codes).collect()
}
