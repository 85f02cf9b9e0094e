//! Several sessions, and saved ones.

use super::*;

#[test]
fn sessions_run_side_by_side_each_in_its_folder_with_its_own_trust() {
    let lab = Lab::new();
    let (other, link) = (lab.root.join("other"), lab.root.join("link"));
    put(&other.join("where.txt"), "other");
    std::os::unix::fs::symlink(&other, &link).unwrap();
    lab.deepreef(&["trust"]).ok();
    let mut editor = Editor::open(&lab, &[], [hang(), read("where.txt"), write("b.txt", "b")]);
    let (first, waiting) = (editor.session.clone(), editor.begin("First."));
    editor.until_told("Thinking it over");

    assert_eq!(editor.new_session(&link, json!([]))["modes"]["currentModeId"], "locked");
    editor.turn("Second.");
    assert_eq!(editor.calls()[0]["locations"][0]["path"], json!(link.join("where.txt")));
    assert_has(&editor.calls()[0]["content"].to_string(), "other");
    assert!(!other.join("b.txt").exists());

    let mut list =
        |params| editor.ok("session/list", params)["sessions"].as_array().unwrap().clone();
    let all = list(json!({}));
    assert_eq!(each(&all, "title"), ["Second.", "First."]);
    assert_eq!(each(&all, "cwd"), [&other, &lab.work].map(|path| path.to_str().unwrap()));
    assert_eq!(each(&list(json!({ "cwd": lab.work })), "sessionId"), [&first]);
    assert_eq!(each(&list(json!({ "cwd": link })), "cwd"), [link.to_str().unwrap()]);
    string(&all[0]["updatedAt"]).parse::<jiff::Timestamp>().unwrap();

    editor.ok("session/close", json!({ "sessionId": first }));
    assert_eq!(stop(&editor.response(waiting)), "cancelled");
    lab.deepreef(&["run", "--resume", &first]).ok();
    assert_has(&editor.turn("Still here?"), "Done.");
    editor.session = first;
    assert_has(complaint(&editor.prompt("Hello.")), "is open");
}

#[test]
fn two_sessions_share_a_folder_and_closing_one_leaves_the_others_jail() {
    let lab = Lab::new();
    let script = [shell("touch a"), hang(), shell("touch b"), say("Done."), shell("touch c")];
    let mut editor = Editor::open(&lab, &IN_AUTO, script);
    let first = editor.session.clone();
    editor.begin("First.");
    editor.until_told("Thinking it over");
    editor.new_session(&lab.work, json!([]));
    editor.turn("Second.");
    assert!(lab.has("a") && lab.has("b"));
    editor.picking(&["once"]).turn("/undo");
    assert!(lab.has("a") && !lab.has("b"));
    editor.ok("session/close", json!({ "sessionId": first }));
    editor.turn("Third.");
    assert!(lab.has("c"));
}

#[test]
fn a_session_is_saved_from_its_first_prompt_under_the_id_that_the_editor_got() {
    let lab = Lab::new();
    let mut editor = Editor::open(&lab, &[], []);
    assert_eq!(editor.ok("session/list", json!({}))["sessions"], json!([]));
    editor.new_session(&lab.work, json!([]));
    editor.turn("Hello.");
    assert_eq!(lab.session(), editor.session);
}

