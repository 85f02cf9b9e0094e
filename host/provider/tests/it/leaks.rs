//! Calls and reasoning that arrive as text.

use deepreef_protocol::{Finish, Message};
use deepreef_provider::Client;
use serde_json::json;

use crate::server::{Answer, Server};
use crate::support::*;

const JSON: &str = r#"{"name":"read","arguments":{"path":"a.rs"}}"#;
const HERMES: &str = r#"<tool_call>{"name":"read","arguments":{"path":"a.rs"}}</tool_call>"#;

/// Each calls `read` with the path `a.rs`.
fn formats() -> Vec<String> {
    let invoke = "<｜DSML｜invoke name=\"read\">\n<｜DSML｜parameter name=\"path\" string=\"true\">a.rs</｜DSML｜parameter>\n</｜DSML｜invoke>";
    let dsml = format!("<｜DSML｜tool_calls>\n{invoke}\n</｜DSML｜tool_calls>");
    let qwen = "<function=read>\n<parameter=path>\na.rs\n</parameter>\n</function>\n</tool_call>";
    let m3 = "<tool_call>\n<invoke name=\"read\"><path>a.rs</path></invoke>\n</tool_call>";
    vec![
        format!("<tool_call>\n{JSON}\n</tool_call>"),
        format!("<tool_call>\n{qwen}"),
        qwen.into(),
        "<tool_call>read<arg_key>path</arg_key><arg_value>a.rs</arg_value></tool_call>".into(),
        "<tool_call>read\n<arg_key>path</arg_key>\n<arg_value>a.rs</arg_value>\n</tool_call>".into(),
        dsml.replace("tool_calls", "calls").replace("DSML｜", "DSML｜ "),
        dsml.replace("tool_calls", "function_calls"),
        dsml.replace('｜', "|"),
        dsml.replace('｜', "｜｜"),
        dsml,
        invoke.into(),
        format!("<｜DSML｜tool_calls>\n{invoke}"),
        format!("<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read<｜tool▁sep｜>{A_RS}<｜tool▁call▁end｜><｜tool▁calls▁end｜>"),
        format!("<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>read\n```json\n{A_RS}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>"),
        format!("<|tool_calls_section_begin|><|tool_call_begin|>functions.read:0<|tool_call_argument_begin|>{A_RS}<|tool_call_end|><|tool_calls_section_end|>"),
        format!("[TOOL_CALLS] [{JSON}]"),
        format!("<|tool_call|>[{JSON}]"),
        format!("[TOOL_CALLS]read[ARGS]{A_RS}"),
        format!("<|python_tag|>{}", JSON.replace("arguments", "parameters")),
        format!("<function=read>{A_RS}</function>"),
        format!("<|start|>assistant<|channel|>commentary to=functions.read <|constrain|>json<|message|>{A_RS}<|call|>"),
        format!("<|start|>assistant to=functions.read<|channel|>analysis<|message|>{A_RS}<|call|>"),
        "<|tool_call>call:read{path:<|\"|>a.rs<|\"|>}<tool_call|>".into(),
        "<start_function_call>call:read{path:<escape>a.rs<escape>}<end_function_call>".into(),
        "<minimax:tool_call>\n<invoke name=\"read\">\n<parameter name=\"path\">a.rs</parameter>\n</invoke>\n</minimax:tool_call>".into(),
        m3.replace('<', "]<]minimax[>[<"),
        format!("[TOOL_REQUEST]{JSON}[END_TOOL_REQUEST]"),
        "<|tool_call_start|>[read(path=\"a.rs\")]<|tool_call_end|>".into(),
    ]
}

/// Streams `content` whole, a character at a time, and cut at seeded places; all must agree.
async fn scan(content: &str) -> Outcome {
    let chars: Vec<char> = content.chars().collect();
    let cut = |longest: usize| {
        let mut rng = fastrand::Rng::with_seed(longest as u64);
        let pieces = chars.chunk_by(|_, _| rng.usize(..longest) > 0);
        stream(&pieces.map(|piece| text(&String::from_iter(piece))).collect::<Vec<_>>())
    };
    let answers = [vec![stream(&[text(content)])], (1..=8).map(cut).collect()].concat();
    let client = Client::connect(custom(&Server::scripted(answers))).await.unwrap();
    let whole = ask(&client, &[]).await;
    for _ in 1..=8 {
        let split = ask(&client, &[]).await;
        assert_eq!(split.calls(), whole.calls(), "{content}");
        assert_eq!(split.shown(), whole.shown(), "{content}");
        assert_eq!(split.reply().finish, whole.reply().finish, "{content}");
        assert_eq!(split.reply().message.reasoning, whole.reply().message.reasoning, "{content}");
    }
    whole
}

