//! The ways in which real servers bend the streaming format.

use std::collections::HashSet;
use std::time::Duration;

use deepreef_protocol::{Finish, Harness, Message, ModelErrorKind as Kind, StreamUpdate};
use deepreef_provider::{Client, Settings};
use serde_json::json;

use crate::server::{Answer, Server, Then};
use crate::support::{fragment as f, *};

const HEAD: &str = r#"{"path":"#;
const A: &str = r#""a.rs"}"#;
const B: &str = r#""b.rs"}"#;
const B_RS: &str = r#"{"path":"b.rs"}"#;

#[tokio::test]
async fn fragments_of_one_call_are_joined() {
    let cases = [
        ("no index", vec![f((), "c", "read", HEAD), f((), "", "", A)]),
        ("first index 1", vec![f(1, "c", "read", HEAD), f(1, "", "", A)]),
        ("index drifts", vec![f(0, "c", "read", ""), f(1, "", "", HEAD), f(2, "", "", A)]),
        ("id changes", vec![f(0, "c", "read", HEAD), f(0, "d", "", A)]),
        ("id changes, name repeats", vec![f(0, "c", "read", HEAD), f(0, "d", "read", A)]),
        ("name repeats", vec![f(0, "c", "read", HEAD), f(0, "", "read", A), f(0, "", "read", "")]),
        ("id and name repeat", vec![f(0, "c", "read", HEAD), f(0, "c", "read", A)]),
        ("name comes late", vec![f(0, "c", "", ""), f(0, "", "read", A_RS)]),
        ("object", vec![f(0, "c", "read", json!({"path": "a.rs"}))]),
        (
            "partial objects",
            vec![f(0, "c", "read", json!({"path": "a"})), f(0, "", "", json!({"path": ".rs"}))],
        ),
    ];
    for (quirk, events) in cases {
        let outcome = outcome(stream(&events)).await;
        assert_eq!(outcome.calls(), [("read", A_RS)], "{quirk}");
        assert_eq!(outcome.reply().message.calls[0].id, "c", "{quirk}");
    }
}

