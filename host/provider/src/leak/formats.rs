//! Reads the calls in a block of markup.
//!
//! Models mix their formats' wrappers and leave some out, so a block is any run of opening tokens,
//! calls and closing tokens. Only the call itself has to be whole.

use deepreef_protocol::ToolCall;
use serde_json::Value;

use super::cursor::Cursor;
use super::markers::{CLOSERS, OPENERS};
use super::{Tools, literal, tagged};

/// Past this much whitespace, a reply does not open like JSON.
const LONGEST_JSON_OPENING: usize = 256;

pub struct Block {
    pub calls: Vec<ToolCall>,
    /// The bytes of markup that were understood.
    pub length: usize,
    /// They are followed by a call that is cut short or malformed.
    pub is_broken: bool,
}

/// The block that `text` begins with, or `None` if its marker is only mentioned.
pub fn block(text: &str, tools: Tools) -> Option<Block> {
    let mut cursor = Cursor { rest: text };
    let mut calls = Vec::new();
    let mut expects_call = false;
    loop {
        if cursor.eat_any(OPENERS) || tagged::eat_dsml_wrapper(&mut cursor, "<") {
            expects_call = true;
        } else if cursor.eat_any(CLOSERS) || tagged::eat_dsml_wrapper(&mut cursor, "</") {
            expects_call = false;
        } else if let Some(found) = next_calls(&mut cursor, expects_call, tools) {
            calls.extend(found);
            expects_call = false;
        } else {
            break;
        }
    }
    let length = text.len() - cursor.rest.len();
    let is_broken = match () {
        () if length == 0 => !is_only_mentioned(text),
        () => expects_call && looks_like_call(cursor),
    };
    let is_markup = is_broken || !calls.is_empty() || (length > 0 && !expects_call);
    is_markup.then_some(Block { calls, length, is_broken })
}

/// Whether a lone tag such as `<function=NAME>` has a sentence after it instead of arguments.
fn is_only_mentioned(text: &str) -> bool {
    let after = text.split_once('>').map_or("", |(_, after)| after);
    let mut words = Cursor { rest: after.trim_start_matches([',', '.']) };
    after.starts_with([' ', ',', '.']) && words.word().is_some() && !words.eat("=")
}

fn looks_like_call(mut cursor: Cursor) -> bool {
    let is_named = cursor.word().is_some();
    cursor.peek().is_empty()
        || cursor.peek().starts_with(['<', '{', '[', '`'])
        || (is_named && cursor.rest.starts_with(['(', ':', '\n']))
}

fn next_calls(cursor: &mut Cursor, expects_call: bool, tools: Tools) -> Option<Vec<ToolCall>> {
    let tagged = cursor
        .attempt(|it| tagged::function(it, tools))
        .or_else(|| cursor.attempt(|it| tagged::invoke(it, tools)))
        .or_else(|| cursor.attempt(harmony));
    // The other formats have no mark of their own, and count only after an opening token.
    if tagged.is_some() || !expects_call {
        return tagged.map(|call| vec![call]);
    }
    cursor.attempt(json_calls).or_else(|| cursor.attempt(pythonic)).or_else(|| {
        let call = cursor.attempt(named).or_else(|| cursor.attempt(|it| tagged::glm(it, tools)));
        call.map(|call| vec![call])
    })
}

pub fn call(name: &str, arguments: Value) -> ToolCall {
    let name = name.strip_prefix("functions.").unwrap_or(name).to_owned();
    let arguments = match arguments {
        Value::String(encoded) => encoded,
        arguments => arguments.to_string(),
    };
    ToolCall { id: String::new(), name, arguments }
}

/// Reads `parse` inside an optional code fence.
fn fenced<T>(cursor: &mut Cursor, parse: impl FnOnce(&mut Cursor) -> Option<T>) -> Option<T> {
    let is_fenced = cursor.eat_any(&["```json", "```"]);
    let parsed = parse(cursor)?;
    if is_fenced {
        cursor.eat("```");
    }
    Some(parsed)
}

/// `{"name":…,"arguments":…}`, or several, bare or in an array.
fn json_calls(cursor: &mut Cursor) -> Option<Vec<ToolCall>> {
    fenced(cursor, |cursor| {
        if cursor.eat("[") {
            return literal::list(cursor, "]", json_call).filter(|calls| !calls.is_empty());
        }
        let mut calls = vec![json_call(cursor)?];
        calls.extend(std::iter::from_fn(|| cursor.attempt(json_call)));
        Some(calls)
    })
}

