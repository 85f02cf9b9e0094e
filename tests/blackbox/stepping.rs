//! The agent loop: steps, repairs, broken streams and progress-aware stopping.

use crate::support::*;

const NAMED_CALL: &str = r#"{"path":"a"#;

fn stalls(lab: &Lab, reply: impl Fn(usize) -> Reply + Send + 'static) -> Run {
    let mut step = 0;
    lab.server.respond("worker", move |request| {
        step += 1;
        if request.tools().is_empty() { say("I went in circles.") } else { reply(step) }
    });
    let run = lab.auto_flags(&["--json", "Do it."]).exits(3);
    assert_eq!(run.ending()["status"], "stalled");
    assert_eq!(run.ending()["answer"], "I went in circles.");
    run
}

#[test]
fn the_first_request_is_small_and_offers_six_tools_and_the_dispatcher() {
    let run = Lab::new().auto_with(&["Hello."], []).ok();
    let request = &run.requests[0];
    assert_eq!(
        request.tools(),
        [
            "read_file",
            "write_file",
            "edit_file",
            "list_directory",
            "search_files",
            "run_command",
            "use_tool"
        ]
    );
    assert_has(&request.text(), "apply_patch");
    assert!(request.raw.len() < 3400, "{} bytes", request.raw.len());
}

