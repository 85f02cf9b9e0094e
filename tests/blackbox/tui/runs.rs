//! The first run, approvals, steering and stopping.

use std::sync::{Arc, Barrier};

use super::driver::*;
use crate::support::*;

/// A reply that comes when the test says so.
fn gated(reply: Reply) -> (Arc<Barrier>, Reply) {
    let gate = Arc::new(Barrier::new(2));
    (Arc::clone(&gate), after(move || _ = gate.wait(), reply))
}

#[test]
fn the_first_run_asks_for_a_model_a_key_and_trust_and_then_does_the_task() {
    let lab = Lab::new();
    let config = format!(
        "discovery.servers = {{}}\njail.accept = 'none'\nproviders.lab = {{ base_url = '{}', api_key_env = 'UNSET', context_window = 99000 }}",
        lab.server.url()
    );
    put(&lab.state.join("config.toml"), config);
    lab.server.page("/v1/models", json!({ "data": [{ "id": "other" }, { "id": "worker" }] }));

    let tui = Tui::start(lab.command(&["Say hello"]), 80);
    tui.wait_for("Where does the Worker's model run?");
    tui.press("lab").wait_for("› lab  needs a key");
    tui.enter("").wait_for("Your key for lab");
    tui.enter(KEY).wait_for("  worker\n");
    tui.enter("work").answer("Do you trust this folder?", "t").settle("Done.");
    tui.look(|display| assert_lacks(&String::from_utf8_lossy(&display.bytes), KEY));
    let request = &lab.server.requests()[0];
    assert_eq!((request.last(), &request.body["model"]), ("Say hello", &json!("worker")));
    assert_has(&request.headers, KEY);

    Tui::start(lab.command(&["Again"]), 80).settle("Done.");
}

#[test]
fn locked_work_reaches_the_folder_by_apply() {
    let lab = Lab::new();
    lab.server.script("worker", [write("new.txt", "hello\n")]);
    let tui = Tui::start(lab.command(&["Write it"]), 80);
    tui.answer("Do you trust this folder?", "l").settle("/apply to keep");
    assert!(!lab.has("new.txt"));
    tui.enter("/apply").answer("Apply these changes", "y");
    eventually("the file", || lab.has("new.txt"));
}

#[test]
fn an_approval_is_given_or_refused_with_a_reason() {
    let lab = Lab::new();
    let tui = Tui::open(&lab, "ask", [write("a.txt", "one\n"), shell("touch b.txt")]);
    let text = tui.enter("Go").wait_for("1 + one");
    assert_has(&text, "write_file, of the plugin files");
    tui.answer("Make this change?", "y")
        .answer("│ touch b.txt", "w")
        .wait_for("What should it do instead?");
    tui.enter("Leave b alone").settle("Done.");
    assert!(lab.has("a.txt") && !lab.has("b.txt"));
    assert_has(lab.server.requests()[2].last(), "Leave b alone");
    assert!(tui.look(|display| display.bytes.contains(&7)), "the bell rings");
}

#[test]
fn keys_typed_ahead_do_not_answer_an_approval() {
    let lab = Lab::new();
    let (gate, reply) = gated(write("a.txt", "one\n"));
    let tui = Tui::open(&lab, "ask", [reply]);
    tui.enter("Go").wait_for("Type to steer");
    tui.press("y").wait_for("› y\n");
    gate.wait();
    tui.wait_for("↑↓ to answer");
    tui.press("\x1b[A").answer("Make this change?", "").wait_for("Done.");
    assert!(!lab.has("a.txt"));
    tui.wait_for("› y\n");
}

#[test]
fn a_message_steers_the_run_at_its_next_step() {
    let lab = Lab::new();
    lab.file("a.txt", "one\n");
    let (gate, reply) = gated(read("a.txt"));
    let tui = Tui::open(&lab, "ask", [reply]);
    tui.enter("Go");
    eventually("the request", || lab.server.requests().len() == 1);
    tui.enter("In French").wait_for("queued: In French");
    gate.wait();
    assert_eq!(tui.settle("Done.").matches("In French").count(), 1);
    assert_eq!(lab.server.requests()[1].last(), "In French");
}

#[test]
fn esc_stops_a_command_and_the_input_comes_back() {
    let lab = Lab::new();
    let tui = Tui::open(&lab, "auto", [shell("echo began; sleep 7321")]);
    tui.enter("Go").wait_for("│ began");
    tui.enter("Unheard").wait_for("queued: Unheard");
    tui.press(ESC).wait_for("› Unheard\n──");
    eventually("the command to end", || !is_running("sleep 7321"));
    tui.enter("").settle("Done.");
}

