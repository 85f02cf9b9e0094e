//! What each provider's failures come to.

use std::time::Duration;

use deepreef_protocol::{ModelErrorKind as Kind, StreamUpdate};
use deepreef_provider::{Client, Endpoint, Settings, preset};
use serde_json::json;

use crate::server::{Answer, Server, Then};
use crate::support::*;

async fn kind(provider: &str, answer: Answer) -> Kind {
    let settings = Settings { max_retries: 0, ..like(provider, &Server::scripted([answer])) };
    hello(settings).await.error().kind
}

#[tokio::test]
async fn errors_are_sorted_by_their_words_and_then_their_status() {
    use Kind::{BadKey, OutOfMoney, Rejected, Unavailable};
    let rows = [
        ("deepseek", 402, "", OutOfMoney),
        ("mimo", 402, "", OutOfMoney),
        ("mimo", 429, "quota exhausted", OutOfMoney),
        ("mimo", 421, "content_filter", Rejected),
        ("zen", 401, "CreditsError", OutOfMoney),
        ("zen", 401, "MonthlyLimitError", OutOfMoney),
        ("zen", 401, "ModelError", Rejected),
        ("zen", 403, "FreeTierError", Rejected),
        ("kilo", 402, "", OutOfMoney),
        ("openai", 429, "insufficient_quota", OutOfMoney),
        ("openai", 401, "invalid_api_key", BadKey),
        ("qwen", 400, "Arrearage", OutOfMoney),
        ("qwen", 429, "insufficient_quota", Unavailable),
        ("kimi", 429, "exceeded_current_quota_error", OutOfMoney),
        ("kimi", 429, "rate_limit_reached_error", Unavailable),
        ("kimi", 429, "engine_overloaded_error", Unavailable),
        ("zai", 429, "1113", OutOfMoney),
        ("zai", 429, "1302", Unavailable),
        ("zai", 400, "1261", Kind::ContextOverflow { window: None }),
        ("openrouter", 402, "", OutOfMoney),
        ("openai", 400, "Rate limit: prompt too long for this minute", Unavailable),
        ("nvidia", 410, "", Rejected),
        ("llamacpp", 500, "System message must be at the beginning", Rejected),
        ("ollama", 500, "no user query found in messages", Rejected),
    ];
    for (provider, status, code, expected) in rows {
        let answer = Answer::new(status, json!({"error": {"message": "no", "code": code}}));
        assert_eq!(kind(provider, answer).await, expected, "{provider} {status} {code}");
    }
}

#[tokio::test]
async fn every_wording_of_overflow_is_known() {
    let rows = [
        ("This model's maximum context length is 4096 tokens", Some(4096)),
        ("Your input exceeds the context window", None),
        ("context_length_exceeded", None),
        ("Request exceeds the model's context window", None),
        ("Range of input length should be [1, 30720]", Some(30720)),
        ("Your request exceeded model token limit: 262144", Some(262_144)),
        ("Input token length too long", None),
        ("Prompt too long", None),
        ("Prompt exceeds max length", None),
        ("the request exceeds the available context size", None),
        ("the prompt is longer than the context length", None),
        ("tokens to keep is greater than the context length", None),
        ("Trying to keep the first 9000 tokens", None),
        ("Context size has been exceeded", None),
    ];
    for (message, window) in rows {
        let error = json!({"error": {"message": message}});
        for answer in [Answer::new(400, &error), Answer::new(200, event(error))] {
            assert_eq!(
                kind("deepseek", answer).await,
                Kind::ContextOverflow { window },
                "{message}"
            );
        }
    }
    let llama = json!({"error": {"type": "exceed_context_size_error", "n_ctx": 2048}});
    let silent = [
        ("llamacpp", Answer::new(500, llama), Some(2048)),
        ("zai", Answer::new(200, finish("model_context_window_exceeded")), None),
        ("zai", stream(&[text("a"), tokens(9000, 1)]), Some(8192)),
        ("mimo", Answer::new(200, finish("length") + &tokens(8192, 0)), Some(8192)),
        ("lmstudio", Answer::new(200, ""), None),
    ];
    for (provider, answer, window) in silent {
        assert_eq!(kind(provider, answer).await, Kind::ContextOverflow { window }, "{provider}");
    }
}

