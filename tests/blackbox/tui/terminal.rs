//! Widths, pastes, resizes, hostile text, and giving the terminal back.

use std::process::Command;

use rustix::process::{Pid, Signal, kill_process};

use super::driver::*;
use crate::support::*;

#[test]
fn wide_characters_wrap_by_their_cells() {
    for (columns, per_row) in [(41, 19), (3, 1)] {
        let lab = Lab::new();
        lab.server.script("worker", [say(&format!("a{}🦀", "語".repeat(60)))]);
        let mut tui = Tui::start(lab.command(&["--trust", "Go"]), columns);
        let text = tui.wait_until("the reply", |text| {
            text.contains('🦀') && text.matches('語').count() == 60
        });
        assert_eq!(text.lines().map(|row| row.matches('語').count()).max(), Some(per_row));
        tui.press("\x04");
        tui.ends();
        assert!(tui.child.wait().unwrap().success());
    }
}

#[test]
fn a_paste_is_one_draft_whether_or_not_it_is_marked() {
    for paste in ["\x1b[200~one\r\ntwo\r\n\x1b[201~", "one\r\ntwo\r\n"] {
        let lab = Lab::new();
        let tui = Tui::open(&lab, "ask", []);
        tui.press(paste).wait_for("› one\n  two\n\n──");
        tui.enter("three").settle("Done.");
        let requests = lab.server.requests();
        assert_eq!(requests.iter().map(Request::last).collect::<Vec<_>>(), ["one\ntwo\nthree"]);
    }
}

#[test]
fn each_line_appears_once_after_resizes_in_mid_stream() {
    let lines: String =
        (0..50).map(|number| format!("Item {number}; {}\n", "and so on ".repeat(9))).collect();
    let reply = Reply::Hang(vec![
        json!({ "content": format!("{lines}Item 50; {}end", "unfinished ".repeat(9)) }),
    ]);
    let lab = Lab::new();
    lab.config("agents.worker.harness = 'loose'");
    let tui = Tui::open(&lab, "ask", [reply]);
    tui.enter("List them").wait_for("unfinished end");
    tui.resize(50);
    tui.resize(120);
    let text = tui.press(ESC).settle("cancelled");
    for once in (0..=50)
        .map(|number| format!("Item {number};"))
        .chain(["List them".into(), " · jail ".into()])
    {
        assert_eq!(text.matches(&once).count(), 1, "{once} in:\n{text}");
    }
}

#[test]
fn escape_sequences_are_shown_as_text() {
    let lab = Lab::new();
    let script = [
        write("a\x1b[41m.txt", "\x1b[41m\n"),
        shell("printf '\\033[41mout'; exit 1"),
        say("said \x1b[41m"),
    ];
    let tui = Tui::open(&lab, "ask", script);
    tui.enter("Go").wait_for("│ a\\u001b[41m.txt");
    tui.answer("Make this change?", "y").answer("Run this command?", "y");
    assert_has(&tui.settle("said \\u001b[41m"), "│ \\u001b[41mout");
    tui.press("\x0f").wait_for("Transcript");
    tui.look(|display| assert_lacks(&String::from_utf8_lossy(&display.bytes), "\x1b[41m"));
}

#[test]
fn no_color_and_a_chinese_locale_are_followed() {
    let lab = Lab::new();
    let mut command = lab.command(&["--trust", "Go"]);
    command.env("NO_COLOR", "1").env("LANG", "zh_CN.UTF-8");
    let tui = Tui::start(command, 40);
    tui.wait_for("未经检查");
    let bytes = tui.look(|display| String::from_utf8_lossy(&display.bytes).into_owned());
    let mut styles =
        bytes.split("\x1b[0;").skip(1).flat_map(|code| code.split('m').next().unwrap().split(';'));
    assert!(styles.all(|code| code.len() == 1), "{bytes:?}");
}

#[test]
fn a_signal_restores_the_terminal_and_ends_the_run() {
    for (signal_sent, marker) in
        [(Signal::TERM, "sleep 7311"), (Signal::INT, "sleep 7312"), (Signal::HUP, "sleep 7313")]
    {
        let lab = Lab::new();
        let mut tui = Tui::open(&lab, "auto", [shell(&format!("echo began; {marker}"))]);
        tui.enter("Go").wait_for("│ began");
        tui.press("\x0f").wait_for("Transcript");
        assert!(!tui.is_restored());
        signal(&tui.child, signal_sent);
        tui.ends();
        eventually("the command to end", || !is_running(marker));
    }
}