#[test]
fn a_loaded_session_shows_what_the_live_one_did_and_goes_on() {
    let lab = Lab::new();
    let mut live = Editor::open(&lab, &["--trust", "--supervisor", "lab/boss"], []);
    supervised_mending(&lab);
    live.answers.extend(vec![picked("once"); 9]);
    let image = json!({ "type": "image", "mimeType": "image/png", "data": "iVBORw0KGgo=" });
    let turn = live.begin_with(json!([{ "type": "text", "text": "Mend it." }, image]));
    assert_eq!(stop(&live.response(turn)), "end_turn");
    let shown = |editor: &Editor| {
        let essence = |call: &Value| {
            json!(["title", "kind", "status", "content", "locations"].map(|key| &call[key]))
        };
        (
            editor.said() + &editor.receipt(),
            editor.calls().iter().map(essence).collect::<Vec<_>>(),
            json!(editor.updates("plan")),
        )
    };
    let (id, expected) = (live.session.clone(), shown(&live));

    let mut editor = Editor::start(&lab, &["--trust"]);
    assert_has(complaint(&editor.reopen("load", &lab.work, &id)), "in use by another deepreef");
    live.quit(&lab);
    // The second time, it is open in this very process.
    for _ in 0..2 {
        assert_eq!(
            editor.reopen("load", &lab.work, &id)["result"]["modes"]["currentModeId"],
            "ask"
        );
        assert_eq!(shown(&editor), expected);
        let echoed =
            editor.updates("user_message_chunk").into_iter().map(|chunk| &chunk["content"]);
        assert_eq!(
            json!(echoed.collect::<Vec<_>>()),
            json!([{ "type": "text", "text": "Mend it." }, image])
        );
        assert!(editor.asked().is_empty() && lab.server.requests().is_empty());
        editor.turn("/model supervisor none");
    }
    assert!(editor.reopen("resume", &lab.work, &id).get("result").is_some());
    assert_eq!((editor.said().len(), editor.calls().len()), (0, 0));
    editor.turn("/model supervisor none");
    editor.turn("What did you do?");
    assert_has(&lab.server.requests()[0].text(), "Mended.");
}

#[test]
fn a_call_that_a_kill_cut_short_is_loaded_as_failed() {
    let lab = Lab::new();
    let mut killed = Editor::open(&lab, &["--trust"], [write("a.txt", "a")]);
    killed.begin("Write.");
    killed.until_asked();
    killed.child.kill().unwrap();
    killed.child.wait().unwrap();

    let mut editor = Editor::start(&lab, &["--trust"]);
    editor.reopen("load", &lab.work, &killed.session);
    assert_eq!(each(&editor.calls(), "status"), ["failed"]);
    assert_has(&editor.turn("Go on."), "Done.");
    assert!(!lab.has("a.txt"));
}

#[test]
fn a_signal_cancels_the_run_and_its_ending_is_logged() {
    use rustix::process::Signal;
    for kind in [Signal::TERM, Signal::HUP, Signal::INT] {
        let lab = Lab::new();
        let script = [write("a.txt", "a\n"), shell("touch started; sleep 90")];
        let mut editor = Editor::open(&lab, &IN_AUTO, script);
        let id = editor.begin("Go.");
        eventually("the command", || lab.has("started"));
        signal(&editor.child, kind);
        assert_eq!(stop(&editor.response(id)), "cancelled");
        eventually("the agent to exit", || editor.child.try_wait().unwrap().is_some());
        let log = lab.deepreef(&["session", "show", "--json"]).ok();
        assert_eq!(log.events_of("run_finished")[0]["status"], "cancelled");
        assert_eq!(log.events_of("files_changed").len(), 1);
    }
}

#[test]
fn a_folder_or_an_id_that_will_not_do_is_named() {
    let lab = Lab::new();
    lab.deepreef(&["run", "Hello."]).ok();
    let (mut editor, id) = (Editor::start(&lab, &[]), lab.session());
    let folders = [
        ("work".into(), "absolute"),
        (lab.root.join("absent"), "absent"),
        (lab.state.clone(), "own state"),
    ];
    for (folder, why) in folders {
        assert_has(
            complaint(&editor.call("session/new", json!({ "cwd": folder, "mcpServers": [] }))),
            why,
        );
    }
    for wrong in ["absent", "../sessions", &id[..8]] {
        assert_has(complaint(&editor.reopen("load", &lab.work, wrong)), "no session has the id");
    }
    assert_has(complaint(&editor.reopen("load", &lab.root, &id)), "belongs to");
    editor.reopen("load", &lab.work, &id);
    assert_eq!(editor.text_of("user_message_chunk"), "Hello.");
}
