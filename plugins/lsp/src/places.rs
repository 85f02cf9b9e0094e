//! The server's locations, symbols and hover text, as lines for the model.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value;

use crate::source::{self, Position};
use crate::uri;

const MAX_PLACES: usize = 100;
const MAX_SYMBOLS: usize = 200;
const MAX_HOVER_CHARS: usize = 4_000;
/// The protocol's `SymbolKind`, which starts at 1.
const KINDS: &str = "file module namespace package class method property field constructor enum \
    interface function variable constant string number boolean array object key null member struct \
    event operator type";

/// `None` if there are no lines.
pub fn bounded(mut lines: Vec<String>, most: usize) -> Option<String> {
    if lines.len() > most {
        let more = lines.drain(most..).count();
        lines.push(format!("[{more} more]"));
    }
    (!lines.is_empty()).then(|| lines.join("\n"))
}

/// Each with the text of its line, where that may be read.
pub fn locations(result: &Value) -> Option<String> {
    let place = |location: &Value| {
        let uri = location.get("uri").or(location.get("targetUri"))?.as_str()?;
        let range = location.get("range").or(location.get("targetSelectionRange"))?;
        Some((uri::to_path(uri), Position { character: 0, ..start(range)? }))
    };
    let places = BTreeSet::from_iter(one_or_many(result).iter().filter_map(place));
    let (mut lines, mut loaded) = (Vec::new(), ("", String::new()));
    for (path, position) in &places {
        if loaded.0 != path && lines.len() < MAX_PLACES {
            let text = uri::is_in_workspace(path).then(|| source::load(path).ok()).flatten();
            loaded = (path, text.unwrap_or_default());
        }
        let code = if loaded.0 == path { position.line_in(&loaded.1).trim() } else { "" };
        let line = format!("{path:.400}:{}: {code:.200}", position.line.saturating_add(1));
        lines.push(line.trim_end().to_owned());
    }
    bounded(lines, MAX_PLACES)
}

/// A file's tree of symbols, or a flat list with a location for each.
pub fn symbols(result: &Value) -> Option<String> {
    let mut lines = Vec::new();
    add_symbols(result, 0, &mut lines);
    bounded(lines, MAX_SYMBOLS)
}

fn add_symbols(symbols: &Value, depth: usize, lines: &mut Vec<String>) {
    for symbol in symbols.as_array().into_iter().flatten() {
        let location = &symbol["location"];
        let path = location["uri"].as_str().map(|uri| format!("{:.400}:", uri::to_path(uri)));
        let line = start(symbol.get("selectionRange").unwrap_or(&location["range"]))
            .map(|start| format!("{}:", start.line.saturating_add(1)));
        let kind = symbol["kind"].as_u64().and_then(|kind| kind.checked_sub(1));
        let kind = kind.and_then(|index| KINDS.split(' ').nth(index as usize)).unwrap_or("symbol");
        let name = symbol["name"].as_str().unwrap_or_default();
        let place = String::from_iter(path.into_iter().chain(line));
        lines.push(format!("{place} {}{kind} {name:.200}", "  ".repeat(depth)));
        add_symbols(&symbol["children"], depth + 1, lines);
    }
}

pub fn hover(result: &Value) -> Option<String> {
    let parts = one_or_many(&result["contents"]).iter();
    let text = Vec::from_iter(parts.filter_map(|part| part.get("value").unwrap_or(part).as_str()));
    let text = text.join("\n");
    let cut = if text.chars().count() > MAX_HOVER_CHARS { "\n[The rest is cut.]" } else { "" };
    Some(format!("{:.MAX_HOVER_CHARS$}{cut}", text.trim())).filter(|text| !text.is_empty())
}

fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn start(range: &Value) -> Option<Position> {
    Position::deserialize(&range["start"]).ok()
}