#[test]
fn a_question_is_answered() {
    let lab = Lab::new();
    let tui = Tui::open(&lab, "ask", [call("ask_user", json!({ "question": "Which way?" }))]);
    assert_has(&tui.enter("Go").wait_for("enter to send"), "● Which way?");
    tui.enter("Left").settle("Done.");
    assert_has(lab.server.requests()[1].last(), "Left");
}

#[test]
fn a_supervised_run_ends_with_its_proof() {
    let lab = Lab::new();
    lab.config("agents.supervisor.model = 'lab/supervisor'");
    lab.server.script("supervisor", [plan(&["test -f a.txt"]), approve("test -f a.txt")]);
    let text = Tui::open(&lab, "auto", [write("a.txt", "one\n")]).enter("Go").settle("✓ verified");
    for shown in [
        "── Supervisor lab/supervisor",
        "1. Change the sign",
        "── Worker lab/worker",
        "failed → passed",
    ] {
        assert_has(&text, shown);
    }
}

#[test]
fn a_completed_image_is_attached() {
    let lab = Lab::new();
    lab.file("art/picture.png", b"\x89PNG");
    let tui = Tui::open(&lab, "ask", []);
    tui.press("See @pict").wait_for("› @art/picture.png");
    tui.enter("\t").settle("Done.");
    assert_has(&lab.server.requests()[0].raw, "data:image/png;base64,iVBORw==");
}

#[test]
fn the_full_screen_view_finds_what_the_scrollback_leaves_out() {
    let lab = Lab::new();
    lab.file("a.txt", format!("the needle\n{}", "hay\n".repeat(100)));
    let tui = Tui::open(&lab, "ask", [read("a.txt")]);
    let before = tui.enter("Go").settle("Done.");
    assert_lacks(&before, "needle");
    assert_lacks(&tui.press("\x0f").wait_for("Transcript"), "needle");
    tui.enter("/needle").wait_for("the needle");
    tui.press("q").wait_until("the same screen", |text| text == before);
}

#[test]
fn the_receipt_says_what_passed_before_and_what_cannot_be_undone() {
    let lab = Lab::new();
    lab.config("workflow.checks = ['true']").file(".gitignore", "dist").file("dist/f", "x");
    let text = Tui::open(&lab, "auto", [shell("rm -r dist")]).enter("Go").settle("✓ verified");
    assert_has(&text, "✓ verified (passed before too)");
    assert!(text.lines().any(|line| line.contains("no undo") && line.contains("dist")), "{text}");
}

#[test]
fn a_call_that_is_stopped_at_its_approval_says_whether_any_of_it_ran() {
    let step = |tool, arguments| json!({ "name": tool, "arguments": arguments });
    let steps = [
        step("write_file", json!({ "path": "a", "content": "x" })),
        step("run_command", json!({ "command": "touch b" })),
    ];
    for (reply, says) in [
        (shell("touch b"), "Not run: it was cancelled while it waited for approval."),
        (call("run_steps", json!({ "steps": steps })), "its outcome is unknown"),
    ] {
        let lab = Lab::new();
        let tui = Tui::open(lab.config("permissions.allow = ['write_file']"), "ask", [reply]);
        tui.enter("Go").wait_for("Run this command?");
        tui.press(ESC).settle(says);
        assert!(!lab.has("b"));
    }
}

#[test]
fn prompts_are_recalled_in_order_by_the_next_start() {
    let lab = Lab::new();
    let mut tui = Tui::open(&lab, "auto", [say("One."), say("Two.")]);
    tui.enter("First").settle("One.");
    tui.enter("Second").settle("Two.");
    tui.press("\x04");
    tui.ends();
    let tui = Tui::open(&lab, "auto", []);
    tui.press("\x1b[A").wait_for("› Second");
    tui.press("\x1b[A").wait_for("› First");
}

#[test]
fn a_first_prompt_starts_at_once_and_a_weaker_jail_is_accepted_during_its_run() {
    let lab = Lab::new();
    let config = std::fs::read_to_string(lab.state.join("config.toml")).unwrap();
    put(&lab.state.join("config.toml"), config.replace("accept =", "tier ="));
    let path = lab.state.join("config.toml");
    let is_accepted = move || std::fs::read_to_string(&path).unwrap().contains("accept =");
    let wait = move || eventually("the answer", &is_accepted);
    lab.server.script("worker", [after(wait, shell("touch a"))]);
    let tui = Tui::start(lab.command(&["--trust", "--mode", "auto", "Go"]), 120);
    tui.wait_for("› Go");
    tui.answer("weaker jail", "a").settle("Done.");
    assert!(lab.has("a"));
}
