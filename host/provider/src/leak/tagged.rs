//! The formats that look like XML. Their values are not escaped, so a value is whatever stands
//! before its closing tag, and the tool's schema says what type it has.

use deepreef_protocol::ToolCall;
use serde_json::{Map, Value};

use super::cursor::Cursor;
use super::formats::call;
use super::markers::MINIMAX_PREFIX;
use super::{Tools, literal};

const BARS: [char; 2] = ['｜', '|'];
/// In each format, what ends one call and what then shows that another has begun.
const BORDERS: [(&str, &str); 4] = [
    ("</function>", "<function="),
    ("</tool_call>", "<function="),
    ("</tool_call>", "<arg_key>"),
    ("invoke>", "invoke name="),
];

/// `<function=NAME>`, with Llama's JSON or Qwen's `<parameter=KEY>` tags inside.
pub fn function(cursor: &mut Cursor, tools: Tools) -> Option<ToolCall> {
    cursor.expect("<function=")?;
    let name = cursor.word()?;
    cursor.expect(">")?;
    if let Some(arguments) = cursor.attempt(|it| literal::value(it).filter(Value::is_object)) {
        cursor.eat("</function>");
        return Some(call(name, arguments));
    }
    let mut arguments = Map::new();
    while cursor.eat("<parameter=") {
        let key = cursor.until(">")?;
        let text = value_before(cursor, "</parameter>", &["<parameter=", "</function>"])?;
        let text = text.strip_prefix('\n').unwrap_or(text);
        let text = text.strip_suffix('\n').unwrap_or(text);
        arguments.insert(key.to_owned(), typed(text, name, key, tools));
    }
    cursor.eat_any(&["</function>", "</tool_call>"]).then(|| call(name, arguments.into()))
}

/// GLM: a bare name, then `<arg_key>` and `<arg_value>` in turns.
pub fn glm(cursor: &mut Cursor, tools: Tools) -> Option<ToolCall> {
    let name = cursor.word()?;
    let mut arguments = Map::new();
    while cursor.eat("<arg_key>") {
        let key = cursor.until("</arg_key>")?.trim();
        cursor.expect("<arg_value>")?;
        let text = value_before(cursor, "</arg_value>", &["<arg_key>", "</tool_call>"])?;
        arguments.insert(key.to_owned(), typed(text, name, key, tools));
    }
    cursor.eat("</tool_call>").then(|| call(name, arguments.into()))
}

/// `<invoke name="NAME">`: DeepSeek's DSML and MiniMax.
pub fn invoke(cursor: &mut Cursor, tools: Tools) -> Option<ToolCall> {
    cursor.expect("<")?;
    // Whatever spelling this tag has, the others in the call have it too.
    let prefix = dsml_prefix(cursor);
    cursor.expect("invoke")?;
    let name = attribute(cursor, "name")?;
    cursor.expect(">")?;
    let end = format!("</{prefix}invoke>");
    let parameter = format!("<{prefix}parameter ");
    let mut arguments = Map::new();
    while !cursor.eat(&end) {
        let (key, is_string, closer) = if cursor.eat(&parameter) {
            let key = attribute(cursor, "name")?;
            (key, cursor.attempt(|it| attribute(it, "string")), format!("</{prefix}parameter>"))
        } else {
            cursor.expect("<")?;
            let key = cursor.word()?;
            (key, None, format!("</{key}>"))
        };
        cursor.expect(">")?;
        let text = value_before(cursor, &closer, &["<"])?.trim_end_matches(MINIMAX_PREFIX);
        let value = match is_string {
            Some("true") => text.into(),
            Some(_) => parsed(text),
            None => typed(text, name, key, tools),
        };
        arguments.insert(key.to_owned(), value);
    }
    Some(call(name, arguments.into()))
}

/// Moves past the tag around DSML calls. `bracket` is `<` or `</`.
pub fn eat_dsml_wrapper(cursor: &mut Cursor, bracket: &str) -> bool {
    let wrapper = |cursor: &mut Cursor| {
        cursor.expect(bracket)?;
        let is_dsml = !dsml_prefix(cursor).is_empty();
        (is_dsml && cursor.word()?.ends_with("calls")).then(|| cursor.expect(">"))?
    };
    cursor.attempt(wrapper).is_some()
}

/// Moves past `｜DSML｜` in any of its spellings, and returns it.
fn dsml_prefix<'a>(cursor: &mut Cursor<'a>) -> &'a str {
    let text = cursor.rest;
    if let Some(rest) = text.trim_start_matches(BARS).strip_prefix("DSML") {
        cursor.rest = rest.trim_start_matches(BARS).trim_start_matches(' ');
    }
    &text[..text.len() - cursor.rest.len()]
}

fn attribute<'a>(cursor: &mut Cursor<'a>, name: &str) -> Option<&'a str> {
    [name, "=", "\""].into_iter().try_for_each(|token| cursor.expect(token))?;
    cursor.until("\"")
}

/// A value may hold its own closing tag, so the one that counts is followed by one of `next`.
fn value_before<'a>(cursor: &mut Cursor<'a>, closer: &str, next: &[&str]) -> Option<&'a str> {
    let text = cursor.rest;
    let value = text.match_indices(closer).find_map(|(at, _)| {
        cursor.rest = &text[at + closer.len()..];
        let follows = |token: &&str| cursor.peek().starts_with(token);
        next.iter().chain(&["</tool_call>"]).any(follows).then_some(&text[..at])
    })?;
    // A value that lost its closing tag would run on into the next call.
    let crosses = |(end, start): &(&str, &str)| {
        value.split_once(end).is_some_and(|(_, rest)| rest.contains(start))
    };
    (!BORDERS.iter().any(crosses)).then_some(value)
}

fn typed(text: &str, tool: &str, key: &str, tools: Tools) -> Value {
    let schema = tools.find(tool).map_or(&Value::Null, |it| &it.parameters["properties"][key]);
    let choices = ["anyOf", "oneOf"].into_iter().filter_map(|it| schema[it].as_array()).flatten();
    let types: Vec<&Value> = choices
        .chain([schema])
        .filter_map(|schema| schema.get("type"))
        .flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice))
        .collect();
    let allows = |name: &str| types.iter().any(|it| *it == name);
    match parsed(text) {
        value @ Value::Array(_) if allows("array") => value,
        value @ Value::Object(_) if allows("object") => value,
        _ if allows("string") || types.is_empty() => text.into(),
        value => value,
    }
}

/// The value that `text` spells, or else the text itself.
fn parsed(text: &str) -> Value {
    let mut cursor = Cursor { rest: text };
    literal::value(&mut cursor).filter(|_| cursor.peek().is_empty()).unwrap_or_else(|| text.into())
}