#[tokio::test]
async fn parallel_calls_stay_apart_and_get_distinct_ids() {
    let (c, d) = (f(0, "c", "read", HEAD), f(1, "d", "read", r#"{"path":"b"#));
    let cases = [
        ("padded", vec![c.clone(), d, f(0, "", "", A), f(0, "", "", " "), f(1, "", "", ".rs\"}")]),
        (
            "shared id, both open",
            vec![c, f(1, "c", "read", ""), f(1, "", "", HEAD), f(0, "", "", A), f(1, "", "", B)],
        ),
        ("all at 0", vec![f(0, "c", "read", A_RS), f(0, "d", "read", B_RS)]),
        ("all at 0, no ids", vec![f(0, "", "read", A_RS), f(0, "", "read", B_RS)]),
        ("named first", vec![f(0, "", "read", A_RS), f(0, "", "read", ""), f(0, "", "", B_RS)]),
        ("no index", vec![f((), "c", "read", A_RS), f((), "d", "read", HEAD), f((), "", "", B)]),
        ("shared id", vec![f(0, "c", "read", A_RS), f(1, "c", "read", B_RS)]),
        ("drifts back", vec![f(0, "c", "read", A_RS), f(1, "d", "read", HEAD), f(0, "", "", B)]),
        (
            "interleaved",
            vec![
                f(0, "c", "read", HEAD),
                f(1, "d", "read", HEAD),
                f(0, "", "", A),
                f(1, "", "", B),
            ],
        ),
        (
            "interleaved, shared id",
            vec![
                f(0, "c", "read", HEAD),
                f(1, "c", "read", ""),
                f(0, "", "", A),
                f(1, "", "", B_RS),
            ],
        ),
    ];
    for (quirk, events) in cases {
        let outcome = outcome(stream(&events)).await;
        assert!(outcome.result.is_ok(), "{quirk}");
        assert_eq!(outcome.calls(), [("read", A_RS), ("read", B_RS)], "{quirk}");
        let ids: HashSet<_> = outcome.reply().message.calls.iter().map(|it| &*it.id).collect();
        assert!(ids.len() == 2 && !ids.contains(""), "{quirk}");
    }
}

#[tokio::test]
async fn a_numeric_id_is_kept_until_it_comes_again() {
    let call = json!({"id": 7, "function": {"name": "read", "arguments": A_RS}});
    let server = Server::scripted([stream(&[delta(json!({"tool_calls": [call]}))])]);
    let client = Client::connect(custom(&server)).await.unwrap();
    assert_eq!(ask(&client, &[]).await.reply().message.calls[0].id, "7");
    assert_eq!(ask(&client, &step("7", A_RS)).await.reply().message.calls[0].id.len(), 9);
}

#[tokio::test]
async fn odd_framing_gives_the_same_text() {
    let (he, llo, stop) = (text("hé"), text("llo"), finish("stop"));
    let nulls = delta(json!({"role": null, "content": null, "tool_calls": null}));
    let whole = json!({"choices": [{"message": {"content": "héllo"}}]});
    let parts = json!([{"type": "text", "text": "hé"}, {"type": "text", "text": "llo"}]);
    let bodies = [
        format!("{nulls}{he}{}{llo}{stop}{DONE}", finish("")),
        format!(": keep-alive\n\n:\n\ndata:\n\nevent: ping\ndata: {{}}\n\n{he}{llo}{stop}{DONE}"),
        format!("\u{feff}{he}{llo}{stop}{DONE}").replace('\n', "\r\n"),
        format!("{he}{llo}{stop}").replace("\n\n", "\n").trim_end().to_owned(),
        format!("{he}{llo}{DONE}"),
        format!("{he}{llo}{}", finish("end")),
        format!("{he}data: {{\"id\":\"cut{llo}{stop}"),
        format!("{}{llo}{stop}", he.trim_end()),
        format!("{he}{}{stop}", llo.replace("[", "[\ndata: ")),
        format!("{}{stop}", delta(json!({"content": parts}))),
        format!("\n\n{whole:#}"),
    ];
    for body in bodies {
        let pieces = body.bytes().map(|byte| vec![byte]).collect();
        let answer = Answer { pieces, ..ok() }.header("content-type: application/json");
        let outcome = outcome(answer).await;
        assert_eq!(outcome.shown(), "héllo", "{body}");
        assert_eq!(outcome.reply().message.text, "héllo", "{body}");
    }
}

#[tokio::test]
async fn an_empty_reply_and_a_legacy_call_are_replies() {
    assert_eq!(outcome(stream(&[])).await.reply().finish, Finish::Complete);
    let call = delta(json!({"function_call": {"name": "read", "arguments": A_RS}}));
    let answer = Answer::new(200, call + &finish("function_call"));
    assert_eq!(outcome(answer).await.calls(), [("read", A_RS)]);
}

#[tokio::test]
async fn reasoning_is_read_once_however_it_is_sent() {
    let cases = [
        [json!({"reasoning_content": "one "}), json!({"reasoning": "two"})],
        [
            json!({"reasoning_content": "", "reasoning": "one "}),
            json!({"reasoning_content": "two", "reasoning": "two"}),
        ],
        [json!({"reasoning": "one "}), json!({"reasoning": "one two"})],
    ];
    for deltas in cases {
        let outcome = outcome(stream(&deltas.map(delta))).await;
        assert_eq!(outcome.reply().message.reasoning, "one two");
        assert_eq!(outcome.updates[0], StreamUpdate::Reasoning("one".into()));
    }
    let piece = |text| json!({"type": "reasoning.text", "index": 0, "text": text});
    let sealed = json!({"type": "reasoning.encrypted", "data": "x"});
    let details = [piece("a"), piece("b"), sealed.clone()];
    let outcome =
        outcome(stream(&details.map(|it| delta(json!({"reasoning_details": [it]}))))).await;
    assert_eq!(outcome.reply().message.reasoning_details, [piece("ab"), sealed]);
}

#[tokio::test]
async fn usage_is_found_wherever_it_is() {
    let usage =
        |field: &str, value| json!({"prompt_tokens": 10, "completion_tokens": 2, field: value});
    let chunks = [
        json!({"choices": [], "usage": usage("prompt_tokens_details", json!({"cached_tokens": 8}))}),
        json!({"usage": usage("prompt_cache_hit_tokens", json!(8))}),
        json!({"usage": null, "choices": [{"usage": usage("cached_tokens", json!(8))}]}),
    ];
    for chunk in chunks {
        let cost = event(json!({"choices": [], "cost": "0.5"}));
        let body = [tokens(10, 1), text("a"), finish("stop"), event(chunk), DONE.into(), cost];
        let usage = outcome(Answer::new(200, body.concat())).await.reply().usage.unwrap();
        assert_eq!((usage.input_tokens, usage.cached_tokens, usage.output_tokens), (10, 8, 2));
        assert_eq!(usage.cost, Some(0.5));
    }
}

#[tokio::test]
async fn a_break_after_the_reply_began_is_never_retried_and_never_a_call() {
    let cut = f(0, "c", "read", r#"{"path":"a"#);
    let error = event(json!({"error": {"message": "upstream", "code": 502}}));
    let answers = [
        Answer::new(200, text("a")),
        Answer::new(200, text("a")).then(Then::Drop),
        Answer::new(200, text("a") + &error),
        Answer::new(200, text("a") + "event: error\ndata: {\"message\":\"crashed\"}\n\n"),
        Answer::new(200, text("a") + &finish("network_error") + DONE),
        Answer::new(200, &cut),
        Answer::new(200, cut.clone() + DONE),
        stream(std::slice::from_ref(&cut)),
        stream(&[cut, "data: {\"choi".into(), f(0, "", "", "\"}")]),
    ];
    for answer in answers {
        let server = Server::scripted([answer]);
        assert_eq!(hello(custom(&server)).await.error().kind, Kind::Interrupted);
        assert_eq!(server.asked().len(), 1);
    }
}

#[tokio::test]
async fn the_output_limit_drops_only_the_call_it_cut() {
    for cut in [HEAD, ""] {
        let body = [f(0, "c", "read", A_RS), f(1, "d", "read", cut), finish("length")].concat();
        let outcome = outcome(Answer::new(200, body)).await;
        assert_eq!(
            (outcome.calls(), outcome.reply().finish),
            (vec![("read", A_RS)], Finish::Length)
        );
    }
    let sloppy = r#"{"path":"a.rs",}"#;
    assert_eq!(outcome(stream(&[f(0, "c", "read", sloppy)])).await.calls(), [("read", sloppy)]);
}

#[tokio::test]
async fn a_server_that_keeps_the_stream_open_does_not_hold_the_reply() {
    for ending in [DONE.to_owned(), finish("stop")] {
        let answer = Answer::new(200, text("a") + &ending).then(Then::StayOpen);
        assert_eq!(outcome(answer).await.reply().message.text, "a");
    }
}

#[tokio::test]
async fn connections_are_reused() {
    let server = Server::scripted([ok()]);
    let client = Client::connect(custom(&server)).await.unwrap();
    for _ in 0..40 {
        ask(&client, &[Message::user("hi")]).await.reply();
    }
    let connections: HashSet<_> = server.asked().iter().map(|asked| asked.connection).collect();
    assert!(connections.len() < 20, "{connections:?}");
}

#[tokio::test]
async fn silence_is_reported_and_then_given_up_on() {
    let slow = outcome(Answer { delay: Duration::from_millis(3000), ..ok() }).await;
    assert!(matches!(slow.updates[0], StreamUpdate::Waiting(_)));
    assert_eq!(slow.shown(), "ok");

    let pings = Answer::new(200, "").then(Then::RepeatForever(": keep-alive\n\n".into()));
    let settings = Settings { max_retries: 0, ..custom(&Server::scripted([pings])) };
    let outcome = hello(Settings { idle_timeout: Duration::from_millis(100), ..settings }).await;
    assert!(outcome.error().message.contains("sent nothing for 100ms"));
}

#[tokio::test]
async fn a_stream_without_end_is_cut_off() {
    let block = "x".repeat(1 << 16);
    let cases = [(f(0, "c", "read", &*block), "passed 8 MiB"), (block, "frame of over 16 MiB")];
    for (piece, cause) in cases {
        let outcome = outcome(Answer::new(200, "").then(Then::RepeatForever(piece))).await;
        assert!(outcome.error().message.contains(cause), "{}", outcome.error());
    }
}

#[tokio::test]
async fn loops_are_caught_unless_the_harness_is_loose() {
    let sentence = "Wait, let me check the file again. ";
    for piece in [text(sentence), delta(json!({"reasoning": sentence})), text(&"!".repeat(50))] {
        let outcome = outcome(Answer::new(200, "").then(Then::RepeatForever(piece))).await;
        assert_eq!(outcome.error().kind, Kind::Repeating);
        assert!(outcome.error().message.contains("repeating"));
    }
    let server = Server::scripted([stream(&vec![text(sentence); 300])]);
    let outcome = hello(Settings { harness: Some(Harness::Loose), ..custom(&server) }).await;
    assert_eq!(outcome.shown(), sentence.repeat(300).trim_end());
}

#[tokio::test]
async fn honest_tables_and_code_are_not_loops() {
    let cases = [
        (0..1000).map(|row| text(&format!("| {row} | passed | nothing to report |\n"))).collect(),
        vec![text("| none | none | none |\n"); 400],
        vec![text("    assert!(queue.pop().is_some());\n"); 300],
        vec![text("0, 0, 0, 0, 0, 0, 0, 0,\n"); 512],
    ];
    for events in cases {
        assert_eq!(outcome(stream(&events)).await.reply().finish, Finish::Complete);
    }
}

#[tokio::test]
async fn what_follows_done_is_no_part_of_the_reply() {
    let error = event(json!({"error": {"message": "closed"}}));
    let body = [text("a"), finish("stop"), DONE.into(), text("b"), error];
    assert_eq!(outcome(Answer::new(200, body.concat())).await.reply().message.text, "a");
}

#[tokio::test]
async fn the_wrapping_of_reasoning_details_does_not_count_against_the_reply() {
    let detail = json!({"type": "reasoning.text", "text": "a", "format": "x".repeat(1000)});
    let events = vec![delta(json!({"reasoning_details": [detail]})); 10_000];
    let outcome = outcome(stream(&events)).await;
    assert_eq!(outcome.reply().message.reasoning_details[0]["text"], "a".repeat(10_000));
}
