use insta::assert_snapshot;

use super::*;

fn team(columns: u16, language: Language) -> Rig {
    let supervisor =
        status().worker.map(|agent| AgentStatus { model: "lab/large".into(), ..agent });
    let mut rig =
        Rig::with(Status { supervisor, way: Way::Loop, language, ..status() }, columns, 70);
    let plan = json!({ "summary": "Mend the sum.", "steps": ["Change the sign", "Test"], "checks": ["pytest -q"] });
    let effect = json!({ "plugin": "files", "allowed_by": "", "action": "wrote", "paths": [], "diff": DIFF });
    let usage = json!({ "input_tokens": 4000, "cached_tokens": 3000, "output_tokens": 200, "cost": 0.0123 });
    let calls = json!([{ "id": "a", "name": "edit_file", "arguments": "{}" }]);
    rig.start("Make the failing test pass")
        .event("planned", json!({ "plan": plan }))
        .event("check_finished", json!({ "command": "pytest -q", "status": "failed", "output": "assert -1 == 3\n=====\n1 failed", "files_state": "" }))
        .event("phase_changed", json!({ "phase": "worker_do", "round": 1 }))
        .event("reasoning_delta", json!({ "text": "Hidden musing." }))
        .wait(1_500)
        .event("text_delta", json!({ "text": "The sign is wrong." }))
        .event("usage_recorded", json!({ "step": 1, "model": "lab/small", "usage": usage, "duration_ms": 1 }))
        .event("model_replied", json!({ "step": 1, "message": { "text": "The sign is wrong.", "calls": calls } }))
        .event("tool_started", json!({ "call_id": "a", "tool": "edit_file", "arguments": { "path": "sum.py" } }))
        .event("effect", json!({ "call_id": "a", "effect": effect }))
        .event("tool_finished", json!({ "call_id": "a", "tool": "edit_file", "text": "Edited.", "duration_ms": 3 }))
        .event("step_started", json!({ "step": 2 }));
    rig
}

fn finished(columns: u16, language: Language) -> String {
    let mut rig = team(columns, language);
    let usage = json!({ "input_tokens": 4000, "cached_tokens": 3000, "output_tokens": 200, "cost": 0.0123 });
    let receipt = json!({
        "files": [{ "path": "sum.py", "change": "modified" }],
        "checks": [{ "command": "pytest -q", "source": "plan", "before": "failed", "after": "passed" }],
        "usage": { "worker": usage }, "steps": 4, "duration_ms": 2500,
    });
    let (answer, reason) = ("`add` now **adds**.", "`pytest -q` passes");
    rig.event("model_replied", json!({ "step": 2, "message": { "text": answer } }))
        .event("decided", json!({ "decision": { "decision": "approve", "reason": "It is right." } }))
        .event("run_finished", json!({ "status": "completed", "outcome": "verified", "reason": reason, "answer": answer, "receipt": receipt }))
        .set_busy(false)
        .text()
}

#[test]
fn a_supervised_run() {
    assert_snapshot!("run_80", finished(80, Language::En));
    assert_snapshot!("run_40", finished(40, Language::En));
    assert_snapshot!("run_chinese", finished(60, Language::Zh));
}

#[test]
fn a_running_command_and_queued_steering() {
    let mut rig = team(80, Language::En);
    rig.event("tool_started", json!({ "call_id": "b", "tool": "run_command", "arguments": { "command": ["pytest", "-x"] } }))
        .event("tool_output", json!({ "call_id": "b", "tail": "collecting\n2 items" }))
        .enter("Add a test too")
        .wait(2_000);
    assert_snapshot!(rig.text());
}

#[test]
fn a_silent_server_is_said_to_be_waited_for() {
    assert!(
        team(80, Language::En)
            .wait(65_000)
            .text()
            .contains("Worker · Waiting for the model · 1m 05s")
    );
}

#[test]
fn the_first_run() {
    let provider = |id: &str, kind, is_ready| ProviderChoice {
        id: id.into(),
        kind,
        origin: format!("{id}.example"),
        is_ready,
        needs_key: !is_ready,
        models: vec!["one".into()],
    };
    let mut rig = Rig::with(Status { worker: None, ..status() }, 80, 24);
    rig.update(Update::Providers(vec![
        provider("home", ProviderKind::Local, true),
        provider("paid", ProviderKind::Paid, false),
        provider("gate", ProviderKind::FreeGateway, false),
    ]));
    let providers = rig.text();
    assert_snapshot!(format!("{providers}\n\n{}", rig.enter("gate").type_in("secret").text()));
}