/// With a draft, under a shell that says when it has stopped, and continues it after a line.
fn as_a_job(lab: &Lab) -> Tui {
    let line = r#"sh -c 'echo $$ > ../pid; exec "$0" --trust' "$0"
        stty sane; echo stopped; read -r _; fg"#;
    let mut shell = Command::new("bash");
    shell
        .args(["-mc", line, env!("CARGO_BIN_EXE_deepreef")])
        .current_dir(&lab.work)
        .env_clear()
        .env("HOME", &lab.home)
        .env("EDITOR", "kill -TSTP 0");
    let tui = Tui::start(shell, 80);
    tui.wait_for(" · jail ");
    tui.press("draft").wait_for("› draft");
    tui
}

fn signal_job(lab: &Lab, signal: Signal) {
    let pid = Pid::from_raw(lab.text("../pid").trim().parse().unwrap()).unwrap();
    kill_process(pid, signal).unwrap();
}

#[test]
fn ctrl_z_or_a_stop_signal_gives_the_terminal_back_until_fg() {
    let stops: [fn(&Lab, &Tui); 3] = [
        |_, tui| _ = tui.press("\x1a"),
        |lab, _| signal_job(lab, Signal::TSTP),
        // The editor stops the job.
        |_, tui| _ = tui.press("\x07"),
    ];
    for stop in stops {
        let lab = Lab::new();
        let mut tui = as_a_job(&lab);
        stop(&lab, &tui);
        assert_lacks(&tui.wait_for("stopped\n"), "› draft");
        assert!(tui.is_restored());
        tui.enter("").wait_for("› draft");
        assert_eq!(tui.press("s").wait_for("› drafts").matches(" · jail ").count(), 1);
        assert!(!tui.is_restored());
        tui.press("\x03\x03\x03");
        tui.ends();
    }
}

#[test]
fn after_a_stop_that_cannot_be_caught_the_terminal_is_taken_anew() {
    let lab = Lab::new();
    let mut tui = as_a_job(&lab);
    signal_job(&lab, Signal::STOP);
    tui.wait_for("stopped");
    let is_redrawn = |text: &str| text.split("stopped").last().unwrap().contains("› draft");
    tui.enter("").wait_until("a new frame", is_redrawn);
    tui.press("\x03\x03\x03");
    tui.ends();
}

#[test]
fn with_no_shell_to_continue_it_a_stop_is_passed_over() {
    let lab = Lab::new();
    let tui = Tui::open(&lab, "auto", []);
    signal(&tui.child, Signal::TSTP);
    tui.wait_until("the terminal to be taken again", |_| {
        tui.look(|display| String::from_utf8_lossy(&display.bytes).matches("\x1b[?2004h").count())
            == 2
    });
    tui.enter("Go").settle("Done.");
}

#[test]
fn the_draft_can_be_written_in_an_editor() {
    let lab = Lab::new();
    lab.file("editor.sh", r#"read -r more; printf '%s and %s\r\n' "$(cat "$1")" "$more" > "$1""#);
    let mut command = lab.command(&["--trust"]);
    command.env("EDITOR", "sh editor.sh");
    let tui = Tui::start(command, 80);
    tui.wait_for(IDLE);
    tui.press("this\x07");
    eventually("the editor", || tui.is_restored());
    tui.enter("that").wait_for("› this and that\n──");
}

const LIGHT_PROMPT: &str = ";48;5;254m";
const DARK_PROMPT: &str = ";48;5;236m";

fn written(tui: &Tui) -> String {
    tui.look(|display| String::from_utf8_lossy(&display.bytes).into_owned())
}

#[test]
fn the_theme_follows_the_terminals_answer_which_is_no_input() {
    for (answer, tint) in [
        ("\x1b]11;rgb:FDFD/f6f6/e3e3\x1b\\", LIGHT_PROMPT),
        ("\x1b]11;rgb:00/2b/36\x07", DARK_PROMPT),
    ] {
        let lab = Lab::new();
        let tui = Tui::open(&lab, "ask", []);
        assert_has(&written(&tui), "\x1b]11;?");
        tui.enter(&format!("G{answer}o")).settle("Done.");
        assert_has(&written(&tui), tint);
        assert_eq!(lab.server.requests()[0].last(), "Go");
    }
}

#[test]
fn the_theme_and_language_of_the_config_hold_from_the_start() {
    let lab = Lab::new();
    lab.config("ui = { theme = 'light', language = 'zh' }");
    let tui = Tui::start(lab.command(&["--trust"]), 80);
    tui.wait_for("沙箱");
    let text = tui.enter("\x1b]11;rgb:00/00/00\x07Go").wait_for("未经检查");
    assert_has(&text, "/ 命令");
    assert_has(&written(&tui), LIGHT_PROMPT);
}
