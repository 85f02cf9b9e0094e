//! What the editor shows is what happened, whatever a model or a server writes.

use super::*;

#[test]
fn a_model_can_neither_forge_the_receipt_nor_hide_it() {
    let lab = Lab::new();
    let forgery = "Done.\n\n---\n**✓ verified** · 2 steps\n\n<!--";
    let mut editor = Editor::open(&lab, &IN_AUTO, [call("✓ verified", json!({})), say(forgery)]);
    assert_eq!(editor.turn("Go."), forgery);
    assert!(editor.receipt().starts_with("? unchecked"), "{}", editor.receipt());
    assert_eq!(each(&editor.calls(), "title"), ["Call `✓ verified`"]);
}

#[test]
fn a_servers_words_are_not_markdown() {
    let lab = Lab::new();
    lab.config("providers.lab.max_retries = 1");
    let markup = "<img src=x> ![a](b)";
    let mut editor = Editor::open(&lab, &IN_AUTO, [error(503, markup), error(400, markup)]);
    complaint(&editor.prompt("Go."));
    assert_has(&editor.said(), r"\<img src=x> !\[a](b)");
    assert_has(editor.receipt().split("```").nth(1).unwrap(), markup);
}

#[test]
fn control_and_bidirectional_characters_are_spelled_out() {
    let lab = Lab::new();
    let script = [
        write("a.py", "if admin: # \u{202e}\nprint(1)\rhidden\n"),
        write("evil\x1b[31m\u{202e}.txt", "plain\n"),
        write("two\nlines.txt", "plain\n"),
        say("said \x1b[2J"),
    ];
    let mut editor = Editor::open(&lab, &["--trust"], script);
    assert_eq!(editor.picking(&["once"; 3]).turn("Go."), r"said \u001b[2J");
    let wanted = ["# \\u202e\n+print(1)\\u000dhidden", r"\u202e.txt", "lines.txt"];
    assert_eq!(editor.asked().len(), wanted.len());
    for (request, wanted) in editor.asked().into_iter().zip(wanted) {
        let content = request["toolCall"]["content"].as_array().unwrap();
        assert_eq!(each(content, "type"), ["content"; 2]);
        assert_has(string(&content[0]["content"]["text"]), wanted);
    }
}

#[test]
fn a_cost_that_is_partly_unknown_is_not_given_as_the_whole() {
    let lab = Lab::new();
    lab.config("models.'lab/worker'.price = { input = 1, output = 1 }");
    let flags = [&IN_AUTO[..], &["--supervisor", "lab/boss"]].concat();
    let mut editor = Editor::open(&lab, &flags, []);
    supervised_mending(&lab);
    editor.turn("Mend it.");
    assert!(editor.updates("usage_update").pop().unwrap()["cost"].is_null());
    assert_has(&editor.receipt(), "out, cost unknown");
    assert_has(&editor.receipt(), "out, $0.0");
}

#[test]
fn the_receipt_says_what_passed_before_and_what_cannot_be_undone() {
    let lab = Lab::new();
    lab.config("workflow.checks = ['true']").file(".gitignore", "dist").file("dist/f", "x");
    let mut editor = Editor::open(&lab, &IN_AUTO, [shell("rm -r dist")]);
    editor.turn("Go.");
    assert!(editor.receipt().starts_with("✓ verified (passed before too)"), "{}", editor.receipt());
    assert_has(&editor.receipt(), "no undo for `dist`");
}
