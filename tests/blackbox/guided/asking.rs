//! What the user is asked and shown, in each client.

use super::*;
use crate::acp::editor::{Editor, each};
use crate::tui::driver::Tui;

fn two_tries() -> [Reply; 2] {
    [adding("a * b"), adding("a + b")]
}

/// The command is fixed, since the first that would be found needs pytest.
fn calc_with_unittest() -> Lab {
    let lab = guided_by_config();
    lab.calc().file("Makefile", "test:\n\tpython3 -m unittest\n");
    lab.file(".deepreef/config.toml", "workflow.checks = ['make test']\n");
    lab
}

#[test]
fn in_ask_mode_the_user_approves_the_winning_diff_and_no_candidate() {
    let lab = calc_with_unittest();
    let mut terminal = Terminal::open(&lab, &["run", "--trust", FIX], two_tries());
    assert_has(&terminal.answer("y"), "make test");
    let shown = terminal.answer("y");
    assert_has(&shown, "· looking at add (calc.py)");
    assert_has(&shown, "candidate 1: 1 of 2 tests pass");
    assert_has(&shown, "+    return a + b");
    assert_lacks(&shown, "a * b");
    terminal.answer("y");
    terminal.finish(&lab).ok();
    assert_eq!(lab.text("calc.py"), mended());
}

#[test]
fn a_refused_diff_is_not_written_and_the_run_fails() {
    let lab = guided_by_config();
    lab.calc()
        .config("agents.worker.harness = 'guided'\npermissions.allow = ['run_command(python3)']");
    let refused = lab.play(&["run", "--trust", "--json", FIX], two_tries()).exits(1);
    assert_eq!(
        (refused.events_of("approval_requested").len(), lab.text("calc.py")),
        (1, CALC.into())
    );
    assert_has(refused.ending()["answer"].as_str().unwrap(), "+    return a + b");
}

#[test]
fn the_terminal_client_shows_the_search_and_sets_the_folders_tests() {
    let lab = guided_by_config();
    let tui = Tui::open(lab.calc(), "auto", [adding("a * b"), Reply::Hang(Vec::new())]);
    tui.enter("/check python3 -m unittest").wait_for("is checked with python3 -m unittest");
    tui.enter(FIX).wait_for("Looking at add (calc.py)");
    tui.wait_for("Candidate 1: 1 of 2 tests pass");
}

#[test]
fn an_editor_is_shown_the_search_as_a_call() {
    let lab = guided_by_config();
    let mut editor = Editor::open(lab.calc(), &["--trust", "--mode", "auto"], two_tries());
    editor.turn("/check python3 -m unittest");
    editor.turn(FIX);
    let calls = editor.calls();
    let search = calls.iter().find(|call| call["title"] == "Look at `add (calc.py)`");
    let search = search.unwrap_or_else(|| panic!("{:?}", each(&calls, "title")));
    assert_eq!(search["status"], "completed");
    assert_has(&search["content"].to_string(), "candidate 2: 2 of 2 tests pass, kept");
}