#[tokio::test]
async fn every_format_is_recovered_however_it_is_split() {
    for markup in formats() {
        for (before, times) in [("", 1), ("I will look.", 1), ("I will look.\n\n", 2)] {
            let outcome = scan(&(before.to_owned() + &format!("{markup}\n").repeat(times))).await;
            assert_eq!(outcome.calls(), [("read", A_RS)].repeat(times), "{markup}");
            assert_eq!(outcome.shown(), before.trim(), "{markup}");
            assert_eq!(outcome.reply().message.text, before.trim(), "{markup}");
        }
    }
}

#[tokio::test]
async fn text_after_a_call_is_kept() {
    let outcome = scan(&format!("I will look.{HERMES} One moment.")).await;
    assert_eq!(outcome.calls(), [("read", A_RS)]);
    assert_eq!(outcome.shown(), "I will look. One moment.");
}

#[tokio::test]
async fn plain_json_is_a_call_as_the_whole_reply() {
    let llama = JSON.replace("arguments", "parameters");
    for reply in
        [JSON.into(), llama, format!("```json\n{JSON}\n```"), format!("<think>hm</think>\n{JSON}")]
    {
        let outcome = scan(&reply).await;
        assert_eq!((outcome.calls(), &*outcome.shown()), (vec![("read", A_RS)], ""), "{reply}");
    }
}

#[tokio::test]
async fn a_call_that_opens_the_reply_runs_whatever_prose_follows() {
    let plain = [JSON.into(), format!("[{JSON}]"), format!("```json\n{JSON}\n```")];
    for opener in ["", "<tool_call>", "<|tool_call|>"] {
        for call in &plain {
            for prose in ["\n\nThis will show the file.", " reads it, for example."] {
                let reply = format!("{opener}{call}{prose}");
                let outcome = scan(&reply).await;
                assert_eq!(outcome.calls(), [("read", A_RS)], "{reply}");
                assert_eq!(outcome.shown().trim(), prose.trim(), "{reply}");
            }
        }
    }
}

#[tokio::test]
async fn quoted_examples_and_lookalikes_are_left_alone() {
    let mut replies = vec![
        format!("Send this:\n```json\n{JSON}\n```"),
        format!("The shape is\n{JSON}\nand nothing else."),
        format!("{}\nIt names no tool.", JSON.replace("read", "launch")),
        format!("{JSON}, \"limit\": 3}}"),
        format!("Models write `{HERMES}`"),
        format!("Qwen writes {HERMES} to read a file."),
        format!("A call looks like this:\n\n{HERMES}"),
        format!("> {HERMES}"),
        format!("````\n```\n{HERMES}\n```\n````"),
        "The <tool_call> tag opens a call, and <function=NAME> names it.".into(),
        "It ends with the </think> tag, after <think>.".into(),
        "It handles <think>...</think> blocks.".into(),
        "It strips the closing tag (</think>) from replies.".into(),
        "第一部分。它会去掉</think>标签。".into(),
        r#"{"name":"deepreef","version":1}"#.into(),
        "[a link](x), a[0] < b and <too".into(),
        "For example: <function=read>{\"path\":".into(),
    ];
    replies.extend(formats().iter().map(|markup| format!("~~~\n{markup}\n~~~")));
    for reply in replies {
        let outcome = scan(&reply).await;
        assert_eq!((outcome.calls(), outcome.shown()), (vec![], reply));
        assert_eq!(outcome.reply().finish, Finish::Complete);
    }
}

#[tokio::test]
async fn markup_that_is_cut_short_is_neither_run_nor_shown() {
    for markup in formats().into_iter().chain([JSON.into()]) {
        let outcome = scan(&markup[..markup.find(".rs").unwrap()]).await;
        assert_eq!((outcome.calls(), &*outcome.shown()), (vec![], ""), "{markup}");
        assert_eq!(outcome.reply().finish, Finish::StrayCall, "{markup}");
    }
}

#[tokio::test]
async fn a_value_that_lacks_its_closing_tag_does_not_take_in_the_next_call() {
    for closer in ["</parameter>", "</arg_value>", "</｜DSML｜parameter>"] {
        for markup in formats().iter().filter(|markup| markup.contains(closer)) {
            let outcome = scan(&format!("{}\n{markup}", markup.replace(closer, ""))).await;
            assert_eq!(
                (outcome.calls(), outcome.reply().finish),
                (vec![], Finish::StrayCall),
                "{markup}"
            );
        }
    }
}

