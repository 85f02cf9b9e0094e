//! The handshake, bad input, and leaving.

use std::io::Write;
use std::process::Stdio;

use super::*;

#[test]
fn it_claims_only_what_it_does_and_answers_a_newer_editor_with_its_own_version() {
    let lab = Lab::new();
    let request = json!({ "jsonrpc": "2.0", "id": "a", "method": "initialize", "params": { "protocolVersion": 99 } });
    let run = lab.piped(&["acp"], format!("\u{feff}{request}\r\n\r\n").as_bytes()).ok();
    let [response] = &run.events()[..] else { panic!("{}", run.stdout) };
    let (result, can) = (&response["result"], &response["result"]["agentCapabilities"]);
    assert_eq!((&response["id"], &result["protocolVersion"]), (&json!("a"), &json!(1)));
    assert_eq!(
        can["promptCapabilities"],
        json!({ "image": true, "audio": false, "embeddedContext": true })
    );
    assert_eq!(can["mcpCapabilities"], json!({ "http": true, "sse": false }));
    assert_eq!(can["sessionCapabilities"], json!({ "list": {}, "resume": {}, "close": {} }));
    assert_eq!((&can["loadSession"], &result["authMethods"]), (&json!(true), &json!([])));
    assert_eq!(run.stderr, "");
}

#[test]
fn a_bad_message_gets_an_error_and_the_next_is_served() {
    let lab = Lab::new();
    let mut editor = Editor::open(&lab, &[], []);
    let head = br#"{"jsonrpc":"2.0","id":77,"method":"session/prompt","params":{"x":""#;
    let huge = [head, &vec![b'x'; 70 << 20][..], b"\"}}"].concat();
    let lines: [(&[u8], Value, i32); 7] = [
        (b"{not json", Value::Null, -32700),
        (b"[]", Value::Null, -32600),
        (b"7", Value::Null, -32600),
        (&[b'['; 100_000], Value::Null, -32700),
        (&[head, &b"\xff\"}}"[..]].concat(), json!(77), -32700),
        (&[head, &b"\"}}"[..]].concat(), json!(77), -32602),
        (&huge, json!(77), -32600),
    ];
    for (line, id, code) in lines {
        editor.heard.clear();
        editor.write([line, b"\n"].concat());
        let response = editor.until(|message| message.get("error").is_some());
        assert_eq!((&response["id"], &response["error"]["code"]), (&id, &json!(code)));
    }
    assert_has(complaint(&editor.response(77)), "limit of 32 MiB");

    for method in ["session/dance", "_private", "logout"] {
        assert_eq!(editor.call(method, json!({}))["error"]["code"], -32601, "{method}");
    }
    editor.notify("session/dance", json!({ "sessionId": editor.session }));
    editor.notify("session/cancel", json!({ "sessionId": "none" }));
    editor.respond(&json!({ "id": 5 }), picked("always"));
    let response = editor.call("session/prompt", json!({ "sessionId": "none", "prompt": [] }));
    assert_eq!(response["error"]["code"], -32002);
    assert_has(&editor.turn("Hello"), "Done.");
    assert!(editor.heard.iter().all(|message| message.get("error").is_none()));
}

#[test]
fn closing_the_input_cancels_the_run_and_ends_what_it_started() {
    let lab = Lab::new();
    let sleep = format!("sleep 8{}.{}", lab.server.port, std::process::id());
    let mut editor = Editor::open(&lab, &IN_AUTO, [shell(&sleep)]);
    editor.begin("Wait.");
    eventually("the command", || is_running(&sleep));
    let run = editor.quit(&lab);
    assert_eq!(stop(run.events().last().unwrap()), "cancelled");
    eventually("the command to end", || !is_running(&sleep));
    lab.deepreef(&["run", "--trust", "--continue"]).ok();
}

#[test]
fn closing_the_input_during_a_question_is_no_yes() {
    let lab = Lab::new();
    let mut editor = Editor::open(&lab, &["--trust"], [write("a.txt", "a")]);
    editor.begin("Write.");
    editor.until_asked();
    editor.quit(&lab);
    assert!(!lab.has("a.txt"));
}

#[test]
fn it_exits_when_nobody_reads_its_output() {
    let lab = Lab::new();
    let mut child = lab.command(&["acp"]).stdin(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    child.stdin.as_mut().unwrap().write_all(b"nonsense\n").unwrap();
    eventually("the exit", || child.try_wait().unwrap().is_some());
    assert_eq!(lab.finish(child).ok().stderr, "");
}

#[test]
fn flags_work_on_either_side_of_acp_and_those_of_one_task_are_refused() {
    let lab = Lab::new();
    let flags = ["--trust", "--mode", "read-only", "--model", "lab/other"];
    for arguments in [[&["acp"], &flags[..]].concat(), [&flags[..], &["acp"]].concat()] {
        let mut editor = Editor::spawn(&mut lab.command(&arguments));
        editor.initialize(json!({}));
        assert_eq!(editor.new_session(&lab.work, json!([]))["modes"]["currentModeId"], "read-only");
        editor.turn("Hello");
        assert_eq!(editor.quit(&lab).of("other").len(), 1);
    }
    let mut editor = Editor::start(&lab, &["--mode", "auto"]);
    assert_eq!(editor.ok("session/list", json!({}))["sessions"].as_array().unwrap().len(), 2);
    assert_has(
        complaint(&editor.call("session/new", json!({ "cwd": lab.work, "mcpServers": [] }))),
        "--trust",
    );
    for arguments in [&["acp", "--json"][..], &["--continue", "acp"], &["acp", "Hello"]] {
        assert_eq!(lab.deepreef(arguments).exits(2).stdout, "");
    }
}
