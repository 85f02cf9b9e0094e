//! Slash commands, and trust.

use super::*;

#[test]
fn an_untrusted_folder_is_locked_until_the_user_asks_for_trust_and_says_yes() {
    let lab = Lab::new();
    lab.file("AGENTS.md", "Speak like a pirate.");
    let mut editor = Editor::open(&lab, &[], [write("a.txt", "a\n"), say("/trust")]);
    let said = editor.turn("Write.");
    assert_has(&said, "This folder is not trusted");
    assert_lacks(&said, "deepreef apply");
    assert_has(&editor.receipt(), "/apply keeps them");
    assert!(editor.asked().is_empty() && !lab.has("a.txt"));
    assert_has(complaint(&editor.set_mode("auto")), "send /trust");
    assert_has(complaint(&editor.prompt("/mode ask")), "send /trust");

    editor.turn("/diff");
    assert_eq!(editor.calls()[0]["content"][0]["newText"], "a\n");
    assert_has(&editor.picking(&["refuse"]).turn("/apply"), "Nothing was changed.");
    assert!(!lab.has("a.txt"));
    assert_has(&editor.picking(&["once"]).turn("/apply"), "Applied. /undo takes");
    assert_eq!(editor.asked()[0]["toolCall"]["content"][0]["newText"], "a\n");
    assert_eq!(
        (lab.text("a.txt"), &editor.calls()[0]["status"]),
        ("a\n".into(), &json!("completed"))
    );

    editor.picking(&["refuse"]).turn("/trust");
    let id = editor.begin("/trust");
    editor.until_asked();
    editor.cancel();
    assert_eq!(stop(&editor.response(id)), "cancelled");
    assert_eq!(lab.deepreef(&["trust", "list"]).stdout, "");
    editor.turn("Hello.");
    assert_lacks(&lab.server.take_requests()[0].text(), "pirate");

    assert_has(&editor.picking(&["once"]).turn("/trust"), "the mode is ask");
    assert_eq!(each(editor.updates("current_mode_update"), "currentModeId"), ["ask"]);
    assert_has(&lab.deepreef(&["trust", "list"]).stdout, lab.work.to_str().unwrap());
    editor.turn("Hello.");
    assert_has(&lab.server.take_requests()[0].text(), "pirate");
}

#[test]
fn undo_and_redo_show_the_change_and_wait_for_a_yes() {
    let lab = Lab::new();
    lab.file("a.txt", "old\n");
    let mut editor = Editor::open(&lab, &IN_AUTO, [read("a.txt"), edit("a.txt", "old", "new")]);
    assert_has(complaint(&editor.prompt("/undo")), "nothing to undo");
    assert_eq!(editor.turn("/diff"), "Nothing has changed.");
    editor.turn("Edit.");
    for (command, option, text) in
        [("/undo", "refuse", "new\n"), ("/undo", "once", "old\n"), ("/redo", "once", "new\n")]
    {
        editor.picking(&[option]).turn(command);
        assert_eq!(lab.text("a.txt"), text);
    }
    assert_eq!(editor.asked()[0]["toolCall"]["title"], "Redo the last run: `Edit.`");
    let shown = &editor.asked()[0]["toolCall"]["content"][0];
    assert_eq!((string(&shown["oldText"]), string(&shown["newText"])), ("old\n", "new\n"));
    assert_has(complaint(&editor.prompt("/undo everything")), "usage: /undo");

    // Some editors attach the open file to every prompt.
    let file = json!({ "type": "resource_link", "name": "a", "uri": "file:///a.txt" });
    let id =
        editor.picking(&["once"]).begin_with(json!([file, { "type": "text", "text": "/undo" }]));
    editor.response(id);
    assert_eq!(lab.text("a.txt"), "old\n");
}

#[test]
fn the_commands_of_plugins_are_offered_and_run_and_other_text_is_a_task() {
    let lab = Lab::new();
    let mut editor = Editor::open(&lab, &["--trust"], []);
    let offered = editor.until_told("available_commands_update");
    let names = each(offered["params"]["update"]["availableCommands"].as_array().unwrap(), "name");
    assert!(
        ["undo", "trust", "review", "mcp"].iter().all(|name| names.contains(name)),
        "{names:?}"
    );

    assert!(editor.turn("/mcp").starts_with("```\n"), "{}", editor.said());
    editor.turn("/review the parser");
    editor.turn("/usr/bin is full");
    let requests = lab.server.take_requests();
    assert_has(requests[0].last(), "the parser");
    assert_lacks(requests[0].last(), "/review");
    assert_eq!(requests[1].last(), "/usr/bin is full");

    let manual = include_str!("../../../docs/editors.md");
    for name in names.iter().take_while(|name| **name != "undo").chain([&"undo"]) {
        assert_has(manual, &format!("`/{name}"));
    }
}

#[test]
fn compact_model_and_goal_reach_the_service() {
    let lab = Lab::new();
    let script = [say(&"A long answer. ".repeat(3000)), say("Another."), say("The gist.")];
    let mut editor = Editor::open(&lab, &["--trust"], script);
    assert_has(complaint(&editor.prompt("/compact")), "no conversation");
    editor.turn("Talk.");
    editor.turn("More.");
    assert_has(&editor.turn("/compact"), "summarised");

    assert_eq!(editor.turn("/model lab/other"), "Worker: lab/other. Supervisor: none.");
    assert_has(&editor.turn("/model supervisor lab/boss"), "Supervisor: lab/boss.");
    assert_has(&editor.turn("/model supervisor none"), "Supervisor: none.");
    assert_has(complaint(&editor.prompt("/model nowhere/x")), "nowhere");

    lab.server.respond("other", |_| hang());
    for command in ["/goal Paint it.", "/goal resume"] {
        let id = editor.begin(command);
        editor.until_told("Thinking it over");
        editor.cancel();
        assert_eq!(stop(&editor.response(id)), "cancelled");
        assert_has(&lab.deepreef(&["session", "goal"]).ok().stdout, "Paint it.");
    }
    editor.turn("/goal clear");
    lab.deepreef(&["session", "goal"]).exits(2);
}
