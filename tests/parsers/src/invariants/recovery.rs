//! Calls that a model printed as text.

use deepreef_protocol::AssistantMessage;
use serde_json::json;

use super::stream::{assemble, frame};
use super::{CODE, Dice};

/// `@` stands for the content in JSON, and `%` for the content as it is.
const FORMATS: &[&str] = &[
    r#"<tool_call>{"name":"write","arguments":{"content":@}}</tool_call>"#,
    r#"{"name":"write","arguments":{"content":@}}"#,
    r#"[{"name":"write","arguments":{"content":@}}] This writes the file."#,
    r#"<|tool_call|>[{"name":"write","arguments":{"content":@}}]"#,
    r#"[TOOL_CALLS]write[ARGS]{"content":@}"#,
    r#"<function=write>{"content":@}</function>"#,
    r#"<|channel|>commentary to=functions.write<|message|>{"content":@}<|call|>"#,
    r#"<｜tool▁call▁begin｜>write<｜tool▁sep｜>{"content":@}<｜tool▁call▁end｜>"#,
    "<|tool_call_start|>[write(content=@)]<|tool_call_end|>",
    "<|tool_call>call:write{content:<|\"|>%<|\"|>}<tool_call|>",
    "<tool_call>\n<function=write>\n<parameter=content>\n%\n</parameter>\n</function>\n</tool_call>",
    "<tool_call>write<arg_key>content</arg_key><arg_value>%</arg_value></tool_call>",
    "<｜DSML｜invoke name=\"write\"><｜DSML｜parameter name=\"content\" string=\"true\">%</｜DSML｜parameter></｜DSML｜invoke>",
    "<invoke name=\"write\"><parameter name=\"content\">%</parameter></invoke>",
];

const PROSE: &[&str] = &[
    "a",
    " ",
    "\n",
    "`",
    "```",
    "> ",
    "\"",
    ". ",
    "for example",
    "<",
    "[",
    "<think>",
    "</think>",
    "<|end|>",
    "<|channel|>",
    "<|channel|>analysis<|message|>",
    "final<|message|>",
    "]<]minimax[>[",
];

pub fn check(bytes: &[u8]) {
    let dice = &mut Dice::new(bytes);
    a_write_is_recovered_exactly_and_never_completed(dice);
    any_chunking_gives_the_same_message(dice);
}

fn a_write_is_recovered_exactly_and_never_completed(dice: &mut Dice) {
    let content = dice.text(8, CODE);
    let markup = markup(dice.pick(FORMATS), &content);
    let arguments =
        |text: &str| Vec::from_iter(read(&[text]).calls.into_iter().map(|call| call.arguments));
    let whole = [json!({ "content": content }).to_string()];
    assert_eq!(arguments(&markup), whole, "{markup:?}");
    let cut = dice.beginning(&markup);
    assert!(whole.starts_with(&arguments(cut)), "{cut:?}");
}

fn any_chunking_gives_the_same_message(dice: &mut Dice) {
    let parts = dice.several(6, |dice| {
        let markup = markup(dice.pick(FORMATS), &dice.text(2, PROSE));
        match dice.up_to(4) {
            0 => markup,
            1 => dice.beginning(&markup).to_owned(),
            2 => markup[dice.beginning(&markup).len()..].to_owned(),
            _ => dice.text(5, PROSE),
        }
    });
    let text = parts.concat();
    let (message, pieces) = (read(&[&text]), dice.pieces(&text));
    assert_eq!(message, read(&pieces), "{pieces:?}");
    assert!(message.calls.iter().all(|call| call.name == "write"), "{text:?}");
}

fn markup(format: &str, content: &str) -> String {
    if format.contains('@') {
        format.replace('@', &json!(content).to_string())
    } else {
        format.replace('%', content)
    }
}

fn read(pieces: &[&str]) -> AssistantMessage {
    let frames = pieces.iter().map(|piece| frame(json!({ "content": piece }), None));
    let body = frames.collect::<String>() + &frame(json!({}), Some("stop"));
    assemble([body.as_bytes()], false).unwrap().message
}
