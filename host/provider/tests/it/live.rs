//! Against a real server, which `DEEPREEF_TEST_URL` names.

use deepreef_protocol::{Message, Model, ToolSpec};
use deepreef_provider::{Client, Endpoint, Settings, find_local};
use serde_json::json;

use crate::support::*;

#[tokio::test]
#[ignore = "needs a llama.cpp server at DEEPREEF_TEST_URL"]
async fn a_real_model_answers_and_calls_a_tool() {
    use_ring();
    let url = std::env::var("DEEPREEF_TEST_URL").unwrap().parse().unwrap();
    let found = find_local(&[Endpoint::new("live", url)]).await.unwrap();
    let client = Client::connect(Settings::new(found.endpoint, &found.models[0].id)).await.unwrap();
    println!("{:?}", client.profile());
    assert!(client.profile().context_window.is_some());

    let answer = ask_with(&client, &[], &[Message::user("What is the capital of France?")]).await;
    println!("{} updates: {:?}", answer.updates.len(), answer.reply());
    assert!(answer.shown().contains("Paris"));

    let parameters =
        json!({"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]});
    let tools = [ToolSpec { parameters, ..tool("read_file") }];
    let mut history = vec![Message::user("Use the read_file tool on notes.txt.")];
    let first = ask_with(&client, &tools, &history).await.result.unwrap();
    println!("{first:?}");
    let call_id = first.message.calls[0].id.clone();
    history.extend([
        Message::Assistant(first.message),
        Message::Tool { call_id, text: "Buy milk.".into() },
    ]);
    let second = ask_with(&client, &tools, &history).await.result.unwrap();
    println!("{second:?}");
    assert!(second.usage.unwrap().cached_tokens * 10 >= first.usage.unwrap().input_tokens * 9);
}