#[test]
fn a_weaker_jail_is_offered_once() {
    let jail = JailStatus { tier: "landlock".into(), gaps: vec![Gap::NoPorts], is_accepted: false };
    let mut rig = Rig::with(Status { jail: Some(Ok(jail)), ..status() }, 80, 24);
    assert_snapshot!(rig.wait(500).text());
    assert_eq!(
        rig.enter("a").sent(),
        [Operation::Configure { change: Change::AcceptJail, save: true }]
    );
    assert!(rig.set_busy(false).app.panels.is_empty());
}

#[test]
fn the_slash_menu_has_the_commands_of_plugins() {
    let commands =
        vec![CommandSummary { name: "compose".into(), description: "From a plugin".into() }];
    let mut rig = Rig::with(Status { commands, ..status() }, 60, 24);
    assert_snapshot!(rig.type_in("/co").text());
    assert_eq!(
        rig.enter("mpose a b").sent(),
        [Operation::Command { name: "compose".into(), arguments: "a b".into() }]
    );
}

#[test]
fn any_size_is_drawn_within_its_bounds() {
    for (columns, rows) in [(3, 24), (5, 2), (12, 1), (20, 6), (41, 9)] {
        let mut rig = Rig::with(status(), columns, rows);
        rig.enter("/help")
            .start("語語語 🦀")
            .event("text_delta", json!({ "text": "| a | 語 |\n|-|-|\n| 1 | 2 |\n" }));
        approvals::request(
            rig.type_in("語 /"),
            json!({ "kind": "write", "paths": [], "diff": DIFF }),
        )
        .wait(2_000);
        assert_eq!(rig.press(KeyCode::Up).press(KeyCode::Enter).sent().len(), 1);
    }
}

#[test]
fn a_frame_writes_only_what_changed_however_long_the_reply_is() {
    let mut rig = Rig::new(80);
    assert_eq!(rig.wait(1_000).written, "");
    assert!(!rig.app.is_animated());
    rig.start("Talk");
    let mut line = || rig.event("text_delta", json!({ "text": "Another line.\n" })).written.len();
    let sizes: Vec<_> = (0..300).map(|_| line()).collect();
    assert_eq!(sizes[20], sizes[299]);
    assert!(!rig.wait(100).written.contains("Another"));
}

#[test]
fn retries_and_failed_commands_are_compact() {
    let mut rig = Rig::new(60);
    let retry = json!({ "attempt": 1, "delay_ms": 500, "cause": "HTTP 503" });
    let text = "10%\r50%\rno space\n[exit status 2]";
    rig.start("Go")
        .event("retrying", retry.clone())
        .event("retrying", retry)
        .event(
            "tool_started",
            json!({ "call_id": "a", "tool": "run_command", "arguments": { "command": "make" } }),
        )
        .event(
            "tool_finished",
            json!({ "call_id": "a", "tool": "run_command", "text": text, "duration_ms": 3 }),
        )
        .event(
            "shell_finished",
            json!({ "command": "ls x", "succeeded": false, "output": "no x\n[exit status 1]" }),
        );
    assert_snapshot!(rig.text());
}

#[test]
fn after_narrowing_a_draft_is_redrawn_from_where_a_rewrapping_terminal_has_put_it() {
    // At 30 columns the first line takes two rows, and so does the second with its caret.
    for (rewraps, rows_up) in [(true, 4), (false, 2)] {
        let mut rig = Rig::new(50);
        rig.type_in(&format!("{} {}", "a".repeat(47), "語".repeat(14)));
        let (mut screen, app) = (Screen::default(), &mut rig.app);
        let mut draw = |columns| {
            app.resize(Size { columns, rows: 24 });
            let (lines, has_cursor) = (view::live_area(app), view::has_cursor(app));
            screen
                .draw(&[], Frame { lines, has_cursor, size: app.size, rewraps, ..Frame::default() })
        };
        draw(50);
        assert!(draw(30).contains(&format!("\x1b[?25l\x1b[{rows_up}A\r")));
        assert!(draw(20).contains("\x1b[?25l\r"), "the cursor waits at the top until the next key");
    }
}

#[test]
fn a_jail_that_fails_is_shown_and_holds_up_no_task() {
    let mut rig = Rig::with(Status { jail: None, ..status() }, 80, 24);
    assert!(matches!(rig.enter("Go").sent()[..], [Operation::Start(_)]));
    let failed = Status { jail: Some(Err("no helper".into())), ..status() };
    rig.update(Update::Status(failed.into()));
    let text = rig.set_busy(true).text();
    assert_eq!(text.matches("✗ Commands cannot run: no helper").count(), 1);
    assert!(text.ends_with("small · commands cannot run"), "{text}");
}

#[test]
fn a_jails_gaps_are_named_in_chinese() {
    let jail = JailStatus { tier: "none".into(), gaps: vec![Gap::NoPorts], is_accepted: false };
    let status = Status { jail: Some(Ok(jail)), language: Language::Zh, ..status() };
    assert!(Rig::with(status, 80, 24).text().contains("• 无法开放单个端口。"));
}