#[test]
fn other_tools_are_reached_by_the_dispatcher_directly_or_by_a_pin() {
    let lab = Lab::new();
    let results = lab.auto([
        call("use_tool", json!({ "name": "apply_patch" })),
        call("use_tool", json!({ "name": "apply_patch", "arguments": { "wrong": 1 } })),
        call("todo", json!({ "items": [{ "text": "a" }] })),
        call("use_tool", json!({ "name": "apply_pach" })),
    ]);
    assert!(
        results[..2].iter().all(|result| result.contains(r#""required":["patch"]"#)),
        "{results:?}"
    );
    assert_eq!(results[2], "0 of 1 done.");
    assert_has(&results[3], "Did you mean apply_patch?");

    lab.config("tools.pin = ['apply_patch']");
    assert!(lab.auto_with(&["Hello."], []).ok().requests[0].tools().contains(&"apply_patch"));
}

#[test]
fn calls_run_in_order_around_a_write_and_at_most_eight_run() {
    let lab = Lab::new();
    lab.file("f", "one");
    let first = together([read("f"), edit("f", "one", "two"), read("f"), shell("cat f")]);
    let results = lab.auto([first, together((0..10).map(|file| write(&format!("n{file}"), "x")))]);
    assert_eq!([&results[0], &results[2], &results[3]], ["one", "two", "two\n[exit status 0]"]);
    assert!(lab.has("n7") && !lab.has("n8"));
    assert_has(&results[13], "only the first 8");
}

#[test]
fn the_same_call_over_and_over_is_a_stall() {
    let lab = Lab::new();
    lab.file("f", "text");
    assert_eq!(stalls(&lab, |_| read("f")).requests.len(), 5);
}

#[test]
fn timings_in_the_output_and_edits_back_and_forth_are_not_progress() {
    let lab = Lab::new();
    assert_eq!(
        stalls(&lab, |_| shell("echo failed in $RANDOM.$RANDOM's'; exit 1")).requests.len(),
        5
    );
    lab.file("f", "a");
    assert!(
        stalls(&lab, |step| if step % 2 == 1 { edit("f", "a", "b") } else { edit("f", "b", "a") })
            .requests
            .len()
            < 10
    );
}

#[test]
fn a_command_that_fails_a_little_differently_each_time_is_a_stall() {
    assert!(
        stalls(&Lab::new(), |_| shell("echo $RANDOM$RANDOM | tee report; exit 1")).requests.len()
            < 10
    );
}

#[test]
fn six_control_failures_in_a_row_are_a_stall() {
    assert_eq!(
        stalls(&Lab::new(), |step| call(&format!("tool_{step}"), json!({}))).requests.len(),
        7
    );
}

#[test]
fn a_command_that_keeps_failing_while_the_files_change_is_progress() {
    let steps = (0..10).flat_map(|version| [write("f", &version.to_string()), shell("exit 1")]);
    assert_eq!(Lab::new().auto(steps).len(), 20);
}

#[test]
fn a_closing_summary_that_leaks_a_call_is_not_shown() {
    let lab = Lab::new();
    lab.file("f", "text");
    let leak =
        say("<tool_call>\n{\"name\":\"read_file\",\"arguments\":{\"path\":\"f\"}}\n</tool_call>");
    let run =
        lab.auto_with(&["Do it."], [read("f"), read("f"), read("f"), read("f"), leak]).exits(3);
    assert_has(&run.stdout, "nothing new");
    assert_lacks(&(run.stdout + &run.stderr), "tool_call");
}

#[test]
fn a_call_cut_off_in_its_arguments_is_not_run_and_the_run_goes_on() {
    let lab = Lab::new();
    let function = json!({ "name": "write_file", "arguments": NAMED_CALL });
    let cut = Reply::Cut(vec![
        json!({ "content": "Half a thou" }),
        json!({ "tool_calls": [{ "index": 0, "id": "c", "function": function }] }),
    ]);
    let run = lab.auto_with(&["--json", "Do it."], [cut, say("Recovered.")]).ok();
    assert!(!lab.has("a"));
    assert_has(&run.stdout, "Half a thou");
    assert_has(run.requests[1].last(), "cut off");
    assert_lacks(&run.requests[1].raw, "Half a thou");
}

#[test]
fn a_stream_that_keeps_breaking_fails_the_run() {
    let cut = Reply::Cut(vec![json!({ "content": "Half" })]);
    assert_eq!(Lab::new().auto_with(&["Do it."], vec![cut; 9]).exits(1).requests.len(), 3);
}

#[test]
fn arguments_are_repaired_where_certain_and_never_completed() {
    let lab = Lab::new();
    let results = lab.auto([
        raw_call("write_file", r#"{"file_path":"a","contents":"1\n2\n",}"#),
        raw_call("read_file", r#""{\"path\":\"a\",\"offset\":\"2\"}""#),
        raw_call("write_file", r#"{"path":"a","content":"more","append":true}"#),
        raw_call("write_file", r#"{"path":"b","content":"half"#),
    ]);
    assert_has(&results[1], "2");
    assert!(results[2].contains("`append`") && results[2].contains("JSON Schema"));
    assert!(lab.text("a") == "1\n2\n" && !lab.has("b"));
}

#[test]
fn a_call_leaked_as_text_runs_unseen_and_a_quoted_one_does_not() {
    let lab = Lab::new();
    let markup = |path: &str| {
        format!(
            "<tool_call>\n{}\n</tool_call>",
            json!({ "name": "write_file", "arguments": { "path": path, "content": "x" } })
        )
    };
    let quoted = format!("A call looks like this:\n```\n{}\n```\nThat is all.", markup("quoted"));
    let run = lab.auto_with(&["Do it."], [say(&markup("leaked")), say(&quoted)]).ok();
    assert!(lab.has("leaked") && !lab.has("quoted"));
    assert_eq!(run.stdout.trim_end(), quoted);
    assert_lacks(&run.stderr, "tool_call");
}

#[test]
fn an_empty_reply_is_nudged_once() {
    let lab = Lab::new();
    assert_has(
        lab.auto_with(&["Do it."], [say(""), say("Here.")]).ok().requests[1].last(),
        "empty",
    );
    assert_eq!(lab.auto_with(&["Do it."], [say(""), say(" ")]).exits(3).requests.len(), 2);
    lab.config("agents.worker.harness = 'loose'");
    assert_eq!(lab.auto_with(&["Do it."], [say("")]).exits(3).requests.len(), 1);
}

#[test]
fn text_that_repeats_without_end_is_dropped() {
    let endless = Reply::Hang(vec![json!({ "content": "Let me think about this again. " }); 3000]);
    let run = Lab::new().auto_with(&["Do it."], [endless, say("Answer.")]).ok();
    assert_has(run.requests[1].last(), "repeating");
    assert_eq!(run.stdout, "Answer.\n");
}

#[test]
fn the_strict_harness_allows_one_call_a_step_and_no_edit_before_a_read() {
    for config in ["agents.worker.harness = 'strict'", "models.'lab/worker'.harness = 'strict'"] {
        let lab = Lab::new();
        lab.config(config).file("f", "one");
        let results = lab.auto([
            edit("f", "one", "two"),
            together([read("f"), write("g", "x")]),
            edit("f", "one", "three"),
        ]);
        assert_has(&results[0], "Read f before");
        assert!(lab.text("f") == "three" && !lab.has("g"));
    }
}

#[test]
fn a_stall_on_flawed_replies_names_the_flaw() {
    let endless = || Reply::Hang(vec![json!({ "content": "Again and again. ".repeat(1000) })]);
    let run = Lab::new().auto_with(&["Do it."], [endless(), endless(), endless()]).exits(3);
    assert_has(&run.stderr, "stalled: three replies in a row went on without end");
    assert_eq!(run.requests.len(), 3, "no summary is asked for");

    let lab = Lab::new();
    let mixed = [read("f"), read("f"), read("f"), endless()];
    assert_has(&lab.file("f", "").auto_with(&["Do it."], mixed).exits(3).stderr, "nothing new");
}
