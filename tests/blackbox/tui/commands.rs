//! Each slash command, and the user's own shell lines.

use super::driver::*;
use crate::support::*;

#[test]
fn commands_that_look() {
    let lab = Lab::new();
    lab.config("permissions.deny = ['command(curl)']");
    let mut tui = Tui::open(&lab, "ask", []);
    tui.enter("Go").settle("Done.");
    for (command, shown) in [
        ("/help", "Summarise the conversation now"),
        ("/status", "lab/worker · thinking off"),
        ("/context", "Prompt and tools"),
        ("/permissions", "command(curl)"),
        ("/plugins", "search_files"),
        ("/config", "context_window = 200000"),
        ("/diff", "Nothing has changed."),
        ("/goal", "There is no goal."),
    ] {
        tui.enter(command).wait_for(shown);
    }
    tui.enter("/exit");
    tui.ends();
    tui.wait_for(&format!("deepreef --resume {}", lab.session()));
}

#[test]
fn settings_take_effect_and_all_but_the_mode_are_saved() {
    let lab = Lab::new();
    let tui = Tui::open(&lab, "ask", []);
    tui.press("\x1b[Z").wait_for("  auto · ");
    tui.enter("/mode").wait_for("› auto");
    for (keys, shown) in [
        ("\x1b[B", "  read-only · ● worker"),
        ("/model lab/other", "● other"),
        ("/thinking high", "thinking high"),
        ("/harness strict", "harness strict"),
        ("/model supervisor lab/boss", "◆ boss"),
        ("/workflow subagent", "Workflow  subagent"),
        ("/talk supervisor Hello", "── Supervisor lab/boss"),
        ("/theme light", "Theme  light"),
    ] {
        tui.enter(keys).settle(shown);
    }
    assert_eq!(lab.server.requests()[0].body["model"], "boss");
    tui.enter("/lang zh").wait_for("描述任务");
    let config = std::fs::read_to_string(lab.state.join("config.toml")).unwrap();
    for saved in ["lab/other", "high", "strict", "lab/boss", "subagent", "light", "zh"] {
        assert_has(&config, &format!("\"{saved}\""));
    }
    assert_lacks(&config, "read-only");
}

#[test]
fn changes_are_shown_undone_and_redone() {
    let lab = Lab::new();
    let tui = Tui::open(&lab, "auto", [write("a.txt", "one\n")]);
    tui.enter("Go").settle("Done.");
    tui.enter("/diff").wait_for("› /diff\n\n  a.txt\n     1 + one");
    tui.enter("/undo").answer("Undo these changes?", "y");
    tui.wait_for("✓ Undone. /redo brings it back.");
    assert!(!lab.has("a.txt"));
    tui.enter("/redo").answer("Redo these changes?", "y");
    eventually("the redo", || lab.has("a.txt"));
}

#[test]
fn sessions_are_begun_taken_up_and_compacted() {
    let lab = Lab::new();
    let tui = Tui::open(
        &lab,
        "ask",
        [say("The first answer."), say("The second answer."), say("The third answer.")],
    );
    tui.enter("First task").settle("The first answer.");
    tui.enter("/new").wait_for("A new session.");
    tui.enter("Second task").settle("The second answer.");
    tui.enter("/sessions").wait_for("Go on with which session?");
    tui.enter("First")
        .wait_until("the replay", |text| text.matches("The first answer.").count() == 2);
    tui.enter("Third task").settle("The third answer.");
    let requests = lab.server.requests();
    assert_lacks(&requests[1].text(), "First task");
    assert_has(&requests[2].text(), "First task");
    tui.enter("/compact").settle("too short to gain from a summary");
    drop(tui);

    let tui = Tui::start(lab.command(&["--trust", "--continue"]), 80);
    tui.settle("The third answer.");
    tui.wait_for(" · jail ");
    eventually("the prompts of earlier sessions", || {
        tui.press("\x1b[A").text().contains("› First task\n──")
    });
}

#[test]
fn a_goal_is_budgeted_edited_paused_resumed_and_cleared() {
    let lab = Lab::new();
    let tui = Tui::open(&lab, "auto", [Reply::Hang(vec![]), Reply::Hang(vec![])]);
    tui.enter("/goal budget 50k").wait_for("next goal: 50k tokens");
    tui.enter("/goal Win the game").wait_for("goal 0/50k");
    assert_eq!(tui.text().matches("Win the game").count(), 1);
    eventually("the request", || lab.server.requests().len() == 1);
    tui.enter("/goal pause").settle("goal paused");
    tui.enter("/goal edit Win twice").wait_for("Win twice · paused");
    tui.enter("/goal no-budget").wait_for("budget none");
    tui.enter("/goal resume").wait_for("goal active");
    eventually("the next request", || lab.server.requests().len() == 2);
    assert_has(&lab.server.requests()[1].text(), "Win twice");
    tui.enter("/goal clear").settle("Goal  none");
}

#[test]
fn a_shell_line_is_run_and_the_model_is_told() {
    let lab = Lab::new();
    let tui = Tui::open(&lab, "ask", []);
    tui.enter("!echo $((6 * 7))").settle("│ 42");
    tui.enter("Go").settle("Done.");
    assert_has(&lab.server.requests()[0].text(), "42");
}

#[test]
fn a_plugins_command_answers_the_user_or_prompts_the_model() {
    let lab = Lab::new();
    let tui = Tui::open(&lab, "ask", [say("No findings.")]);
    tui.enter("/memory save We indent with tabs").settle("Saved as");
    tui.enter("/review").settle("No findings.");
    assert_has(&lab.server.requests()[0].text(), "Review code, and change nothing.");
}

#[test]
fn compact_puts_a_summary_in_place_of_the_conversation() {
    let lab = Lab::new();
    lab.file("a.txt", "a line that is only in the file\n".repeat(300));
    let tui =
        Tui::open(&lab, "ask", [read("a.txt"), say("I have read it."), say("The gist of it.")]);
    tui.enter("Read it").settle("I have read it.");
    tui.enter("/compact").settle("Summarised the conversation");
    tui.enter("Go on").settle("Done.");
    let requests = lab.server.requests();
    assert_has(&requests[2].text(), "only in the file");
    assert_has(&requests[3].text(), "The gist of it.");
    assert_lacks(&requests[3].text(), "only in the file");
}

#[test]
fn a_setting_made_during_a_run_takes_effect_after_it() {
    let lab = Lab::new();
    let tui = Tui::open(&lab, "ask", [Reply::Hang(vec![])]);
    tui.enter("Go");
    eventually("the request", || lab.server.requests().len() == 1);
    tui.enter("/model lab/other").wait_for("queued: /model lab/other");
    tui.press(ESC).settle("✓ Worker  lab/other");
}

#[test]
fn login_replaces_a_key() {
    let lab = Lab::new();
    let config = format!(
        "discovery.servers = {{}}\njail.accept = 'none'\nagents.worker.model = 'lab/worker'\nproviders.lab = {{ base_url = '{}', context_window = 99000 }}",
        lab.server.url()
    );
    put(&lab.state.join("config.toml"), config);
    let tui = Tui::open(&lab, "ask", []);
    for (round, key) in ["mistyped-key", KEY].into_iter().enumerate() {
        tui.enter("/login").wait_for("A key for which provider?");
        tui.enter("lab").wait_for("Your key for lab");
        tui.enter(key)
            .wait_until("the note", |text| text.matches("✓ The key is stored").count() > round);
        tui.enter("Go").wait_until("the reply", |text| {
            text.matches("Done.").count() > round && text.contains(IDLE)
        });
        assert_has(&lab.server.requests()[round].headers, key);
    }
}
