//! Builds streams, clients and conversations.

use deepreef_protocol::*;
use deepreef_provider::{Client, Endpoint, Settings, preset};
use serde_json::{Value, json};

use crate::server::{Answer, Server};

pub const KEY: &str = "sk-test-0123456789";
pub const DONE: &str = "data: [DONE]\n\n";
pub const A_RS: &str = r#"{"path":"a.rs"}"#;

/// As a program's `main` does, before its first client.
pub fn use_ring() {
    #[expect(deprecated, reason = "it is the binary's choice")]
    rustls::crypto::ring::default_provider().install_default().ok();
}

pub fn event(chunk: Value) -> String {
    format!("data: {chunk}\n\n")
}

pub fn delta(delta: Value) -> String {
    event(json!({ "choices": [{ "delta": delta }] }))
}

pub fn text(text: &str) -> String {
    delta(json!({ "content": text }))
}

pub fn finish(reason: &str) -> String {
    event(json!({ "choices": [{ "delta": {}, "finish_reason": reason }] }))
}

pub fn tokens(input: u64, output: u64) -> String {
    event(
        json!({ "choices": [], "usage": { "prompt_tokens": input, "completion_tokens": output } }),
    )
}

pub fn fragment(
    index: impl Into<Value>,
    id: &str,
    name: &str,
    arguments: impl Into<Value>,
) -> String {
    let function = json!({ "name": name, "arguments": arguments.into() });
    delta(json!({ "tool_calls": [{ "index": index.into(), "id": id, "function": function }] }))
}

/// A stream of `events` that ends properly.
pub fn stream(events: &[String]) -> Answer {
    Answer::new(200, events.concat() + &finish("stop") + DONE)
}

pub fn ok() -> Answer {
    stream(&[text("ok")])
}

/// A custom provider whose window is configured.
pub fn custom(server: &Server) -> Settings {
    let endpoint = Endpoint::new("home", server.url.parse().unwrap());
    let endpoint = Endpoint { key: Some(Secret::new(KEY)), ..endpoint };
    Settings { context_window: Some(8192), ..Settings::new(endpoint, "m") }
}

/// The same, borrowing the dialect of a preset.
pub fn like(id: &str, server: &Server) -> Settings {
    let mut settings = custom(server);
    settings.endpoint.preset = Some(preset(id).unwrap());
    settings
}

pub fn tool(name: &str) -> ToolSpec {
    let properties = json!({
        "path": { "type": "string" },
        "limit": { "type": ["integer", "null"] },
        "argv": { "anyOf": [{ "type": "string" }, { "type": "array" }] },
    });
    let parameters = json!({ "type": "object", "properties": properties });
    ToolSpec {
        name: name.into(),
        description: "Reads a file.".into(),
        parameters,
        read_only: true,
        is_family: false,
    }
}

pub fn step(id: &str, arguments: &str) -> [Message; 2] {
    let call = ToolCall { id: id.into(), name: "read".into(), arguments: arguments.into() };
    let assistant = AssistantMessage { calls: vec![call], ..AssistantMessage::default() };
    [Message::Assistant(assistant), Message::Tool { call_id: id.into(), text: "fn a() {}".into() }]
}

pub struct Outcome {
    pub result: Result<Reply, ModelError>,
    pub updates: Vec<StreamUpdate>,
}

impl Outcome {
    pub fn reply(&self) -> &Reply {
        self.result.as_ref().unwrap()
    }

    pub fn error(&self) -> &ModelError {
        self.result.as_ref().unwrap_err()
    }

    pub fn shown(&self) -> String {
        let texts = self.updates.iter().map(|update| match update {
            StreamUpdate::Text(text) => text.as_str(),
            _ => "",
        });
        texts.collect()
    }

    pub fn calls(&self) -> Vec<(&str, &str)> {
        let calls = self.reply().message.calls.iter();
        calls.map(|call| (call.name.as_str(), call.arguments.as_str())).collect()
    }
}

pub async fn ask_with(client: &Client, offered: &[ToolSpec], messages: &[Message]) -> Outcome {
    let indexed = &[tool("rare")];
    let request = Request {
        system: "Be brief.",
        offered,
        indexed,
        messages,
        max_output: Some(99),
        sampling: None,
    };
    let mut updates = Vec::new();
    let result = client.complete(request, &mut |update| updates.push(update)).await;
    Outcome { result, updates }
}

pub async fn ask(client: &Client, messages: &[Message]) -> Outcome {
    ask_with(client, &[tool("read")], messages).await
}

pub async fn hello(settings: Settings) -> Outcome {
    use_ring();
    ask(&Client::connect(settings).await.unwrap(), &[Message::user("hi")]).await
}

/// What one answer comes to, with no retry.
pub async fn outcome(answer: Answer) -> Outcome {
    hello(Settings { max_retries: 0, ..custom(&Server::scripted([answer])) }).await
}
