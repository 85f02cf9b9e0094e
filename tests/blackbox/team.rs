//! Subagents, mail, questions and chained calls.

use std::sync::{Arc, Barrier};

use rustix::process::Signal;

use crate::support::*;

fn task(tool: &str, task: &str) -> Reply {
    call(tool, json!({ "task": task }))
}

#[test]
fn read_only_subagents_run_side_by_side_in_fresh_contexts() {
    let lab = Lab::new();
    let both = Arc::new(Barrier::new(2));
    lab.server.respond("worker", move |request| match request.last() {
        "The secret plan." => together([
            task("explore", "Look left."),
            call("explore", json!({ "task": "Look right.", "profile": "plan" })),
        ]),
        look if look.starts_with("Look") => {
            let both = Arc::clone(&both);
            after(move || _ = both.wait(), say(&look.replace("Look", "Saw")))
        }
        _ => say("Done."),
    });
    let run = lab.auto_flags(&["The secret plan."]).ok();
    assert!(run.results()[0].ends_with("Saw left.") && run.results()[1].ends_with("Saw right."));
    assert!(
        run.requests[1..3].iter().all(|request| !request.raw.contains("secret plan")
            && !request.tools().contains(&"write_file"))
    );
}

#[test]
fn a_subagent_has_no_more_rights_than_its_profile_and_its_parent_and_starts_no_others() {
    let lab = Lab::new();
    let chained = call(
        "run_steps",
        json!({ "steps": [{ "name": "write_file", "arguments": { "path": "a", "content": "x" } }] }),
    );
    let attempts = together([
        write("a", "x"),
        shell("touch a"),
        chained,
        task("explore", "Deeper."),
        call("ask_user", json!({ "question": "?" })),
    ]);
    let run = lab.auto_with(&["Do it."], [task("explore", "Look."), attempts]).ok();
    assert!(run.requests[2].results().iter().all(|result| result.contains("may not")));

    let run = lab
        .play(
            &["run", "--trust", "Do it."],
            [task("delegate", "Write."), together([write("a", "x"), task("delegate", "Deeper.")])],
        )
        .ok();
    assert!(
        run.requests[2].results()[0].contains("nobody to ask")
            && run.requests[2].results()[1].contains("may not")
    );
    assert!(!lab.has("a"));
}

#[test]
fn a_subagent_is_cancelled_with_its_parent() {
    let lab = Lab::new();
    lab.server.script("worker", [task("delegate", "Wait."), shell("touch started; sleep 90")]);
    let agent = lab.command(&[&AUTO[..], &["--json", "Do it."]].concat()).spawn().unwrap();
    eventually("the subagent's command", || lab.has("started"));
    signal(&agent, Signal::INT);
    let run = lab.finish(agent).exits(130);
    assert_eq!(run.events_of("tool_finished").len(), 2);
    assert_eq!(run.ending()["receipt"]["files"][0]["path"], "started");
}

#[test]
fn in_the_subagent_way_the_supervisor_talks_and_workers_work_and_remember() {
    let lab = Lab::new();
    let mut step = 0;
    lab.server.respond("boss", move |request| {
        step += 1;
        let name = || request.results()[1].split(['\n', ' ', ':']).nth(2).unwrap().to_owned();
        match step {
            1 => together([write("own", "x"), task("delegate", "Write a.")]),
            2 => together([
                call("send_message", json!({ "to": name(), "text": "Be brief." })),
                call("followup_task", json!({ "agent": name(), "task": "Now b." })),
            ]),
            _ => say("Both are written."),
        }
    });
    let worker = [
        write("a", "x"),
        say("Wrote a."),
        call("read_mailbox", json!({})),
        write("b", "x"),
        say("Wrote b."),
    ];
    let run = lab
        .auto_with(
            &["--supervisor", "lab/boss", "--workflow", "subagent", "Write a and b."],
            worker,
        )
        .ok();

    assert!(lab.has("a") && lab.has("b") && !lab.has("own"));
    assert!(run.of("worker")[2].extends(run.of("worker")[1]));
    assert_has(&run.of("worker")[2].text(), "Be brief.");
    assert_has(&run.results()[1], "From supervisor:\nBe brief.");
    assert_eq!(run.stdout, "Both are written.\n");
}

#[test]
fn a_workers_message_reaches_the_review() {
    let lab = Lab::new();
    lab.server.script("boss", [plan(&[]), approve("f")]);
    let worker = [
        call("send_message", json!({ "to": "supervisor", "text": "The plan misses a case." })),
        write("f", "x"),
    ];
    assert_has(
        &lab.auto_with(&["--supervisor", "lab/boss", "Do it."], worker).ok().of("boss")[1].text(),
        "> The plan misses a case.",
    );
}

#[test]
fn ask_user_is_answered_on_a_terminal_or_by_the_next_run() {
    let lab = Lab::new();
    let ask = || [call("ask_user", json!({ "question": "Tabs or spaces?" }))];
    let run = lab.auto_with(&["Do it."], ask()).exits(3);
    assert!(run.requests.len() == 1 && run.stderr.contains("Tabs or spaces?"));
    assert_eq!(lab.auto_with(&["--continue", "Tabs."], []).ok().requests[0].last(), "Tabs.");

    let mut terminal = Terminal::open(&lab, &["run", "--trust", "Do it."], ask());
    terminal.wait_for("Your answer: ");
    terminal.press("Spaces.\n");
    assert_eq!(terminal.finish(&lab).ok().results(), ["The user answered: Spaces."]);
}

#[test]
fn run_steps_goes_through_the_gate_and_stops_at_the_first_failure() {
    let make =
        |path: &str| json!({ "name": "write_file", "arguments": { "path": path, "content": "x" } });
    let nested = json!({ "name": "run_steps", "arguments": { "steps": [make("c")] } });
    for failing in [
        json!({ "name": "run_command", "arguments": { "command": "exit 1" } }),
        make(".git/config"),
        nested,
    ] {
        let lab = Lab::new();
        let results =
            lab.auto([call("run_steps", json!({ "steps": [make("a"), failing, make("b")] }))]);
        assert_has(&results[0], "Stopped at step 2 of 3");
        assert_eq!(lab.snapshot().len(), 1);
    }
}
