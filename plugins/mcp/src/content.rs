//! What a server returns, as text for a model. Anything that is not text is described.

use serde_json::Value;

/// A field that should be a string, or else nothing.
pub fn text<'a>(object: &'a Value, field: &str) -> &'a str {
    object[field].as_str().unwrap_or_default()
}

/// One line of about `bytes` at most. It ends between words where there are any.
pub fn first_words(text: &str, bytes: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.len() <= bytes {
        return line;
    }
    let start = &line[..line.floor_char_boundary(bytes)];
    format!("{}…", start.rsplit_once(' ').map_or(start, |(words, _)| words))
}

pub fn of_call(result: &Value) -> String {
    let shown = joined(&result["content"], block);
    let has_text = items(&result["content"]).any(|block| !text(block, "text").is_empty());
    match result.get("structuredContent").filter(|data| !data.is_null() && !has_text) {
        Some(data) => format!("{data}\n{shown}").trim_end().to_owned(),
        None => shown,
    }
}

pub fn of_resource(result: &Value) -> String {
    match items(&result["contents"]).collect::<Vec<_>>()[..] {
        [only] if only["text"].is_string() => text(only, "text").to_owned(),
        _ => joined(&result["contents"], resource),
    }
}

pub fn of_prompt(result: &Value) -> String {
    joined(&result["messages"], |message| match text(message, "role") {
        "user" => block(&message["content"]),
        role => format!("[{role}] {}", block(&message["content"])),
    })
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn joined(list: &Value, show: impl Fn(&Value) -> String) -> String {
    items(list).map(show).collect::<Vec<_>>().join("\n")
}

fn block(block: &Value) -> String {
    match text(block, "type") {
        "text" => text(block, "text").to_owned(),
        "resource" => resource(&block["resource"]),
        "resource_link" => {
            format!("[A link to the resource {} ({})]", text(block, "uri"), text(block, "name"))
        }
        kind @ ("image" | "audio") => format!("[{kind}: {}]", binary(block, "data")),
        kind => format!("[Content of the unknown type {kind:?}, not shown]"),
    }
}

fn resource(resource: &Value) -> String {
    let uri = text(resource, "uri");
    match resource["text"].as_str() {
        Some(text) => format!("[{uri}]\n{text}"),
        None => format!("[{uri}: {}]", binary(resource, "blob")),
    }
}

fn binary(object: &Value, base64_field: &str) -> String {
    let bytes = text(object, base64_field).trim_end_matches('=').len() * 3 / 4;
    format!("{}, {bytes} bytes, not shown", object["mimeType"].as_str().unwrap_or("binary"))
}
