//! Mends a call's arguments where the meaning is certain, and otherwise says what is wrong.
//!
//! Nothing here ever closes an open string or bracket: half a write must not become a whole one.

use deepreef_protocol::plain_name;
use serde_json::{Map, Value};

/// Names that models bring from other agents. Each counts only where the schema has its target.
const ALIASES: &[(&[&str], &str)] = &[
    (
        &[
            "filepath",
            "filename",
            "file",
            "targetfile",
            "absolutepath",
            "dir",
            "directory",
            "dirpath",
            "folder",
        ],
        "path",
    ),
    (&["contents", "text", "filetext", "filecontent", "data", "body"], "content"),
    (&["oldstring", "oldstr", "old", "search", "find"], "old_text"),
    (&["newstring", "newstr", "new", "replace", "replacement"], "new_text"),
    (&["cmd", "commandline", "script", "argv"], "command"),
    (&["query", "regex", "regexp"], "pattern"),
    (&["include", "filepattern", "pattern"], "glob"),
    (&["startline"], "offset"),
    (&["runinbackground", "isbackground"], "background"),
    (&["timeoutseconds", "timeoutsecs"], "timeout"),
    (&["input", "diff"], "patch"),
    (&["tool", "toolname"], "name"),
    (&["args", "parameters", "params", "input"], "arguments"),
];

/// Commentary that changes nothing. Any other unknown argument may be an instruction, so it is an error.
const REMARKS: &[&str] = &["description", "explanation", "justification", "reason", "thought"];
const WRAPPERS: &[&str] = &["arguments", "parameters", "input"];

pub fn parse_object(raw: &str) -> Result<Map<String, Value>, String> {
    let fenced = raw.trim().strip_prefix("```").and_then(|inner| inner.strip_suffix("```"));
    let text = fenced.map_or(raw, |inner| inner.trim_start_matches("json")).trim();
    if text.is_empty() {
        return Ok(Map::new());
    }
    let value = serde_json::from_str(text).or_else(|error| {
        serde_json::from_str(&mend_syntax(text))
            .map_err(|_| format!("they are not valid JSON ({error})"))
    })?;
    match value {
        Value::Object(object) => Ok(object),
        Value::Null => Ok(Map::new()),
        Value::String(encoded_twice) if !encoded_twice.is_empty() => parse_object(&encoded_twice),
        _ => Err("they must be one JSON object".to_owned()),
    }
}

/// Drops trailing commas, and escapes control characters that were written raw inside strings.
fn mend_syntax(text: &str) -> String {
    let mut mended = String::with_capacity(text.len());
    let (mut in_string, mut escaped) = (false, false);
    for (index, c) in text.char_indices() {
        match c {
            '\0'..'\x20' if in_string && !escaped => {
                mended.push_str(&format!("\\u{:04x}", c as u32))
            }
            ',' if !in_string && text[index + 1..].trim_start().starts_with(['}', ']']) => {}
            _ => mended.push(c),
        }
        in_string ^= c == '"' && !escaped;
        escaped = in_string && c == '\\' && !escaped;
    }
    mended
}

/// `arguments` in the names and types of `schema`.
pub fn conform(
    mut arguments: Map<String, Value>,
    schema: &Value,
) -> Result<Map<String, Value>, String> {
    let Some(properties) = schema["properties"].as_object() else { return Ok(arguments) };
    if arguments.len() == 1
        && let Some((key, Value::Object(inner))) = arguments.iter().next()
        && WRAPPERS.contains(&key.as_str())
        && !properties.contains_key(key)
    {
        arguments = inner.clone();
    }

    let takes_any = schema.get("additionalProperties").is_some_and(|others| others != false);
    let mut conformed = Map::new();
    for (key, value) in arguments.into_iter().filter(|(_, value)| !value.is_null()) {
        let (name, value) = match property_meant(&key, properties) {
            Some((name, property)) => {
                (name.clone(), coerce(value, property).map_err(|why| format!("`{name}` {why}"))?)
            }
            None if takes_any => (key, value),
            None if REMARKS.contains(&key.as_str()) => continue,
            None => return Err(format!("there is no argument `{key}`")),
        };
        if conformed.insert(name.clone(), value.clone()).is_some_and(|earlier| earlier != value) {
            return Err(format!("`{name}` is given twice"));
        }
    }

    let mut required =
        schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    match required.find(|name| !conformed.contains_key(*name)) {
        Some(missing) => Err(format!("`{missing}` is missing")),
        None => Ok(conformed),
    }
}

fn property_meant<'a>(
    key: &str,
    properties: &'a Map<String, Value>,
) -> Option<(&'a String, &'a Value)> {
    properties.get_key_value(key).or_else(|| {
        let key = plain_name(key);
        let respelled = properties.iter().find(|(name, _)| plain_name(name) == key);
        let mut aliased = ALIASES.iter().filter(|(aliases, _)| aliases.contains(&key.as_str()));
        respelled.or_else(|| aliased.find_map(|(_, name)| properties.get_key_value(*name)))
    })
}

