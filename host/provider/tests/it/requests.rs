//! The bytes that are sent.

use deepreef_protocol::*;
use deepreef_provider::{Client, Prices, Settings, presets};
use serde_json::{Value, json};

use crate::server::{Answer, Server};
use crate::support::*;

/// Sends every prefix of an awkward conversation, checks that each accepted body extends the one
/// before, and returns the last.
async fn grow(server: &Server, settings: Settings) -> Value {
    let (hi, stop) = (Message::user("hi"), Message::user("stop"));
    let turns = [
        vec![hi.clone()],
        step("call_1", A_RS).into(),
        vec![stop],
        vec![hi],
        step("call_2", "{\"a").into(),
    ];
    let client = Client::connect(settings).await.unwrap();
    let mut before = String::new();
    for end in 1..=turns.len() {
        assert_eq!(ask(&client, &turns[..end].concat()).await.shown(), "ok");
        let body = server.chats().pop().unwrap().body;
        assert!(body.starts_with(&before), "{before}\n{body}");
        before = body[..body.rfind(']').unwrap()].to_owned();
    }
    server.chats().pop().unwrap().json()
}

fn roles(body: &Value) -> String {
    body["messages"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &it["role"].as_str().unwrap()[..1])
        .collect()
}

fn refusing(refusal: &'static str, dislikes: fn(&Value) -> bool) -> Server {
    let error = json!({"error": {"message": refusal}});
    Server::new(move |asked| if dislikes(&asked.json()) { Answer::new(500, &error) } else { ok() })
}

#[tokio::test]
async fn bodies_are_compact_and_only_grow() {
    let server = Server::scripted([ok()]);
    let body = grow(&server, custom(&server)).await;
    assert_eq!(server.asked().len(), 5, "a configured window needs no probe");
    assert_eq!(server.asked()[4].body, body.to_string());
    assert_eq!(roles(&body), "suatuuat");
    assert_eq!(body["tools"][0]["function"]["name"], "read");
    assert_eq!(body["messages"][2]["content"], "");
    assert_eq!(body["messages"][3]["tool_call_id"], "call_1");
    assert_eq!(body["messages"][6]["tool_calls"][0]["function"]["arguments"], "{}");
}

#[tokio::test]
async fn a_template_refusal_is_worked_around_once_and_for_all() {
    type Dislike = fn(&Value) -> bool;
    let rows: [(&str, Dislike, &str); 4] = [
        (
            "roles must alternate",
            |it| roles(it).contains("tu") || roles(it).contains("uu"),
            "suatauauat",
        ),
        ("System role not supported", |it| roles(it).contains('s'), "uauatuuat"),
        (
            "ids must have a length, with length 9",
            |it| it.to_string().contains("call_1"),
            "suatuuat",
        ),
        ("m does not support tools", |it| it["tools"].is_array(), "suauuuau"),
    ];
    for (refusal, dislikes, expected) in rows {
        let server = refusing(refusal, dislikes);
        let body = grow(&server, custom(&server)).await;
        assert_eq!((&*roles(&body), server.asked().len()), (expected, 6), "{refusal}");
        let messages = &body["messages"];
        assert_eq!(messages[2]["tool_calls"][0]["id"], messages[3]["tool_call_id"]);
    }
    let server = refusing("m does not support thinking", |it| it["reasoning_effort"].is_string());
    grow(&server, like("ollama", &server)).await;
    let server = refusing("unknown field stream_options", |it| it["stream_options"].is_object());
    grow(&server, custom(&server)).await;
    let server = refusing("roles must alternate", |_| true);
    assert_eq!(hello(custom(&server)).await.error().kind, ModelErrorKind::Rejected);
}

#[tokio::test]
async fn an_image_that_is_refused_becomes_a_note() {
    let server =
        refusing("image input is not supported", |it| it.to_string().contains("image_url"));
    let image = deepreef_protocol::Image { media_type: "image/png".into(), base64: "AAAA".into() };
    let seeing =
        Message::User(deepreef_protocol::UserMessage { text: "See.".into(), images: vec![image] });
    ask(&Client::connect(custom(&server)).await.unwrap(), &[seeing]).await.reply();
    assert!(server.asked()[1].json().to_string().contains("cannot see images"));
}

#[tokio::test]
async fn a_workaround_that_did_not_help_is_forgotten() {
    let refusal = Answer::new(400, "bad request: model, stream_options, messages");
    let server = Server::scripted([refusal.clone(), refusal, ok()]);
    let client = Client::connect(custom(&server)).await.unwrap();
    assert_eq!(ask(&client, &[]).await.error().kind, ModelErrorKind::Rejected);
    ask(&client, &[]).await.reply();
    assert_eq!(server.asked()[2].body, server.asked()[0].body);
}

#[tokio::test]
async fn a_history_without_a_user_turn_gets_one() {
    let server = Server::scripted([ok()]);
    ask(&Client::connect(custom(&server)).await.unwrap(), &step("c", A_RS)).await;
    assert_eq!(roles(&server.asked()[0].json()), "suat");
}