#[tokio::test]
async fn a_bad_call_beside_a_good_one_is_reported() {
    let outcome = scan(&format!("{}\n{HERMES}", HERMES.replace("read", "launch"))).await;
    assert_eq!(
        (outcome.calls(), outcome.reply().finish),
        (vec![("read", A_RS)], Finish::StrayCall)
    );
}

#[tokio::test]
async fn a_call_after_a_quotation_that_has_ended_is_run() {
    for before in
        ["```sh\nls\n```  \n", "```ls``` shows it.\n", "1. ```sh\n   ls\n   ```\n", "我来读文件。"]
    {
        assert_eq!(
            scan(&format!("{before}{HERMES}完成。")).await.calls(),
            [("read", A_RS)],
            "{before}"
        );
    }
}

#[tokio::test]
async fn a_native_call_that_is_sent_again_runs_once() {
    let call = fragment(0, "c", "read", A_RS);
    assert_eq!(outcome(stream(&[call.clone(), call])).await.calls(), [("read", A_RS)]);
}

#[tokio::test]
async fn values_keep_their_text_and_take_the_schemas_types() {
    let cases = [
        (
            "<function=read><parameter=path>\n 12\n\n</parameter><parameter=limit>3</parameter><parameter=argv>[\"a\"]</parameter></function>",
            json!({"path": " 12\n", "limit": 3, "argv": ["a"]}),
        ),
        (
            "<function=read><parameter=path>a </parameter> & <b></parameter></function>",
            json!({"path": "a </parameter> & <b>"}),
        ),
        (
            "<|DSML|invoke name=\"read\"><|DSML|parameter name=\"x\" string=\"false\">[1]</|DSML|parameter></|DSML|invoke>",
            json!({"x": [1]}),
        ),
        (
            r#"<|tool_call_start|>[read(path='it\'s\n\d', x=True)]"#,
            json!({"path": "it's\n\\d", "x": true}),
        ),
        (
            r#"<tool_call>{"name":"read","arguments":{"path":"</tool_call>\ud83d\ude00",},}"#,
            json!({"path": "</tool_call>😀"}),
        ),
    ];
    for (markup, arguments) in cases {
        assert_eq!(scan(markup).await.calls(), [("read", &*arguments.to_string())]);
    }
}

#[tokio::test]
async fn only_an_installed_tool_is_called_and_a_native_call_wins() {
    assert_eq!(scan(&HERMES.replace("read", "rare")).await.calls(), [("rare", A_RS)]);
    let unknown = scan(&HERMES.replace("read", "launch")).await;
    assert_eq!((unknown.reply().finish, &*unknown.shown()), (Finish::StrayCall, ""));
    let both = outcome(stream(&[text(HERMES), fragment(0, "c", "read", "{}")])).await;
    assert_eq!((both.calls(), &*both.shown()), (vec![("read", "{}")], ""));
    let cut = outcome(Answer::new(200, text(&HERMES[..40]) + &finish("length"))).await;
    assert_eq!((cut.calls(), cut.reply().finish), (vec![], Finish::Length));
}

#[tokio::test]
async fn with_no_tools_offered_any_call_is_stray() {
    for event in [text(HERMES), text(JSON), fragment(0, "c", "read", A_RS)] {
        let client = Client::connect(custom(&Server::scripted([stream(&[event])]))).await.unwrap();
        let outcome = ask_with(&client, &[], &[Message::user("Sum up.")]).await;
        assert_eq!((outcome.calls(), &*outcome.shown()), (vec![], ""));
        assert_eq!(outcome.reply().finish, Finish::StrayCall);
    }
}

#[tokio::test]
async fn tagged_thoughts_become_reasoning() {
    for reply in [
        "<think>\nHm.\n</think>\n\nYes.",
        "Hm.\n</think>Yes.",
        "[THINK]Hm.[/THINK]Yes.",
        "<|channel>thought\nHm.<channel|>Yes.",
        "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Yes.<|return|>",
    ] {
        let outcome = scan(reply).await;
        let message = &outcome.reply().message;
        assert_eq!((&*message.reasoning, &*message.text), ("Hm.", "Yes."), "{reply}");
        assert!(!outcome.shown().contains(['<', '[']));
    }
}

#[tokio::test]
async fn a_call_in_reasoning_counts_only_when_nothing_else_came() {
    let thought = delta(json!({"reasoning_content": format!("Hm.\n{HERMES}")}));
    let alone = outcome(stream(std::slice::from_ref(&thought))).await;
    assert_eq!((alone.calls(), &*alone.reply().message.reasoning), (vec![("read", A_RS)], "Hm.\n"));
    assert_eq!(outcome(stream(&[thought, text("No need.")])).await.calls(), []);
    assert_eq!(scan(&format!("<think>{HERMES}</think>")).await.calls(), [("read", A_RS)]);
}
