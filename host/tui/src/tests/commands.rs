use super::*;

fn theme(theme: Theme) -> Operation {
    Operation::Configure { change: Change::Theme(theme), save: true }
}

#[test]
fn a_command_that_needs_the_run_over_waits_for_that() {
    let commands = vec![CommandSummary { name: "review".into(), description: String::new() }];
    let mut rig = Rig::with(Status { commands, ..status() }, 60, 40);
    rig.start("Go").enter("/theme dark").enter("/review it").enter("/new");
    assert!(rig.text().contains("queued: /theme dark") && rig.sent().is_empty());
    let review = Operation::Command { name: "review".into(), arguments: "it".into() };
    assert_eq!(rig.set_busy(false).sent(), [theme(Theme::Dark), review]);
    assert_eq!(rig.set_busy(true).set_busy(false).sent(), [Operation::Open(None)]);

    rig.start("Go").enter("/review it").enter("/theme dark").press(KeyCode::Esc);
    assert_eq!(rig.set_busy(false).sent(), [Operation::Cancel, theme(Theme::Dark)]);
}

#[test]
fn each_setting_that_waited_is_confirmed() {
    let mut rig = Rig::new(60);
    rig.start("Go").enter("/theme dark").enter("/lang en").set_busy(false);
    let dark = Status { theme: Theme::Dark, ..status() };
    rig.update(Update::Status(dark.clone().into()));
    let text = rig.update(Update::Status(Status { language: Language::En, ..dark }.into())).text();
    assert!(text.contains("✓ Theme  dark") && text.contains("✓ Language  en"), "{text}");
}

#[test]
fn no_command_goes_unanswered() {
    for (line, answer) in [
        ("/mode ask", "set already"),
        ("/model lab/small", "set already"),
        ("/model supervisor none", "set already"),
        ("/talk worker", "go to the Worker alone"),
        ("/talk off", "go to the workflow"),
        ("/talk supervisor", "There is no Supervisor"),
        ("/thinking supervisor high", "There is no Supervisor"),
    ] {
        assert!(Rig::new(80).enter(line).text().contains(answer), "{line}");
    }
    assert!(Rig::new(80).type_in("!ls").text().contains("Runs as your own command"));
}

#[test]
fn the_answers_to_a_question_are_whole_on_a_narrow_screen() {
    insta::assert_snapshot!(
        Rig::with(Status { trust: Trust::Unknown, ..status() }, 40, 24).wait(500).text()
    );
}