#[tokio::test]
async fn each_dialect_has_its_own_fields() {
    use Thinking::{High, Max, Off};
    let rows = [
        ("deepseek", "m", Off, r#""thinking":{"type":"disabled"}"#),
        ("deepseek", "m", Max, r#""thinking":{"type":"enabled"},"reasoning_effort":"max""#),
        ("deepseek", "m", High, r#""content":"","reasoning_content":"""#),
        ("mimo", "m", Off, r#""max_completion_tokens":99"#),
        ("qwen", "m", Off, r#""enable_thinking":false"#),
        ("kimi", "kimi-k3", High, r#"true},"reasoning_effort":"high","tools""#),
        ("zai", "glm-5.3-flash", Off, r#""reasoning_effort":"low""#),
        ("openai", "gpt-6-luna", High, r#""reasoning_effort":"none""#),
        ("openrouter", "m", Off, r#""reasoning":{"effort":"none"}"#),
        ("openrouter", "m", High, r#""content":"a","reasoning_details":[1]"#),
        ("ollama", "m", High, r#""content":"a","reasoning":"hm""#),
        ("llamacpp", "m", Off, r#""chat_template_kwargs":{"enable_thinking":false}"#),
    ];
    let thought = AssistantMessage {
        text: "a".into(),
        reasoning: "hm".into(),
        reasoning_details: vec![json!(1)],
        calls: vec![],
    };
    let history = [&[Message::Assistant(thought)][..], &step("c", A_RS)].concat();
    let server = Server::scripted([ok()]);
    for (provider, model, thinking, expected) in rows {
        let settings = Settings { model: model.into(), thinking, ..like(provider, &server) };
        ask(&Client::connect(settings).await.unwrap(), &history).await;
        let body = server.asked().pop().unwrap().body;
        assert!(body.contains(expected), "{provider}: {body}");
    }
}

#[tokio::test]
async fn every_preset_is_documented_and_sends_valid_json() {
    let docs = include_str!("../../../../OPERATIONS.md");
    let server = Server::scripted([ok()]);
    for preset in presets() {
        assert!(preset.endpoint().is_ok() && docs.contains(preset.base_urls[0]), "{}", preset.id);
        assert!(preset.models.iter().all(|model| docs.contains(model.id)), "{}", preset.id);
        for thinking in [Thinking::Off, Thinking::High, Thinking::Max] {
            hello(Settings { thinking, ..like(preset.id, &server) }).await;
            assert_eq!(server.asked().pop().unwrap().json()["stream"], true);
        }
    }
}

#[tokio::test]
async fn images_go_only_to_models_that_take_them() {
    let images = vec![Image { media_type: "image/png".into(), base64: "AAAA".into() }];
    let history = [Message::User(UserMessage { text: "see".into(), images })];
    let server = Server::scripted([ok()]);
    for (model, expected) in
        [("m", "data:image/png;base64,AAAA"), ("deepseek-v4-pro", "cannot see")]
    {
        let settings = Settings { model: model.into(), ..like("deepseek", &server) };
        ask(&Client::connect(settings).await.unwrap(), &history).await;
        assert!(server.asked().pop().unwrap().json().to_string().contains(expected));
    }
}

#[tokio::test]
async fn cost_follows_the_configured_or_the_listed_prices() {
    let server = Server::scripted([stream(&[tokens(1_000_000, 1_000_000)])]);
    let cost = async |settings| hello(settings).await.reply().usage.unwrap().cost;
    let prices = Some(Prices { input: 1.0, cached: 0.0, output: 2.0 });
    assert_eq!(cost(custom(&server)).await, None);
    assert_eq!(cost(Settings { prices, ..custom(&server) }).await, Some(3.0));
    assert_eq!(
        cost(Settings { model: "kimi-k3".into(), ..like("kimi", &server) }).await,
        Some(18.0)
    );
}

#[tokio::test]
async fn the_strict_harness_constrains_replies_where_the_server_can() {
    let answer = r#"{ "answer": "a \"b\"\n\ud83d\ude00" }"#.chars().map(|c| text(&c.to_string()));
    let call = text(r#"{"name":"read","arguments":{"path":"a.rs"}}"#);
    let server = Server::scripted([stream(&answer.collect::<Vec<_>>()), stream(&[call])]);
    let strict = |id| Settings { harness: Some(Harness::Strict), ..like(id, &server) };
    assert_eq!(hello(strict("vllm")).await.shown(), "a \"b\"\n😀");
    assert_eq!(hello(strict("vllm")).await.calls(), [("read", A_RS)]);
    hello(strict("deepseek")).await;
    let bodies: Vec<_> = server.asked().iter().map(|asked| asked.json()).collect();
    assert!(bodies[0]["tools"].is_null() && bodies[0]["response_format"]["type"] == "json_schema");
    assert!(
        bodies[0]["messages"][0]["content"].as_str().unwrap().contains("- read: Reads a file.")
    );
    assert!(bodies[2]["tools"].is_array() && bodies[2]["response_format"].is_null());
}
