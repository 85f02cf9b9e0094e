//! Approvals, the model's questions, and modes.

use super::*;

fn options(request: &Value) -> Vec<&str> {
    each(request["options"].as_array().unwrap(), "optionId")
}

fn question() -> Reply {
    call("ask_user", json!({ "question": "Which colour?" }))
}

#[test]
fn an_edit_is_asked_with_its_diff_and_each_yes_lasts_as_long_as_it_says() {
    let lab = Lab::new();
    let mut editor = Editor::open(&lab, &["--trust"], []);
    for (number, (option, asked)) in
        [("once", 2), ("run", 1), ("session", 1), ("refuse", 0)].into_iter().enumerate()
    {
        let names = ["a", "b"].map(|name| format!("{name}{number}.txt"));
        lab.server.script("worker", names.iter().map(|name| write(name, "text\n")));
        editor.picking(&vec![option; asked]).turn("Write.");
        assert_eq!(editor.asked().len(), asked, "{option}");
        assert!(names.iter().all(|name| lab.has(name)));
        if let Some(request) = editor.asked().first() {
            assert_eq!(options(request), ["once", "run", "session", "refuse"]);
            let (shown, call) = (&request["toolCall"], &editor.calls()[0]);
            assert_eq!(
                (&shown["toolCallId"], &shown["content"][0]),
                (&call["toolCallId"], &call["content"][0])
            );
            assert_eq!(shown["content"][0]["newText"], "text\n");
        }
    }
}

#[test]
fn a_command_is_shown_whole_and_always_outlasts_the_process() {
    let lab = Lab::new();
    let mut editor =
        Editor::open(&lab, &["--trust"], [shell("mkdir a\ntouch '\u{202e}b'"), shell("mkdir c")]);
    editor.picking(&["refuse", "always"]).turn("Run.");
    let asked = editor.asked();
    assert_eq!(asked[0]["toolCall"]["title"], "Run `mkdir a…`");
    assert_eq!(
        asked[0]["toolCall"]["content"][0]["content"]["text"],
        "```\nmkdir a\ntouch '\\u202eb'\n```"
    );
    assert_has(
        &asked[1]["toolCall"]["content"][1].to_string(),
        "A yes that lasts allows: command(mkdir)",
    );
    assert_eq!(each(&editor.calls(), "status"), ["failed", "completed"]);
    assert_has(&editor.quit(&lab).results()[0], "The user refused this.");
    assert!(!lab.has("a"));

    std::fs::remove_dir(lab.work.join("c")).unwrap();
    Editor::open(&lab, &["--trust"], [shell("mkdir c")]).turn("Again.");
    assert!(lab.has("c"));
}

#[test]
fn an_answer_that_was_not_offered_or_makes_no_sense_is_a_no() {
    let lab = Lab::new();
    let mut editor = Editor::open(&lab, &["--trust"], ["a", "b", "c"].map(|name| write(name, "x")));
    editor.answers.extend([picked("always"), picked("yes"), json!({ "outcome": true })]);
    editor.turn("Write.");
    assert_eq!(editor.asked().len(), 3);
    assert!(lab.snapshot().is_empty());
}

#[test]
fn a_cancel_during_an_approval_changes_nothing_however_the_editor_answers() {
    let lab = Lab::new();
    let mut editor = Editor::open(&lab, &["--trust"], []);
    let cancelled = json!({ "outcome": { "outcome": "cancelled" } });
    for (notifies, answers) in [(true, true), (true, false), (false, true)] {
        lab.server.script("worker", [write("a.txt", "a")]);
        let id = editor.begin("Write.");
        let request = editor.until_asked();
        if notifies {
            editor.cancel();
        }
        if answers {
            editor.respond(&request, cancelled.clone());
        }
        assert_eq!(stop(&editor.response(id)), "cancelled");
        assert_eq!(each(&editor.calls(), "status"), ["failed"]);
        assert_lacks(&editor.calls()[0].to_string(), "Interrupted");
        editor.respond(&request, picked("session"));
    }
    editor.turn("Hello.");
    assert!(!lab.has("a.txt"));
}

