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

const WRAPPERS: &[&str] = &["arguments", "parameters", "input"];

/// How many neighbouring letters a misspelling may get wrong.
const MISSPELT_LETTERS: usize = 2;
/// The fewest letters that count as a sentence in a script that puts no space between words.
const UNSPACED_SENTENCE_LETTERS: usize = 4;

/// A call's arguments in the names and types of its schema.
#[derive(Debug)]
pub struct Conformed {
    pub arguments: Map<String, Value>,
    /// The names of the stray arguments, which the schema does not have and which were left out.
    pub ignored: Vec<String>,
}

/// Stray arguments with their values, from any depth of a call.
type Strays = Vec<(String, Value)>;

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

/// For a call that has effects: a stray argument is an error if it may be an instruction.
pub fn conform(arguments: Map<String, Value>, schema: &Value) -> Result<Conformed, String> {
    let mut strays = Strays::new();
    let arguments = fit(arguments, schema, &mut strays)?;
    match strays.iter().find(|(key, value)| may_instruct(key, value)) {
        Some((key, _)) => Err(format!("there is no argument `{key}`")),
        None => {
            Ok(Conformed { arguments, ignored: strays.into_iter().map(|(key, _)| key).collect() })
        }
    }
}

/// For a call that changes nothing, so that ignoring a stray argument can do no damage.
pub fn conform_read_only(
    arguments: Map<String, Value>,
    schema: &Value,
) -> Result<Conformed, String> {
    let mut strays = Strays::new();
    let arguments = fit(arguments, schema, &mut strays)?;
    Ok(Conformed { arguments, ignored: strays.into_iter().map(|(key, _)| key).collect() })
}

fn fit(
    mut arguments: Map<String, Value>,
    schema: &Value,
    strays: &mut Strays,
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
    let (mut conformed, mut unknown) = (Map::new(), Strays::new());
    for (key, value) in arguments.into_iter().filter(|(_, value)| !value.is_null()) {
        let (name, value) = match property_meant(&key, properties) {
            Some((name, property)) => (
                name.clone(),
                coerce(value, property, strays).map_err(|why| format!("`{name}` {why}"))?,
            ),
            None if takes_any => (key, value),
            None => {
                unknown.push((key, value));
                continue;
            }
        };
        if conformed.insert(name.clone(), value.clone()).is_some_and(|earlier| earlier != value) {
            return Err(format!("`{name}` is given twice"));
        }
    }

    for name in properties.keys().filter(|name| !conformed.contains_key(*name)) {
        if let Some((key, _)) = unknown.iter().find(|(key, _)| is_misspelling(key, name)) {
            return Err(format!("there is no argument `{key}`, but there is `{name}`"));
        }
    }
    strays.append(&mut unknown);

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

/// Whether the names differ in one short stretch, and agree in at least as many letters.
fn is_misspelling(key: &str, name: &str) -> bool {
    let (key, name) = (plain_name(key), plain_name(name));
    let start = key.bytes().zip(name.bytes()).take_while(|(a, b)| a == b).count();
    let ends = key[start..].bytes().rev().zip(name[start..].bytes().rev());
    let same = start + ends.take_while(|(a, b)| a == b).count();
    key.len().max(name.len()) - same <= MISSPELT_LETTERS.min(same)
}

/// Whether the model may expect a stray argument to change what its call does.
fn may_instruct(key: &str, value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => false,
        Value::Bool(true) | Value::Number(_) => true,
        Value::Array(items) => !items.is_empty(),
        Value::Object(members) => !members.is_empty(),
        Value::String(text) => {
            !text.is_empty() && (belongs_to_another_tool(key) || !is_prose(text))
        }
    }
}

/// With `old_text`, say, a call to `write_file` is meant as an edit, whatever the text is.
fn belongs_to_another_tool(key: &str) -> bool {
    let key = plain_name(key);
    ALIASES.iter().any(|(aliases, name)| aliases.contains(&key.as_str()) || plain_name(name) == key)
}

