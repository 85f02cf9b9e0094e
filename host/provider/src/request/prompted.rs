//! Tools for a model whose chat template has none.
//!
//! The prompt describes them, and a JSON schema leaves the model two kinds of reply: one call, or
//! an answer. The history is shown in the same two shapes, so that it teaches by example.

use deepreef_protocol::{AssistantMessage, Message, ToolSpec};
use serde_json::{Value, json};

use super::history::valid_arguments;

/// Shows no sample values, because small models copy them.
const INSTRUCTIONS: &str = r#"Reply with exactly one JSON object.
To use a tool, give its "name" and "arguments". Its result comes in the next message.
When the work is done, or no tool is needed, give only "answer": what you want to tell the user.

Tools:"#;

pub fn describe(tools: &[ToolSpec], system: &mut String) {
    if !system.is_empty() {
        system.push_str("\n\n");
    }
    system.push_str(INSTRUCTIONS);
    for ToolSpec { name, description, parameters, .. } in tools {
        system.push_str(&format!("\n- {name}: {description} Arguments: {parameters}"));
    }
}

pub fn response_format(tools: &[ToolSpec]) -> Value {
    let calls = tools.iter().map(|tool| {
        // A reference is relative to the root, so it would dangle inside the larger schema.
        let has_references = tool.parameters.to_string().contains(r#""$ref""#);
        let arguments =
            if has_references { json!({ "type": "object" }) } else { tool.parameters.clone() };
        object(json!({ "name": { "const": tool.name }, "arguments": arguments }))
    });
    let answer = object(json!({ "answer": { "type": "string" } }));
    let shapes: Vec<Value> = calls.chain([answer]).collect();
    json!({ "type": "json_schema", "json_schema": { "name": "reply", "schema": { "anyOf": shapes } } })
}

fn object(properties: Value) -> Value {
    let required: Vec<_> = properties.as_object().into_iter().flat_map(|it| it.keys()).collect();
    json!({
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    })
}

/// An earlier reply, as the model would have had to write it.
pub fn reply(message: &AssistantMessage) -> String {
    if message.calls.is_empty() {
        return json!({ "answer": message.text }).to_string();
    }
    let calls = message.calls.iter().map(|call| {
        format!(r#"{{"name":{},"arguments":{}}}"#, json!(call.name), valid_arguments(call))
    });
    calls.collect::<Vec<_>>().join("\n")
}

/// The results of one step, as one user turn.
pub fn results(step: &[Message]) -> String {
    let results = step.iter().filter_map(|message| match message {
        Message::Tool { text, .. } => Some(format!("Tool result:\n{text}")),
        _ => None,
    });
    results.collect::<Vec<_>>().join("\n\n")
}
