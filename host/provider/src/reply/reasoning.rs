//! Finds the new reasoning in a delta, under whichever name and however often it is repeated.

use serde_json::Value;

use super::non_empty;

const FIELDS: [&str; 3] = ["reasoning_content", "reasoning", "reasoning_text"];

#[derive(Default)]
pub struct Reasoning {
    seen: String,
    /// The server has been seen to send all the reasoning so far in each delta.
    is_cumulative: bool,
    details: Vec<Value>,
    details_size: usize,
}

impl Reasoning {
    pub fn push<'a>(&mut self, delta: &'a Value) -> &'a str {
        for detail in delta["reasoning_details"].as_array().into_iter().flatten() {
            let added = self.details.last_mut().and_then(|last| extend(last, detail));
            self.details_size += added.unwrap_or_else(|| {
                self.details.push(detail.clone());
                detail.to_string().len()
            });
        }
        let Some(text) = FIELDS.iter().find_map(|field| non_empty(&delta[field])) else {
            return "";
        };
        let rest = text.strip_prefix(&self.seen).filter(|_| !self.seen.trim().is_empty());
        let rest = rest.filter(|rest| self.is_cumulative || !rest.is_empty());
        self.is_cumulative = rest.is_some();
        let new = rest.unwrap_or(text);
        self.seen.push_str(new);
        new
    }

    pub fn details_size(&self) -> usize {
        self.details_size
    }

    pub fn into_details(self) -> Vec<Value> {
        self.details
    }
}

/// Joins a streamed piece of readable reasoning to its record, and says how many bytes that added.
/// Encrypted records stay as they came.
fn extend(record: &mut Value, piece: &Value) -> Option<usize> {
    let field = match piece["type"].as_str() {
        Some("reasoning.text") => "text",
        Some("reasoning.summary") => "summary",
        _ => return None,
    };
    if record["type"] != piece["type"] || record["index"] != piece["index"] {
        return None;
    }
    let mut added = 0;
    for (key, value) in piece.as_object().into_iter().flatten() {
        added += if record.get(key).is_none() { key.len() } else { 0 };
        match (&mut record[key], value) {
            (Value::String(text), Value::String(more)) if key == field => {
                text.push_str(more);
                added += more.len();
            }
            (held, _) if (held.is_null() || *held == "") && held != value => {
                *held = value.clone();
                added += value.to_string().len();
            }
            _ => {}
        }
    }
    Some(added)
}
