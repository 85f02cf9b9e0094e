//! Reads a value in JSON, Python or Gemma notation, which differ only in quotes and keywords.
//! A value that lacks its end is never completed.

use serde_json::{Map, Value};

use super::cursor::Cursor;

const MAX_DEPTH: usize = 64;
/// Gemma's strings run from one of these to the next, with no escapes.
const RAW_QUOTES: [&str; 2] = ["<|\"|>", "<escape>"];
const QUOTES: [&str; 4] = ["\"\"\"", "'''", "\"", "'"];

pub fn value(cursor: &mut Cursor) -> Option<Value> {
    nested(cursor, 0)
}

/// The `key=value` pairs of a Python call, after its opening bracket.
pub fn keyword_arguments(cursor: &mut Cursor) -> Option<Value> {
    members(cursor, "=", ")", 0)
}

/// Items with commas between them, and perhaps after the last, up to `end`.
pub fn list<T>(
    cursor: &mut Cursor,
    end: &str,
    mut item: impl FnMut(&mut Cursor) -> Option<T>,
) -> Option<Vec<T>> {
    let mut items = Vec::new();
    while !cursor.eat(end) {
        items.push(item(cursor)?);
        if !cursor.eat(",") {
            return cursor.expect(end).map(|()| items);
        }
    }
    Some(items)
}

fn nested(cursor: &mut Cursor, depth: usize) -> Option<Value> {
    if depth > MAX_DEPTH {
        return None;
    }
    if cursor.eat("{") {
        return members(cursor, ":", "}", depth);
    }
    if cursor.eat("[") {
        return list(cursor, "]", |cursor| nested(cursor, depth + 1)).map(Value::Array);
    }
    if let Some(text) = cursor.attempt(string) {
        return Some(Value::String(text));
    }
    match cursor.word()? {
        "True" => Some(Value::Bool(true)),
        "False" => Some(Value::Bool(false)),
        "None" => Some(Value::Null),
        word => serde_json::from_str(word).ok(),
    }
}

fn members(cursor: &mut Cursor, separator: &str, end: &str, depth: usize) -> Option<Value> {
    let members = list(cursor, end, |cursor| {
        let key = cursor.attempt(string).or_else(|| cursor.word().map(str::to_owned))?;
        cursor.expect(separator)?;
        Some((key, nested(cursor, depth + 1)?))
    })?;
    Some(Value::Object(Map::from_iter(members)))
}

fn string(cursor: &mut Cursor) -> Option<String> {
    if let Some(quote) = RAW_QUOTES.into_iter().find(|quote| cursor.eat(quote)) {
        return cursor.until(quote).map(str::to_owned);
    }
    let quote = QUOTES.into_iter().find(|quote| cursor.eat(quote))?;
    // Respelled as a JSON string, which leaves surrogate pairs and the like to serde.
    let mut json = String::from('"');
    let mut chars = cursor.rest.chars();
    while !chars.as_str().starts_with(quote) {
        match chars.next()? {
            '\\' => match chars.next()? {
                '\'' => json.push('\''),
                'x' => json.push_str("\\u00"),
                c if "\"\\/bfnrtu".contains(c) => json.extend(['\\', c]),
                // No escape in either language, as in the pattern `\d`: the backslash is meant.
                c => json.extend(['\\', '\\', c]),
            },
            c if c == '"' || c < ' ' => json.push_str(&format!("\\u{:04x}", u32::from(c))),
            c => json.push(c),
        }
    }
    cursor.rest = &chars.as_str()[quote.len()..];
    json.push('"');
    serde_json::from_str(&json).ok()
}
