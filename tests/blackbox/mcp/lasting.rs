//! Servers over a session of several runs, which takes the terminal client.

use super::*;
use crate::tui::driver::{ESC, Tui};

fn results(lab: &Lab) -> Vec<String> {
    lab.server.requests().last().unwrap().results()
}

#[test]
fn nothing_keeps_its_right_to_write_in_read_only_mode_and_a_server_gets_it_back() {
    let lab = Lab::new();
    let marker = lab.root.join("writer").display().to_string();
    let server = entry("s", &[&marker], "write = true") + &entry("reader", &[], "");
    lab.file("server.py", SERVER).config(&format!("permissions.allow = ['s__*']\n{server}"));
    if !lab.has_tier("namespaces") {
        return;
    }
    let sleeper = format!("python3 -c 'import time; time.sleep(600)' {marker}");
    let touch = |path| call("s__write", json!({ "path": path }));
    let script = [
        background(&sleeper),
        shell(&format!("{sleeper} &")),
        call("reader__add", json!({ "a": 1, "b": 1 })),
        touch("one"),
        say("First."),
        touch("two"),
        say("Second."),
        touch("three"),
        tool("reader__seen"),
        say("Third."),
    ];
    let tui = Tui::open(&lab, "auto", script);
    tui.enter("Go").settle("First.");
    for (mode, answer) in [("read-only", "Second."), ("auto", "Third.")] {
        assert!(is_running(&marker));
        tui.enter(&format!("/mode {mode}"));
        eventually("the writers to end", || !is_running(&marker));
        tui.enter("Go").settle(answer);
    }
    assert_eq!(["one", "two", "three"].map(|path| lab.has(path)), [true, false, true]);
    assert_has(results(&lab).last().unwrap(), "add");
}

#[test]
fn a_local_server_hears_that_the_user_cancelled_and_lives_on() {
    let lab = serving(&["note-cancel"], "write = true");
    let script = [call("s__hang", json!({ "mark": "hanging" })), tool("s__seen"), say("Heard.")];
    let tui = Tui::open(&lab, "auto", script);
    tui.enter("Go");
    eventually("the call", || lab.has("hanging"));
    tui.press(ESC).settle("cancelled");
    eventually("the notification", || lab.has("cancelled"));
    tui.enter("Again").settle("Heard.");
    let seen = results(&lab).pop().unwrap();
    let id = seen.split(' ').find_map(|seen| seen.strip_prefix("hang:")).unwrap();
    assert_has(&seen, &format!("cancelled:{id} "));
}

#[test]
fn a_required_server_blocks_every_run_until_it_starts() {
    let lab = Lab::new();
    lab.config(&entry("s", &[], "required = true"));
    let tui = Tui::open(&lab, "auto", [say("Through.")]);
    for reason in ["first-fault", "second-fault"] {
        lab.file("server.py", format!("exit('{reason}')"));
        tui.enter("Go").settle(reason);
    }
    assert!(lab.server.requests().is_empty());
    lab.file("server.py", SERVER);
    tui.enter("Go").settle("Through.");
}
