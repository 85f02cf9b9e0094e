use insta::assert_snapshot;

use super::*;

pub(super) fn request(rig: &mut Rig, subject: Value) -> &mut Rig {
    let approval = json!({
        "plugin": "files", "tool": "edit_file", "subject": subject, "reason": "It needs approval.",
        "scopes": ["once", "session", "always"], "covers": "write(**)",
    });
    rig.event("approval_requested", json!({ "id": 7, "call_id": "a", "approval": approval }))
}

fn asked(rig: &mut Rig) -> &mut Rig {
    request(rig, json!({ "kind": "write", "paths": ["sum.py"], "diff": DIFF }))
}

fn answered(answer: Answer) -> [Operation; 1] {
    [Operation::Approve { id: 7, answer }]
}

#[test]
fn it_shows_the_diff_rings_and_has_a_key_for_each_scope() {
    for (key, scope) in [("y", Scope::Once), ("s", Scope::Session), ("a", Scope::Always)] {
        let mut rig = Rig::new(60);
        asked(rig.start("Mend it")).wait(500);
        insta::allow_duplicates! { assert_snapshot!("approval", rig.text()) };
        assert!(rig.app.outbox.rings);
        assert_eq!(rig.type_in(key).sent(), [], "a key only selects");
        assert_eq!(rig.press(KeyCode::Enter).sent(), answered(Answer::Allow { scope }));
    }
}

#[test]
fn a_sentence_under_way_stays_in_the_draft() {
    let mut rig = Rig::new(60);
    asked(rig.start("Mend it").type_in("do"));
    for key in " say yes always".chars() {
        rig.wait(900).type_in(&key.to_string());
    }
    assert_eq!((rig.sent(), rig.draft()), (vec![], "do say yes always".into()));
    assert!(rig.text().contains("› do say yes always"));
    rig.wait(1_200).press(KeyCode::Down).press(KeyCode::Enter);
    assert_eq!(rig.sent(), answered(Answer::Allow { scope: Scope::Once }));
    assert_eq!(rig.draft(), "do say yes always");
}

fn untrusted() -> Rig {
    Rig::with(Status { trust: Trust::Unknown, ..status() }, 80, 24)
}

#[test]
fn no_typing_at_any_pace_answers_a_question_and_none_is_lost() {
    for text in ["fix the typo", "tidy it", "Add a", "yes", "/lang zh", "say y", "not t", "r"] {
        for pace in [80, 5_000] {
            let mut approving = Rig::new(60);
            asked(approving.start("Mend it"));
            for mut rig in [approving, untrusted()] {
                rig.wait(1_000);
                text.chars().for_each(|key| _ = rig.type_in(&key.to_string()).wait(pace));
                assert_eq!(rig.draft(), text);
                assert!(rig.text().contains(&format!("› {text}")), "{}", rig.text());
                let sent = rig.press(KeyCode::Enter).sent();
                let answers =
                    |it: &Operation| matches!(it, Operation::Trust | Operation::Approve { .. });
                assert!(
                    !sent.iter().any(answers) && !rig.app.panels.is_empty(),
                    "{text}: {sent:?}"
                );
            }
        }
    }
}

#[test]
fn the_safe_answer_is_selected_and_neither_up_nor_tab_leaves_it() {
    for key in [KeyCode::Up, KeyCode::Tab] {
        let mut rig = Rig::new(60);
        asked(rig.start("Mend it")).wait(500).press(key).wait(2_000).press(KeyCode::Enter);
        assert!(
            !rig.sent()
                .iter()
                .any(|it| matches!(it, Operation::Approve { answer: Answer::Allow { .. }, .. }))
        );
        assert_eq!(untrusted().wait(500).press(key).wait(2_000).press(KeyCode::Enter).sent(), []);
    }
    let mut rig = Rig::new(60);
    asked(rig.start("Mend it")).wait(500).press(KeyCode::Enter);
    assert_eq!(rig.sent(), answered(Answer::Refuse { reason: None }));
}

#[test]
fn trust_takes_its_key_and_enter_and_is_then_stated() {
    let mut rig = untrusted();
    assert_eq!(rig.wait(500).enter("t").sent(), [Operation::Trust]);
    assert!(rig.update(Update::Status(status().into())).text().contains("Trusted /project"));
}

#[test]
fn it_cannot_be_answered_before_it_has_been_seen() {
    let mut rig = Rig::new(60);
    assert_eq!(asked(rig.start("Mend it")).wait(100).type_in("y").sent(), []);

    rig.wait(5_000).app.conceal();
    rig.app.now += Duration::from_secs(60);
    assert_eq!(rig.type_in("y").sent(), []);

    rig.wait(5_000).app.paste("y");
    assert_eq!((rig.sent(), rig.draft()), (vec![], "yyy".into()));
}

#[test]
fn a_second_press_does_not_answer_the_next_one() {
    let mut rig = Rig::new(60);
    asked(asked(rig.start("Mend it"))).wait(5_000);
    assert_eq!(
        rig.enter("y")
            .enter("y")
            .sent()
            .iter()
            .filter(|it| matches!(it, Operation::Approve { .. }))
            .count(),
        1
    );
}

#[test]
fn a_refusal_can_have_a_reason_and_esc_stops_the_run() {
    let mut rig = Rig::new(60);
    asked(rig.start("Mend it")).wait(500).enter("w").press(KeyCode::Esc).wait(500);
    let reason = Some("say why".to_owned());
    assert_eq!(rig.enter("w").enter("say why").sent(), answered(Answer::Refuse { reason }));
    assert_eq!(asked(&mut rig).press(KeyCode::Esc).sent(), [Operation::Cancel]);
}

#[test]
fn a_long_command_scrolls_and_cannot_draw_on_the_panel() {
    let lines: String = (1..=30).map(|number| format!("echo {number}\n")).collect();
    let command = format!("{lines}\x1b[2J\r› y  Yes \u{202e}");
    let mut rig = Rig::with(status(), 50, 20);
    request(rig.start("Go"), json!({ "kind": "command", "command": command })).wait(500);
    assert!(rig.text().contains("│ echo 1\n"));
    (0..9).for_each(|_| _ = rig.press(KeyCode::PageDown));
    assert_snapshot!(rig.text());
}

/// A call that takes 20 ms once it has been answered, which takes a minute.
fn after_a_minute(answer: Value, error: Value) -> String {
    let mut rig = Rig::new(60);
    let started = json!({ "call_id": "a", "tool": "edit_file", "arguments": { "path": "sum.py" } });
    let finished = json!({ "call_id": "a", "tool": "edit_file", "text": "For the model.", "error": error, "duration_ms": 20 });
    asked(rig.start("Mend it").event("tool_started", started)).wait(60_000);
    assert!(
        !rig.event("approval_answered", json!({ "id": 7, "answer": answer }))
            .text()
            .contains("sum.py · 1m")
    );
    rig.event("tool_finished", finished).text()
}

#[test]
fn a_call_shows_its_own_time_or_the_refusal() {
    let text = after_a_minute(json!({ "answer": "allow", "scope": "once" }), Value::Null);
    assert!(text.contains("✓ Edit sum.py · 20ms\n"), "{text}");
    let text = after_a_minute(json!({ "answer": "refuse", "reason": "Not yet" }), json!("denied"));
    assert!(text.contains("✗ Edit sum.py · refused\n    Not yet\n"), "{text}");
}
