//! The two versions of the JSON that a tool module speaks.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wasmparser::{Parser, Payload};

use crate::ExtismError;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Abi {
    V1,
    V2,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tool {
    pub name: String,
    pub description: Option<String>,
    pub input_schema: Value,
}

pub struct Outcome {
    pub text: String,
    pub is_error: bool,
}

impl Abi {
    /// `None` for anything but a whole core module with the exports of a tool.
    pub fn of(wasm: &[u8]) -> Option<Self> {
        if !Parser::is_core_wasm(wasm) {
            return None;
        }
        let mut exports = Vec::new();
        for payload in Parser::new(0).parse_all(wasm) {
            if let Payload::ExportSection(section) = payload.ok()? {
                exports.extend(section.into_iter().map_while(Result::ok).map(|it| it.name));
            }
        }
        [Self::V1, Self::V2].into_iter().find(|abi| {
            [abi.listing().0, abi.call("", &Value::Null).0].iter().all(|it| exports.contains(it))
        })
    }

    /// The export that lists the tools, and its input.
    pub fn listing(self) -> (&'static str, String) {
        match self {
            Self::V1 => ("describe", String::new()),
            Self::V2 => ("list_tools", json!({ "context": context() }).to_string()),
        }
    }

    /// The export that calls a tool, and its input.
    pub fn call(self, name: &str, arguments: &Value) -> (&'static str, String) {
        let call = json!({ "name": name, "arguments": arguments });
        match self {
            Self::V1 => ("call", json!({ "params": call }).to_string()),
            Self::V2 => ("call_tool", json!({ "request": call, "context": context() }).to_string()),
        }
    }
}

fn context() -> Value {
    json!({ "id": "1", "_meta": {} })
}

impl Tool {
    pub fn list(output: &str) -> Result<Vec<Self>, ExtismError> {
        #[derive(Deserialize)]
        struct Listing {
            tools: Vec<Tool>,
        }
        Ok(serde_json::from_str::<Listing>(output)?.tools)
    }
}

impl Outcome {
    pub fn parse(output: &str) -> Result<Self, ExtismError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Answer {
            content: Vec<Value>,
            is_error: Option<bool>,
        }
        let Answer { content, is_error } = serde_json::from_str(output)?;
        let text = |part: &Value| match part["text"].as_str().or(part["resource"]["text"].as_str())
        {
            Some(text) => text.to_owned(),
            None => format!("[content of type {} is not shown]", part["type"]),
        };
        let text = content.iter().map(text).collect::<Vec<_>>().join("\n");
        Ok(Self { text, is_error: is_error.unwrap_or(false) })
    }
}
