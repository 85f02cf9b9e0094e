use super::*;
use crate::commands::COMMANDS;

fn message(text: &str) -> UserMessage {
    UserMessage { text: text.into(), images: Vec::new() }
}

fn start(text: &str) -> Operation {
    Operation::Start(Task { prompt: Some(message(text)), ..Task::default() })
}

#[test]
fn editing_keys_and_new_lines() {
    let mut rig = Rig::new(60);
    rig.type_in("one two").control('w').control('a').type_in("zero ").control('e').enter("\\");
    rig.type_in("gone").control('u').type_in("語").control('j').type_in("end").press(KeyCode::Up);
    assert_eq!(rig.terminal.screen().cursor_position(), (4, 4));
    assert_eq!(rig.press(KeyCode::Enter).sent(), [start("zero one \n語\nend")]);
}

#[test]
fn history_keeps_the_draft_and_can_be_searched() {
    let mut rig = Rig::new(60);
    rig.update(Update::Prompts(vec!["first thing".into(), "/status".into()])).type_in("draft");
    assert_eq!(rig.press(KeyCode::Up).press(KeyCode::Up).press(KeyCode::Up).draft(), "first thing");
    assert_eq!(rig.press(KeyCode::Down).press(KeyCode::Down).draft(), "draft");
    assert_eq!(rig.control('r').enter("thing").draft(), "first thing");
}

#[test]
fn a_long_paste_is_folded_and_sent_whole() {
    let mut rig = Rig::new(60);
    rig.app.paste(&"line\r\n".repeat(100));
    assert!(rig.draw().text().contains("› [paste 1: 500 characters]"));
    assert_eq!(rig.enter("end").sent(), [start(&("line\n".repeat(100) + "end"))]);
}

#[test]
fn a_late_list_of_files_is_ignored() {
    let files =
        |typed: &str, path: &str| Update::Files { typed: typed.into(), paths: vec![path.into()] };
    let mut rig = Rig::new(60);
    rig.type_in("see @ab").update(files("ab", "a b.rs")).update(files("a", "late.rs"));
    assert_eq!(rig.press(KeyCode::Tab).draft(), "see @\"a b.rs\" ");
}

#[test]
fn images_are_attached_when_named_as_paths() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a b.png"), b"\x89PNG").unwrap();
    std::fs::write(folder.path().join("bad.png"), b"text").unwrap();
    let count = |text: &str| {
        crate::composer::images::named_in(text, folder.path(), &ENGLISH).map(|images| images.len())
    };
    let root = folder.path().display();
    for text in
        ["what's in @\"a b.png\"?".into(), format!("'{root}/a b.png'"), format!("{root}/a\\ b.png")]
    {
        assert_eq!(count(&text), Ok(1), "{text}");
    }
    assert_eq!(count("delete bad.png, and make ./new.png"), Ok(0));
    assert!(
        count("@bad.png")
            .unwrap_err()
            .ends_with("bad.png: it is not a PNG, JPEG, GIF or WebP file")
    );
}

#[test]
fn what_was_never_heard_comes_back() {
    let mut rig = Rig::new(60);
    let refusal = Refusal { kind: RefusalKind::Usage, message: "No key.".into() };
    rig.enter("Hello").set_busy(true).update(Update::Refused(refusal)).set_busy(false);
    assert_eq!(rig.draft(), "Hello");

    rig.control('c')
        .start("Go")
        .enter("left")
        .enter("!rm x")
        .type_in("and right")
        .press(KeyCode::Esc);
    assert_eq!(rig.set_busy(false).sent(), [Operation::Steer(message("left")), Operation::Cancel]);
    assert_eq!(rig.draft(), "left\nand right");
}

#[test]
fn a_message_just_after_esc_starts_the_next_run() {
    let mut rig = Rig::new(60);
    assert_eq!(rig.start("Go").press(KeyCode::Esc).enter("Other").sent(), [Operation::Cancel]);
    assert_eq!((rig.set_busy(false).sent(), rig.draft()), (vec![start("Other")], String::new()));
}

#[test]
fn a_goal_that_changes_during_a_run_goes_on() {
    let goal = Goal {
        objective: "Win".into(),
        status: GoalStatus::Active,
        budget: Budget::default(),
        used: Usage::default(),
    };
    let mut rig = Rig::with(Status { goal: Some(goal), ..status() }, 60, 24);
    let budget = Operation::Goal(GoalChange::Budget(Budget { tokens: None, cost: Some(2.5) }));
    rig.start("Go").enter("/goal budget $2.5").set_busy(false);
    assert_eq!(rig.sent(), [Operation::Cancel, budget, Operation::Start(Task::default())]);
}

#[test]
fn bad_arguments_get_the_usage_and_a_path_is_no_command() {
    for line in ["/mode fast", "/goal budget -1", "/goal budget NaN", "/undo twice", "/talk nobody"]
    {
        let mut rig = Rig::new(100);
        assert!(rig.enter(line).text().contains("✗ Usage: /"), "{line}");
        assert_eq!(rig.sent(), []);
    }
    assert!(Rig::new(80).enter("/nope").text().contains("There is no command /nope."));
    assert_eq!(Rig::new(80).enter("/etc/hosts is odd").sent(), [start("/etc/hosts is odd")]);
}

#[test]
fn help_and_the_manual_have_every_command() {
    let (help, manual) =
        (Rig::new(80).enter("/help").text(), include_str!("../../../../docs/tui.md"));
    for name in COMMANDS.iter().map(|command| format!("/{}", command.name)) {
        assert!(help.contains(&name) && manual.contains(&format!("`{name}")), "{name}");
    }
}

#[test]
fn no_plugin_can_take_the_name_of_a_command_in_the_registry() {
    let mut names: Vec<_> = crate::commands::COMMANDS.iter().map(|command| command.name).collect();
    names.sort_unstable();
    assert_eq!(names, deepreef_protocol::CLIENT_COMMANDS);
}
