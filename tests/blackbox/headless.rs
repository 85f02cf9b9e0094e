//! The public contract of `deepreef run`: streams, events and exit statuses.

use rustix::process::Signal;

use crate::support::*;

#[test]
fn the_answer_goes_to_stdout_and_progress_to_stderr() {
    let lab = Lab::new();
    let remark = Reply::Message(
        "Writing it now.".into(),
        vec![("write_file".into(), json!({ "path": "f", "content": "x" }).to_string())],
    );
    let run = lab.auto_with(&["Do it."], [remark, say("It is written.")]).ok();
    assert_eq!(run.stdout, "It is written.\n");
    for progress in
        ["Writing it now.", "write_file f", "unchecked", "added      f", "(200 cached), 20 out"]
    {
        assert_has(&run.stderr, progress);
    }
}

#[test]
fn on_a_terminal_text_shows_as_it_arrives_and_ctrl_c_cancels() {
    let lab = Lab::new();
    let mut terminal = Terminal::open(
        &lab,
        &["run", "--trust", "Do it."],
        [Reply::Hang(vec![json!({ "content": "So far, so good. " })])],
    );
    terminal.wait_for("So far, so good.");
    terminal.press("\x03");
    terminal.finish(&lab).exits(130);
    assert_lacks(
        &lab.deepreef(&["--trust", "--continue", "Again."]).ok().requests[0].raw,
        "So far",
    );
}

#[test]
fn json_events_are_numbered_and_end_with_the_result() {
    let lab = Lab::new();
    let run = lab.auto_with(&["--json", "Do it."], [write("f", "x"), say("Done.")]).ok();
    assert!(
        (1..)
            .zip(run.events())
            .all(|(seq, event)| event["seq"] == seq && event["type"].is_string())
    );
    let ending = run.ending();
    assert_eq!((&ending["status"], &ending["outcome"]), (&json!("completed"), &json!("unchecked")));
    assert_eq!(ending["receipt"]["files"], json!([{ "path": "f", "change": "added" }]));
    assert_eq!(run.events_of("effect")[0]["effect"]["plugin"], "files");
    assert_eq!(run.stderr, "");
}

#[test]
fn piped_input_is_the_task_or_is_added_to_it() {
    let lab = Lab::new();
    assert_eq!(
        lab.piped(&["--trust"], b"\xEF\xBB\xBFone\r\ntwo\r\n").ok().requests[0].last(),
        "one\ntwo"
    );
    assert_eq!(
        lab.piped(&["run", "--trust", "Review:"], b"a diff").ok().requests[0].last(),
        "Review:\n\na diff"
    );
    assert_has(&lab.piped(&["run"], &vec![b'x'; 9 << 20]).exits(2).stderr, "8 MiB");
}

#[test]
fn the_folder_and_the_model_can_be_named() {
    let lab = Lab::new();
    lab.file("sub/f", "inner").server.script("other/7b", [read("f")]);
    let run = lab.auto_flags(&["-C", "sub", "--model", "lab/other/7b", "Do it."]).ok();
    assert_eq!(run.of("other/7b")[1].results(), ["inner"]);
}

#[test]
fn usage_errors_exit_2_name_the_cause_and_send_nothing() {
    let lab = Lab::new();
    for (arguments, cause) in [
        (&["run"][..], "give a task"),
        (&["run", "--mode", "auto", "x"], "--trust"),
        (&["run", "--mode", "read-only", "x"], "--trust"),
        (&["run", "--mode", "wild", "x"], "read-only"),
        (&["--mode", "locked", "run", "x"], "after `run`"),
        (&["run", "--model", "bare", "x"], "PROVIDER/MODEL"),
        (&["run", "--model", "nobody/m", "x"], "providers.nobody.base_url"),
        (&["run", "-C", "missing", "x"], "cannot work in missing"),
        (&["run", "--continue"], "no session"),
        (&["run", "--resume", "../x"], "no session has the id"),
        (&["run", "--workflow", "loop", "x"], "--supervisor"),
    ] {
        assert_has(&lab.deepreef(arguments).exits(2).stderr, cause);
    }
    assert_eq!(lab.server.visits(), 0);
}

#[test]
fn the_step_limit_exits_4() {
    let run = Lab::new()
        .auto_with(
            &["--json", "--max-steps", "2", "Do it."],
            (0..5).map(|n| write("f", &n.to_string())),
        )
        .exits(4);
    assert_eq!((run.requests.len(), &run.ending()["status"]), (2, &json!("step_limit")));
}

#[test]
fn a_signal_cancels_with_130_and_a_last_event() {
    for kind in [Signal::INT, Signal::TERM, Signal::HUP] {
        let lab = Lab::new();
        lab.server.script("worker", [Reply::Hang(Vec::new())]);
        let agent = lab.command(&["run", "--trust", "--json", "Do it."]).spawn().unwrap();
        eventually("the request", || !lab.server.requests().is_empty());
        signal(&agent, kind);
        assert_eq!(lab.finish(agent).exits(130).ending()["status"], "cancelled");
    }
}

#[test]
fn escape_sequences_are_shown_as_text() {
    let lab = Lab::new();
    let script = || [write("a\x1b[2Jb", "x"), say("\x1b]0;title\x07 \u{9b}31m")];
    for flags in [&["Do it."][..], &["--json", "Do it."]] {
        let run = lab.auto_with(flags, script()).ok();
        assert!(!(run.stdout.clone() + &run.stderr).contains(['\x1b', '\x07', '\u{9b}']));
        assert_has(&run.stdout, r"\u001b]0;title");
    }
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let lab = Lab::new();
    let mut agent = lab.command(&["run", "--trust", "--json", "Do it."]).spawn().unwrap();
    drop(agent.stdout.take());
    assert_eq!(lab.finish(agent).ok().stderr, "");
}

#[test]
fn logs_and_traces_hold_spans_and_requests_but_no_key() {
    let lab = Lab::new();
    let trace = lab.root.join("trace.jsonl");
    let prompt = format!("My key is {KEY}.");
    lab.server.script("worker", [shell("true")]);
    let arguments = [&AUTO[..], &["--trace", trace.to_str().unwrap(), &prompt]].concat();
    let run = lab.run(lab.command(&arguments).env("DEEPREEF_LOG", "deepreef=trace")).ok();
    assert_has(&run.stderr, "time.busy");
    assert_lacks(&run.stderr, KEY);
    assert_lacks(&std::fs::read_to_string(&trace).unwrap(), "My key is");

    lab.deepreef(&[&arguments[..], &["--trace-requests"]].concat()).ok();
    let lines = std::fs::read_to_string(&trace).unwrap();
    let spans: Vec<_> = lines
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["span"]["name"].clone())
        .collect();
    assert!(spans.contains(&json!("request")) && spans.contains(&json!("tool")));
    assert_has(&lines, "My key is [redacted].");
}

#[test]
fn a_prompt_without_quotes_is_told_to_have_them() {
    let lab = Lab::new();
    let said = |line: &str| lab.deepreef(&Vec::from_iter(line.split(' '))).exits(2).stderr;
    for line in ["fix the typo", "mend it", "run --trust fix the typo"] {
        assert_has(&said(line), "in quotes");
    }
    for line in ["run --trsut fix", "session lsit", "undo it"] {
        assert_lacks(&said(line), "in quotes");
    }
}