#[tokio::test]
async fn the_cause_is_found_in_every_shape_and_never_holds_the_key() {
    let cause = format!("because of {KEY}");
    let answers = [
        Answer::new(401, json!({"error": {"message": cause, "code": null}})),
        Answer::new(400, json!({"status": 400, "title": "Bad", "detail": cause})),
        Answer::new(400, format!("data:{}", json!({"error": {"message": "Bad", "param": cause}}))),
        Answer::new(400, json!({"error": {"message": "Bad", "metadata": {"raw": cause}}})),
        Answer::new(400, &cause).then(Then::RepeatForever("x".repeat(4096))),
        Answer::new(503, json!({"error": cause})).header("retry-after: 0"),
        Answer::new(200, format!("<html>{cause}</html>")),
    ];
    for answer in answers {
        let outcome = hello(custom(&Server::scripted([answer]))).await;
        let message = &outcome.error().message;
        assert!(message.contains("because of [redacted]") && message.len() < 800, "{message}");
        assert!(!format!("{:?}", outcome.updates).contains(KEY));
    }
}

#[tokio::test]
async fn passing_faults_are_retried_with_the_same_request() {
    let busy = |status| Answer::new(status, "busy").header("retry-after: 0");
    let past = Answer::new(429, "").header("retry-after: Sun, 06 Nov 1994 08:49:37 GMT");
    let mut answers = vec![Answer::new(200, "").then(Then::Drop), past];
    answers.extend([402, 408, 500, 502, 503].map(busy).into_iter().chain([ok()]));
    let server = Server::scripted(answers);
    let outcome = hello(Settings { max_retries: 7, ..custom(&server) }).await;
    assert_eq!(outcome.shown(), "ok");
    assert!(matches!(outcome.updates[0], StreamUpdate::Retrying { delay, .. } if !delay.is_zero()));
    let cause = "HTTP 429".into();
    assert_eq!(
        outcome.updates[1],
        StreamUpdate::Retrying { attempt: 2, delay: Duration::ZERO, cause }
    );
    assert!(server.asked().windows(2).all(|pair| pair[0].body == pair[1].body));

    let server = Server::scripted([busy(503)]);
    let outcome = hello(Settings { max_retries: 2, ..custom(&server) }).await;
    assert_eq!((outcome.error().kind, server.asked().len()), (Kind::Unavailable, 3));

    let server = Server::scripted([Answer::new(429, "").header("retry-after: 3600")]);
    assert!(hello(custom(&server)).await.error().message.contains("try again in 3600 s"));
}

#[tokio::test]
async fn a_refused_connection_fails_with_advice() {
    // Bound but not listening, so the port stays ours and refuses.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}/v1", socket.local_addr().unwrap());
    let outcome = hello(Settings::new(Endpoint::new("home", url.parse().unwrap()), "m")).await;
    assert!(outcome.error().message.contains("Start the server"), "{}", outcome.error());
    assert_eq!(outcome.updates.len(), 2);
}

#[tokio::test]
async fn a_redirect_is_followed_only_within_the_origin() {
    let moved = |to: &str| Answer::new(307, "").header(&format!("location: {to}/chat/completions"));
    let other = Server::scripted([ok()]);
    let outcome = hello(custom(&Server::scripted([moved(&other.url)]))).await;
    assert!(outcome.error().message.contains(&other.url) && other.asked().is_empty());

    let server = Server::scripted([moved("/v1"), ok()]);
    assert_eq!(hello(custom(&server)).await.shown(), "ok");
    assert!(server.asked()[1].head.contains(&format!("authorization: Bearer {KEY}")));
}

#[tokio::test]
async fn a_missing_key_is_named_before_any_request() {
    let server = Server::scripted([ok()]);
    let endpoint = preset("deepseek").unwrap().endpoint_at(&server.url).unwrap();
    let error = Client::connect(Settings::new(endpoint, "m")).await.err().unwrap();
    assert!(error.kind == Kind::BadKey && error.message.contains("set DEEPSEEK_API_KEY"));
    assert!(server.asked().is_empty());
}