fn json_call(cursor: &mut Cursor) -> Option<ToolCall> {
    let value = literal::value(cursor)?;
    let object = value.get("function").unwrap_or(&value).as_object()?;
    let arguments = match object.get("arguments").or(object.get("parameters")) {
        // A description makes it the definition of a tool.
        _ if object.contains_key("description") => return None,
        Some(arguments) => arguments.clone(),
        None if object.len() == 1 => Value::Object(serde_json::Map::new()),
        None => return None,
    };
    Some(call(object.get("name")?.as_str()?, arguments))
}

/// `[name(key=value), …]`
fn pythonic(cursor: &mut Cursor) -> Option<Vec<ToolCall>> {
    let one = |cursor: &mut Cursor| {
        let name = cursor.word()?.to_owned();
        cursor.expect("(")?;
        Some(call(&name, literal::keyword_arguments(cursor)?))
    };
    if cursor.eat("[") { literal::list(cursor, "]", one) } else { Some(vec![one(cursor)?]) }
}

/// A name, perhaps a separator, and an object: DeepSeek V3 and V3.1, Kimi, Mistral and Gemma.
fn named(cursor: &mut Cursor) -> Option<ToolCall> {
    cursor.eat_any(&["function<｜tool▁sep｜>", "call:"]);
    let name = cursor.word()?;
    if cursor.eat_any(&[":", "[CALL_ID]"]) {
        cursor.word()?;
    }
    cursor.eat_any(&["<｜tool▁sep｜>", "<|tool_call_argument_begin|>", "[ARGS]"]);
    Some(call(name, fenced(cursor, literal::value).filter(Value::is_object)?))
}

/// gpt-oss: a header that names the recipient somewhere, then the arguments.
fn harmony(cursor: &mut Cursor) -> Option<ToolCall> {
    cursor.eat_any(&["<|start|>", "<|channel|>"]).then_some(())?;
    let mut header = Cursor { rest: cursor.until("<|message|>")? };
    header.until("to=")?;
    Some(call(header.word()?, literal::value(cursor)?))
}

/// Whether a reply opens as a call in plain JSON would; `None` if it is too short to tell.
pub fn opens_like_json(text: &str) -> Option<bool> {
    let head = &text[..text.floor_char_boundary(LONGEST_JSON_OPENING)];
    let seen: String = head.split_whitespace().collect();
    let mut may_yet = false;
    for fence in ["", "```", "```json"] {
        for opening in ["{\"", "[{\""].map(|json| format!("{fence}{json}")) {
            if seen.starts_with(&opening) {
                return Some(true);
            }
            may_yet |= opening.starts_with(&seen) && head.len() == text.len();
        }
    }
    (!may_yet).then_some(false)
}

/// JSON without markup is a call only where it opens the reply. Prose may follow it.
pub fn opening_json(text: &str, tools: Tools) -> Option<Block> {
    let mut cursor = Cursor { rest: text };
    if let Some(calls) = cursor.attempt(json_calls) {
        // More JSON shows that a stray quote or bracket closed the call before its real end.
        if cursor.rest.starts_with(['"', ',', '}', ']']) {
            return None;
        }
        cursor.eat_any(CLOSERS);
        let are_known = calls.iter().all(|call| tools.find(&call.name).is_some());
        // With no tools offered there are no names to go by, so the whole reply must have the shape.
        let has_shape = || {
            cursor.peek().is_empty()
                && (text.contains("\"arguments\"") || text.contains("\"parameters\""))
        };
        let is_call = are_known || (tools.offered.is_empty() && has_shape());
        let length = text.len() - cursor.rest.len();
        return is_call.then_some(Block { calls, length, is_broken: false });
    }
    cursor.eat_any(&["```json", "```"]);
    let is_whole = { cursor }.attempt(literal::value).is_some();
    cursor.eat("[");
    ["{", "\"name\"", ":", "\""].into_iter().try_for_each(|token| cursor.expect(token))?;
    tools.find(cursor.word()?)?;
    (!is_whole).then_some(Block { calls: Vec::new(), length: 0, is_broken: true })
}
