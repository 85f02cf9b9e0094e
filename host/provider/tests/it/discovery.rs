//! Recognising servers and finding their loaded windows.

use deepreef_protocol::{Harness, Message, Model, ModelErrorKind};
use deepreef_provider::{Client, ListedModel, Settings, find_local, list_models};
use serde_json::{Value, json};

use crate::server::{Answer, Server};
use crate::support::*;

fn serving(routes: Value) -> Server {
    Server::new(move |asked| match routes.get(&asked.path) {
        Some(body) => Answer::new(200, body),
        None if asked.path.ends_with("/completions") => ok().header("server: llama.cpp"),
        None => Answer::new(404, ""),
    })
}

fn llama_cpp_without_tools() -> Server {
    serving(json!({
        "/v1/models": {"data": [{"id": "m", "meta": {"n_ctx_train": 99999}}]},
        "/props": {"default_generation_settings": {"n_ctx": 2048}, "chat_template_caps": {"supports_tools": false}},
    }))
}

/// Has a window of 1000 tokens once loaded, and counts the prompts as `counts` says.
fn ollama(mut counts: Vec<u64>) -> Server {
    let mut running = json!([]);
    Server::new(move |asked| match &*asked.path {
        "/api/ps" => Answer::new(200, json!({"models": running})),
        "/api/generate" => {
            running = json!([{"name": "m:latest", "context_length": 1000}]);
            Answer::new(200, "{}")
        }
        "/api/show" => Answer::new(
            200,
            json!({"capabilities": ["tools"], "model_info": {"a.context_length": 99999}}),
        ),
        "/v1/chat/completions" => stream(&[text("ok"), tokens(counts.remove(0), 1)]),
        _ => Answer::new(404, ""),
    })
}

async fn probed(server: &Server) -> Client {
    Client::connect(Settings { context_window: None, ..custom(server) }).await.unwrap()
}

#[tokio::test]
async fn an_unknown_url_is_recognised_and_gives_its_loaded_window() {
    let instance = json!({"id": "m", "config": {"context_length": 4000}});
    let studio = json!({"key": "m", "max_context_length": 99999, "loaded_instances": [instance]});
    let rows = [
        (llama_cpp_without_tools(), 2048, "--ctx-size"),
        (ollama(vec![]), 1000, "OLLAMA_CONTEXT_LENGTH"),
        (serving(json!({"/api/ps": {"models": []}})), 4096, "OLLAMA_CONTEXT_LENGTH"),
        (
            serving(
                json!({"/v1/models": {"data": [{"id": "m", "owned_by": "vllm", "max_model_len": 3000}]}}),
            ),
            3000,
            "--max-model-len",
        ),
        (serving(json!({"/api/v1/models": {"models": [studio]}})), 4000, "LM Studio"),
    ];
    for (server, window, advice) in rows {
        let profile = probed(&server).await.profile().clone();
        assert_eq!(profile.context_window, Some(window), "{advice}");
        assert!(profile.window_advice.unwrap().contains(advice));
    }
}

#[tokio::test]
async fn nonsense_leaves_the_window_unknown() {
    for (status, body) in
        [(404, ""), (500, "no"), (200, "<html>"), (200, "[1]"), (200, r#"{"data":7}"#)]
    {
        let client = probed(&Server::new(move |_| Answer::new(status, body))).await;
        assert_eq!(
            (client.profile().context_window, &client.profile().window_advice),
            (None, &None)
        );
    }
}

#[tokio::test]
async fn tools_move_into_the_prompt_where_the_server_would_drop_them() {
    let server = llama_cpp_without_tools();
    let client = probed(&server).await;
    assert_eq!(client.profile().harness, Harness::Strict);
    ask(&client, &[Message::user("hi")]).await;
    assert_eq!(hello(custom(&server)).await.shown(), "ok");
    let constrained = server.chats().into_iter().map(|it| it.body.contains("response_format"));
    // With a configured window, the first response is what gives the server away.
    assert_eq!(constrained.collect::<Vec<_>>(), [true, false, true]);
}

#[tokio::test]
async fn ollamas_silent_truncation_is_an_overflow() {
    let server = ollama(vec![900, 400]);
    let client = probed(&server).await;
    let turn = |bytes| Message::user("x".repeat(bytes));
    assert_eq!(ask(&client, &[turn(2500)]).await.shown(), "ok");
    for history in [[turn(2500), turn(1000)], [turn(2500), turn(9000)]] {
        let outcome = ask(&client, &history).await;
        assert_eq!(outcome.error().kind, ModelErrorKind::ContextOverflow { window: Some(1000) });
        assert!(outcome.error().message.contains("OLLAMA_CONTEXT_LENGTH"));
    }
    assert_eq!(server.chats().len(), 2, "what surely cannot fit is not sent");
}

#[tokio::test]
async fn the_first_candidate_with_a_chat_model_is_found() {
    let listing =
        json!([{"id": "nomic-embed"}, {"id": "idle"}, {"id": "m", "context_length": 512}]);
    let servers = [
        Server::new(|_| Answer::new(200, "<html>")),
        serving(json!({"/v1/models": {"data": []}})),
        serving(json!({"/v1/models": {"data": listing}})),
        llama_cpp_without_tools(),
    ];
    let candidates = servers.each_ref().map(|server| custom(server).endpoint);
    let found = find_local(&candidates).await.unwrap();
    assert_eq!(found.endpoint.base_url, candidates[2].base_url);
    let model = |id: &str, context_window| ListedModel { id: id.into(), context_window };
    assert_eq!(found.models, [model("m", Some(512)), model("idle", None)]);
    assert!(matches!(find_local(&candidates[..2]).await, Err(None)));
    assert!(list_models(&candidates[0]).await.unwrap_err().message.contains("base_url"));
    assert_eq!(list_models(&candidates[3]).await.unwrap(), [model("m", Some(2048))]);
}

#[tokio::test]
async fn a_model_is_guided_if_its_server_reports_it_as_small() {
    let llama_cpp = |count: u64| {
        let listing = json!({"data": [{"id": "any.gguf", "meta": {"n_params": count}}]});
        json!({"/v1/models": listing, "/props": {"default_generation_settings": {"n_ctx": 512}}})
    };
    let ollama = |size: &str| {
        let running = json!({"models": [{"name": "m", "context_length": 512}]});
        json!({"/api/ps": running, "/api/show": {"details": {"parameter_size": size}}})
    };
    let loaded = json!([{"id": "m", "config": {"context_length": 512}}]);
    let studio =
        json!({"models": [{"key": "m", "params_string": "3B", "loaded_instances": loaded}]});
    for (pages, harness) in [
        (llama_cpp(2_500_000_000), Harness::Guided),
        (llama_cpp(8_000_000_000), Harness::Normal),
        (ollama("361.82M"), Harness::Guided),
        (ollama("30.5B"), Harness::Normal),
        (ollama(""), Harness::Normal),
        (json!({"/api/v1/models": studio}), Harness::Guided),
    ] {
        assert_eq!(probed(&serving(pages.clone())).await.profile().harness, harness, "{pages}");
    }
}