/// Whether `text` reads as a sentence, and not as a setting, a path or code.
fn is_prose(text: &str) -> bool {
    let is_plain = |word: &str| {
        let word = word.trim_end_matches(['.', ',', ':', ';', '!', '?']);
        word.starts_with(char::is_alphabetic)
            && word.chars().all(|c| c.is_alphabetic() || "'’-".contains(c))
    };
    let is_capitalised = |word: &str| word.starts_with(char::is_uppercase);
    // Such scripts have no capitals either.
    let is_unspaced = |c: &char| c.is_alphabetic() && !c.is_lowercase() && !c.is_uppercase();
    if text.chars().filter(is_unspaced).count() >= UNSPACED_SENTENCE_LETTERS && !text.contains('/')
    {
        return true;
    }
    match text.split_whitespace().collect::<Vec<_>>().as_slice() {
        [] | [_] => false,
        // "Run tests" is a sentence, but "my project" and "My Project" may be folders.
        [first, second] => is_plain(first) && is_capitalised(first) && !is_capitalised(second),
        words @ [first, ..] => {
            is_plain(first) && 2 * words.iter().filter(|word| is_plain(word)).count() >= words.len()
        }
    }
}

fn coerce(value: Value, schema: &Value, strays: &mut Strays) -> Result<Value, String> {
    let Some(kind) = schema["type"].as_str() else { return Ok(value) };
    let wrong = || format!("must be of type {kind}");
    match (kind, value) {
        ("object", Value::Object(object)) => {
            fit(object, schema, strays).map(Value::Object).map_err(|why| format!("is wrong: {why}"))
        }
        ("object", Value::String(text)) => {
            coerce(parse_object(&text).map_err(|_| wrong())?.into(), schema, strays)
        }
        ("array", Value::Array(items)) => {
            items.into_iter().map(|item| coerce(item, &schema["items"], strays)).collect()
        }
        ("array", Value::String(text)) => match serde_json::from_str(&text) {
            Ok(items @ Value::Array(_)) => coerce(items, schema, strays),
            _ if text.trim_start().starts_with("[\"") => Err(wrong()),
            _ => coerce(vec![text].into(), schema, strays),
        },
        ("integer" | "number" | "boolean", Value::String(text)) => {
            match text.to_lowercase().parse() {
                Ok(scalar @ (Value::Number(_) | Value::Bool(_))) => coerce(scalar, schema, strays),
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
        conform(parse_object(raw)?, &schema).map(|conformed| conformed.arguments.into())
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
                r#"{"path":7,"limit":3.0,"old_text":null,"explanation":"Read it"}"#,
                json!({"path": "7", "limit": 3}),
            ),
            (r#"{"path":"a","steps":"[\"x\",\"y\"]"}"#, json!({"path": "a", "steps": ["x", "y"]})),
            (r#"{"path":"a","steps":"[ -f x ]"}"#, json!({"path": "a", "steps": ["[ -f x ]"]})),
        ] {
            assert_eq!(repair(raw), Ok(expected), "{raw}");
        }
    }

    #[test]
    fn a_stray_is_ignored_only_if_it_cannot_be_an_instruction() {
        let is_ignored =
            |value: &Value| repair(&json!({"path": "a", "x": value}).to_string()).is_ok();
        let harmless = json!([
            false,
            "",
            [],
            {},
            "Run tests",
            "Fix src/a.py",
            "so that the tests pass",
            "运行测试",
            "I'll fix add(), since it subtracts.\nThen I run the tests.",
        ]);
        for value in harmless.as_array().unwrap() {
            assert!(is_ignored(value), "{value}");
        }
        let instructions = json!([
            true, 0, ["a"], {"A": "1"}, "true", "append", "src", "my project", "My Project",
            "./a b c", "A=1 B=2", "--dry-run -v", "def add(a, b):", "文档", "项目文档/源码",
        ]);
        for value in instructions.as_array().unwrap() {
            assert!(!is_ignored(value), "{value}");
        }
    }

    #[test]
    fn uncertain_ones_are_named() {
        for (raw, expected) in [
            (r#"{"path":"a","append":true}"#, "no argument `append`"),
            (r#"{"path":"a","new_text":"Some plain words"}"#, "no argument `new_text`"),
            (r#"{"path":"a","old_txet":"Some plain words"}"#, "but there is `old_text`"),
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
