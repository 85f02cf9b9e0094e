//! The same faults in the clients that stay open: each is named, and the next prompt works.

use std::fs;

use crate::acp::editor::{Editor, IN_AUTO, complaint};
use crate::support::*;
use crate::tui::driver::Tui;

struct Fault {
    cause: &'static str,
    /// Brings it about, and gives the model's replies.
    make: fn(&Lab) -> Vec<Reply>,
    mend: fn(&Lab),
}

const FAULTS: [Fault; 5] = [
    Fault { cause: "broke off", make: |_| thrice(|| Reply::Cut(text("Half"))), mend: |_| {} },
    Fault { cause: "without end", make: |_| thrice(looping), mend: |_| {} },
    Fault {
        cause: "sent nothing",
        make: |lab| {
            lab.config("providers.lab.idle_timeout = 2");
            vec![Reply::Hang(Vec::new())]
        },
        mend: |_| {},
    },
    Fault {
        cause: "AGENTS.md:1:",
        make: |lab| {
            lab.file("AGENTS.md", b"caf\xe9");
            Vec::new()
        },
        mend: |lab| _ = lab.file("AGENTS.md", "café"),
    },
    // A state folder that takes no session, for root too.
    Fault {
        cause: "cannot create",
        make: |lab| {
            put(&lab.state.join("sessions"), "");
            Vec::new()
        },
        mend: |lab| fs::remove_file(lab.state.join("sessions")).unwrap(),
    },
];

fn text(words: &str) -> Vec<Value> {
    vec![json!({ "content": words })]
}

fn looping() -> Reply {
    Reply::Hang(text(&"The same words again. ".repeat(1000)))
}

fn thrice(reply: fn() -> Reply) -> Vec<Reply> {
    vec![reply(), reply(), reply()]
}

fn deleting_the_workspace(lab: &Lab) -> [Reply; 1] {
    let work = lab.work.clone();
    [after(move || fs::remove_dir_all(&work).unwrap(), write("a", "x"))]
}

#[test]
fn the_terminal_client_goes_on_after_each() {
    for Fault { cause, make, mend } in FAULTS {
        let lab = Lab::new();
        let tui = Tui::open(&lab, "auto", make(&lab));
        let is_over = |text: &str| text.contains(cause) && !text.contains("esc ");
        tui.enter("Go").wait_until(cause, is_over);
        mend(&lab);
        lab.server.script("worker", [say("Mended.")]);
        tui.enter("Again").settle("Mended.");
    }
}

#[test]
fn an_editor_goes_on_after_each() {
    for Fault { cause, make, mend } in FAULTS {
        let lab = Lab::new();
        let mut editor = Editor::open(&lab, &IN_AUTO, make(&lab));
        assert_has(complaint(&editor.prompt("Go")), cause);
        mend(&lab);
        lab.server.script("worker", [say("Mended.")]);
        assert_has(&editor.turn("Again"), "Mended.");
        assert_eq!(lab.session(), editor.session);
    }
}

#[test]
fn both_outlive_the_workspace_and_work_in_a_new_one() {
    let lab = Lab::new();
    let tui = Tui::open(&lab, "auto", deleting_the_workspace(&lab));
    tui.enter("Go").settle("--resume");
    fs::create_dir(&lab.work).unwrap();
    lab.server.script("worker", [write("b", "x")]);
    tui.enter("/new").wait_for("› /new");
    tui.enter("Again").settle("Done.");
    assert!(lab.has("b") && !lab.has("a"));

    let lab = Lab::new();
    let mut editor = Editor::open(&lab, &IN_AUTO, deleting_the_workspace(&lab));
    assert_has(complaint(&editor.prompt("Go")), "has been deleted, moved or replaced");
    fs::create_dir(&lab.work).unwrap();
    lab.server.script("worker", [write("b", "x")]);
    editor.new_session(&lab.work, json!([]));
    editor.turn("Again");
    assert!(lab.has("b") && !lab.has("a"));
}