fn coerce(value: Value, schema: &Value) -> Result<Value, String> {
    let Some(kind) = schema["type"].as_str() else { return Ok(value) };
    let wrong = || format!("must be of type {kind}");
    match (kind, value) {
        ("object", Value::Object(object)) => {
            conform(object, schema).map(Value::Object).map_err(|why| format!("is wrong: {why}"))
        }
        ("object", Value::String(text)) => {
            coerce(parse_object(&text).map_err(|_| wrong())?.into(), schema)
        }
        ("array", Value::Array(items)) => {
            items.into_iter().map(|item| coerce(item, &schema["items"])).collect()
        }
        ("array", Value::String(text)) => match serde_json::from_str(&text) {
            Ok(items @ Value::Array(_)) => coerce(items, schema),
            _ if text.trim_start().starts_with("[\"") => Err(wrong()),
            _ => coerce(vec![text].into(), schema),
        },
        ("integer" | "number" | "boolean", Value::String(text)) => {
            match text.to_lowercase().parse() {
                Ok(scalar @ (Value::Number(_) | Value::Bool(_))) => coerce(scalar, schema),
                _ => Err(wrong()),
            }
        }
        ("integer", Value::Number(number)) => match number.as_f64() {
            _ if !number.is_f64() => Ok(number.into()),
            Some(float) if float as i64 as f64 == float => Ok((float as i64).into()),
            _ => Err(wrong()),
        },
        // Not fractions: `1.10` would come back as `1.1`.
        ("string", Value::Number(number)) if !number.is_f64() => Ok(number.to_string().into()),
        ("string", Value::String(text)) => match schema["enum"].as_array() {
            None => Ok(text.into()),
            Some(choices) => {
                let is_meant = |choice: &&Value| {
                    choice.as_str().is_some_and(|choice| plain_name(choice) == plain_name(&text))
                };
                choices
                    .iter()
                    .find(|choice| **choice == text)
                    .or_else(|| choices.iter().find(is_meant))
                    .cloned()
                    .ok_or_else(|| format!("must be one of {}", schema["enum"]))
            }
        },
        ("number", value @ Value::Number(_)) | ("boolean", value @ Value::Bool(_)) => Ok(value),
        _ => Err(wrong()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn repair(raw: &str) -> Result<Value, String> {
        let schema = json!({
            "properties": {
                "path": { "type": "string" }, "old_text": { "type": "string" },
                "limit": { "type": "integer" }, "replace_all": { "type": "boolean" },
                "steps": { "type": "array", "items": { "type": "string" } },
            },
            "required": ["path"],
        });
        conform(parse_object(raw)?, &schema).map(Value::Object)
    }

    #[test]
    fn certain_meanings_are_mended() {
        for (raw, expected) in [
            (r#"{"path":"a",}"#, json!({"path": "a"})),
            (r#"{"path":"a,}","steps":["x",],}"#, json!({"path": "a,}", "steps": ["x"]})),
            (r#""{\"path\":\"a\"}""#, json!({"path": "a"})),
            ("```json\n{\"path\":\"a\nb\"}\n```", json!({"path": "a\nb"})),
            (
                r#"{"arguments":{"filePath":"a","old_string":"b"}}"#,
                json!({"path": "a", "old_text": "b"}),
            ),
            (
                r#"{"path":"a","limit":"12","replaceAll":"True"}"#,
                json!({"path": "a", "limit": 12, "replace_all": true}),
            ),
            (
                r#"{"path":7,"limit":3.0,"old_text":null,"explanation":"x"}"#,
                json!({"path": "7", "limit": 3}),
            ),
            (r#"{"path":"a","steps":"[\"x\",\"y\"]"}"#, json!({"path": "a", "steps": ["x", "y"]})),
            (r#"{"path":"a","steps":"[ -f x ]"}"#, json!({"path": "a", "steps": ["[ -f x ]"]})),
        ] {
            assert_eq!(repair(raw), Ok(expected), "{raw}");
        }
    }

    #[test]
    fn uncertain_ones_are_named() {
        for (raw, expected) in [
            (r#"{"path":"a","append":true}"#, "no argument `append`"),
            (r#"{"path":"a","file":"b"}"#, "`path` is given twice"),
            (r#"{"path":"a","limit":"many"}"#, "`limit` must be of type integer"),
            (r#"{"path":"a","old_text":1.10}"#, "`old_text` must be of type string"),
            (r#"{"limit":1}"#, "`path` is missing"),
            ("[1]", "one JSON object"),
        ] {
            let error = repair(raw).unwrap_err();
            assert!(error.contains(expected), "{raw}: {error}");
        }
    }
}
