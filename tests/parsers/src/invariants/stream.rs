//! From the bytes of a response to a reply.

use deepreef_protocol::{Harness, ModelErrorKind, Reply, Request, ToolSpec};
use serde_json::{Value, json};

use super::{CODE, Dice};
use crate::dialect::PLAIN;
use crate::reply::Assembler;

const FRAMING: &[&str] =
    &["\n", "\n\n", "\r\n", "data:", "data: [DONE]\n", "event: error\n", ": ping\n", "\u{feff}"];
const ARGUMENTS: &[&str] = &["{", "}", "{}", "\"", "\"path\":", "\"a\"", " ", "\\"];

pub fn check(bytes: &[u8]) {
    let dice = &mut Dice::new(bytes);
    a_reply_arrives_exactly_or_without_the_calls_that_were_cut(dice);
    any_chunking_gives_the_same_result(dice);
}

fn any_chunking_gives_the_same_result(dice: &mut Dice) {
    let body = dice.several(12, |dice| match dice.up_to(3) {
        0 => dice.text(3, FRAMING),
        1 => {
            let frame = any_frame(dice);
            dice.beginning(&frame).to_owned()
        }
        _ => any_frame(dice),
    });
    let (body, prompted) = (body.concat(), dice.one_in(4));
    let chunked = assemble(body.as_bytes().chunks(1 + dice.up_to(40)), prompted);
    assert_eq!(assemble([body.as_bytes()], prompted), chunked, "{body:?}");
}

fn a_reply_arrives_exactly_or_without_the_calls_that_were_cut(dice: &mut Dice) {
    let calls = dice.several(3, |dice| json!({ "content": dice.text(8, CODE) }).to_string());
    let (has_indexes, has_ids) = (!dice.one_in(3), !dice.one_in(3));
    let mut frames = Vec::new();
    for (index, arguments) in calls.iter().enumerate() {
        for (at, piece) in dice.pieces(arguments).into_iter().enumerate() {
            let function = json!({ "name": (at == 0).then_some("write"), "arguments": piece });
            let id = (at == 0 && has_ids).then(|| format!("call{index}"));
            let call =
                json!({ "index": has_indexes.then_some(index), "id": id, "function": function });
            frames.push(frame(json!({ "tool_calls": [call] }), None));
        }
    }
    let arguments = |body: String| {
        let calls = assemble([body.as_bytes()], false).ok()?.message.calls;
        Some(Vec::from_iter(calls.into_iter().map(|call| call.arguments)))
    };
    let ended = |frames: &[String], why| frames.concat() + &frame(json!({}), Some(why));
    assert_eq!(arguments(ended(&frames, "stop")).as_ref(), Some(&calls), "{frames:?}");

    let cut = ended(&frames[..dice.up_to(frames.len())], dice.pick(&["stop", "length"]));
    assert!(calls.starts_with(&arguments(cut.clone()).unwrap_or_default()), "{cut}");
    assert_eq!(arguments(dice.beginning(&frames.concat()).to_owned()), None, "{frames:?}");
}

fn any_frame(dice: &mut Dice) -> String {
    let delta = match dice.up_to(4) {
        0 => {
            json!({ "content": dice.text(4, &["a", " ", "\n", "{\"answer\":\"", "\\u00", "\"}"]) })
        }
        1 => json!({ "reasoning": dice.text(4, CODE) }),
        2 => {
            let kind = dice.pick(&["reasoning.text", "other"]);
            json!({ "reasoning_details": [{ "type": kind, "text": dice.text(2, CODE) }] })
        }
        _ => {
            let arguments = match dice.text(4, ARGUMENTS) {
                text if dice.one_in(4) => json!({ "path": text }),
                text => text.into(),
            };
            let function =
                json!({ "name": dice.pick(&["", "write", "x"]), "arguments": arguments });
            let (index, id) = (dice.pick(&[None, Some(0), Some(1)]), dice.pick(&["", "a", "b"]));
            json!({ "tool_calls": [{ "index": index, "id": id, "function": function }] })
        }
    };
    frame(delta, dice.pick(&[None, None, Some("stop"), Some("length")]))
}

pub(super) fn frame(delta: Value, finish: Option<&str>) -> String {
    format!("data: {}\n\n", json!({ "choices": [{ "delta": delta, "finish_reason": finish }] }))
}

/// Reads as the client does, for a model with one tool. Ids are left out, as some are random.
pub(super) fn assemble<'a>(
    chunks: impl IntoIterator<Item = &'a [u8]>,
    prompted: bool,
) -> Result<Reply, (ModelErrorKind, String)> {
    let offered = &[ToolSpec {
        name: "write".into(),
        description: String::new(),
        parameters: json!({ "properties": { "content": { "type": "string" } } }),
        read_only: false,
        is_family: false,
    }];
    let request = Request {
        system: "",
        offered,
        indexed: &[],
        messages: &[],
        max_output: None,
        sampling: None,
    };
    let read = || {
        let mut assembler = Assembler::new(request, &PLAIN, Harness::Loose, prompted);
        let mut chunks = chunks.into_iter();
        while !assembler.is_done() {
            let Some(chunk) = chunks.next() else {
                assembler.end_of_body(&mut drop)?;
                break;
            };
            assembler.push(chunk, &mut drop)?;
        }
        assembler.finish(&mut drop)
    };
    let mut reply = read().map_err(|failure| (failure.kind, failure.cause))?;
    reply.message.calls.iter_mut().for_each(|call| call.id.clear());
    assert!(reply.message.calls.iter().all(|call| !call.name.is_empty()));
    Ok(reply)
}