#[test]
fn on_a_weaker_jail_a_command_asks_and_says_why() {
    let lab = Lab::new();
    let config = std::fs::read_to_string(lab.state.join("config.toml")).unwrap();
    put(&lab.state.join("config.toml"), config.replace("accept =", "tier ="));
    let mut editor = Editor::open(&lab, &IN_AUTO, [shell("touch a")]);
    editor.picking(&["refuse"]).turn("Run.");
    assert_has(&editor.asked()[0].to_string(), "--accept-jail");
    assert!(!lab.has("a"));
    Editor::open(&lab, &[&IN_AUTO[..], &["--accept-jail", "none"]].concat(), [shell("touch a")])
        .turn("Run.");
    assert!(lab.has("a"));
}

#[test]
fn a_question_is_a_form_where_the_editor_has_them() {
    let lab = Lab::new();
    let mut editor = Editor::spawn(&mut lab.command(&["acp", "--trust"]));
    editor.initialize(json!({ "elicitation": { "form": {} } }));
    editor.new_session(&lab.work, json!([]));
    lab.server.script("worker", [question(), question()]);
    editor.answers.push_back(json!({ "action": "accept", "content": { "answer": "Green" } }));
    editor.answers.push_back(json!({ "action": "decline" }));
    let response = editor.prompt("Paint it.");
    assert_eq!(response["result"]["_meta"]["deepreef"]["status"], "needs_user");
    assert_eq!(
        editor.until(|it| it["method"] == "elicitation/create")["params"]["message"],
        "Which colour?"
    );
    assert_eq!(editor.quit(&lab).results(), ["The user answered: Green"]);
}

#[test]
fn elsewhere_a_question_ends_the_turn_and_the_next_prompt_answers_it() {
    let lab = Lab::new();
    let mut editor = Editor::open(&lab, &["--trust"], [question()]);
    let said = editor.turn("Paint it.");
    assert_has(&editor.receipt(), "waiting for your answer");
    assert_eq!(said.matches("Which colour?").count(), 1, "{said}");
    assert_lacks(&editor.receipt(), "Which colour?");
    editor.turn("Green");
    assert_eq!(lab.server.requests()[1].last(), "Green");

    lab.server.script("boss", [plan(&[]), decide("ask_user", "Matt or gloss?"), approve("a.txt")]);
    let mut editor = Editor::open(
        &lab,
        &[&IN_AUTO[..], &["--supervisor", "lab/boss"]].concat(),
        [write("a.txt", "a")],
    );
    assert_has(&editor.turn("Paint it."), "Matt or gloss?");
    editor.turn("Gloss");
    assert_has(&editor.receipt(), "~ reviewed");
}

#[test]
fn the_mode_changes_between_runs_and_during_one() {
    let lab = Lab::new();
    let mut editor = Editor::start(&lab, &["--trust"]);
    let modes = editor.new_session(&lab.work, json!([]))["modes"].clone();
    assert_eq!(
        each(modes["availableModes"].as_array().unwrap(), "id"),
        ["ask", "auto", "read-only", "locked"]
    );
    assert_eq!(modes["currentModeId"], "ask");
    assert_has(complaint(&editor.set_mode("yolo")), "none of ask, auto");

    lab.server.script("worker", [write("a.txt", "a"), write("b.txt", "b")]);
    let id = editor.begin("Write.");
    let request = editor.until_asked();
    assert_has(complaint(&editor.set_mode("locked")), "during a run");
    for mode in ["ask", "auto"] {
        assert_eq!(editor.set_mode(mode)["result"], json!({}));
    }
    editor.respond(&request, picked("once"));
    assert_eq!(stop(&editor.response(id)), "end_turn");
    assert_eq!(each(editor.updates("current_mode_update"), "currentModeId"), ["auto"]);
    assert!(lab.has("b.txt"));

    assert_eq!(editor.set_mode("read-only")["result"], json!({}));
    lab.server.script("worker", [write("c.txt", "c")]);
    editor.turn("Write.");
    assert!(!lab.has("c.txt"));
}

#[test]
fn a_change_of_mode_that_races_the_end_of_a_run_gets_its_own_answer() {
    let lab = Lab::new();
    let mut editor = Editor::open(&lab, &["--trust"], []);
    for delay in 0..30 {
        let (id, mode) = (editor.begin("Hello."), ["auto", "ask"][delay % 2]);
        std::thread::sleep(std::time::Duration::from_millis(delay as u64));
        assert_eq!(editor.set_mode(mode)["result"], json!({}));
        assert_eq!(stop(&editor.response(id)), "end_turn");
        assert_eq!(each(editor.updates("current_mode_update"), "currentModeId"), [mode]);
        assert_has(&editor.receipt(), "unchecked");
    }
}
