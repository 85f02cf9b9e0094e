use std::fs;

use rustix::process::Signal;

use crate::support::*;

#[test]
fn a_session_goes_on_with_the_very_same_messages_and_model() {
    let lab = Lab::new();
    lab.file("f", "text").server.script("chosen", [read("f"), say("First answer.")]);
    let first = lab.auto_flags(&["--model", "lab/chosen", "One."]).ok();
    let second = lab.auto_flags(&["--continue", "Two."]).ok();
    let third = lab.auto_flags(&["--resume", &lab.session()[..17], "Three."]).ok();

    assert!(
        second.of("chosen")[0].extends(&first.requests[1])
            && third.requests[0].extends(&second.requests[0])
    );
    assert_has(&third.requests[0].text(), "First answer.\nTwo.\nDone.\nThree.");
    let events = lab.deepreef(&["session", "show", "--json"]).ok().events();
    assert!(events.windows(2).all(|pair| pair[0]["seq"].as_u64() < pair[1]["seq"].as_u64()));
    assert_eq!((&events[0]["format"], &events.last().unwrap()["run"]), (&json!(1), &json!(3)));
}

#[test]
fn after_a_cancel_or_a_kill_in_the_second_of_three_calls_nothing_reruns() {
    for kind in [Signal::INT, Signal::KILL] {
        let lab = Lab::new();
        lab.server.script(
            "worker",
            [together([
                shell("echo 1 >> log"),
                shell("echo 2 >> log; touch started; sleep 90"),
                shell("echo 3 >> log"),
            ])],
        );
        let agent = lab.command(&[&AUTO[..], &["Do it."]].concat()).spawn().unwrap();
        eventually("the second call", || lab.has("started"));
        signal(&agent, kind);
        lab.finish(agent);

        let resumed = lab.auto_with(&["--continue"], []).ok();
        let results = resumed.results();
        assert_has(&results[0], "[exit status 0]");
        assert_has(&results[1], "outcome is unknown");
        assert_has(&results[2], "Not run");
        assert_eq!(lab.text("log"), "1\n2\n");
        assert!(
            lab.auto_with(&["--continue", "More."], []).ok().requests[0]
                .extends(&resumed.requests[0])
        );
    }
}

#[test]
fn a_damaged_line_costs_only_itself() {
    let lab = Lab::new();
    lab.file("a", "alpha")
        .file("b", "beta")
        .auto_with(&["The request."], [read("a"), read("b"), say("The answer.")])
        .ok();
    let (path, facts) =
        (lab.session_file("events.jsonl"), ["The request.", "alpha", "beta", "The answer."]);
    let log = fs::read_to_string(&path).unwrap();

    for (index, line) in log.lines().enumerate() {
        let mut lines: Vec<_> = log.lines().collect();
        lines[index] = &line[..line.len() / 2];
        fs::write(&path, lines.join("\n")).unwrap();
        let sent = lab.auto_with(&["--continue", "More."], []).ok().requests[0].text();
        for fact in facts.iter().filter(|fact| !line.contains(*fact)) {
            assert_has(&sent, fact);
        }
        assert_has(&lab.deepreef(&["session", "show"]).ok().stdout, "> More.");
    }
}

#[test]
fn two_processes_cannot_share_a_session() {
    let lab = Lab::new();
    lab.server.script("worker", [Reply::Hang(Vec::new())]);
    let agent = lab.command(&[&AUTO[..], &["Do it."]].concat()).spawn().unwrap();
    eventually("the request", || !lab.server.requests().is_empty());
    for arguments in [&["run", "--trust", "--continue"][..], &["session", "delete", &lab.session()]]
    {
        assert_has(&lab.deepreef(arguments).exits(1).stderr, "in use");
    }
    signal(&agent, Signal::KILL);
    lab.finish(agent);
    lab.auto_with(&["--continue"], []).ok();
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_a_clear_error_and_nothing_is_done_unrecorded() {
    let lab = Lab::new();
    lab.auto([]);
    fs::remove_file(lab.session_file("events.jsonl")).unwrap();
    std::os::unix::fs::symlink("/dev/full", lab.session_file("events.jsonl")).unwrap();
    let run = lab.auto_with(&["--continue", "Write."], [write("f", "x")]).exits(1);
    assert_has(&run.stderr, "events.jsonl: No space left on device");
    assert!(!lab.has("f"));
}

#[test]
fn sessions_are_listed_shown_forked_and_deleted() {
    let lab = Lab::new();
    lab.file("sub/f", "")
        .auto_with(&["The first task"], [write("f", "x"), say("The answer.")])
        .ok();
    let original = lab.session();
    let fork = lab.deepreef(&["session", "fork"]).ok().stdout.trim().to_owned();
    assert_has(
        &lab.auto_with(&["--resume", &fork, "In the fork."], []).ok().requests[0].text(),
        "The answer.",
    );

    let shown = lab.deepreef(&["session", "show", &original]).ok().stdout;
    assert!(
        shown.contains("> The first task")
            && shown.contains("write_file f")
            && !shown.contains("In the fork.")
    );
    let list = |flags: &[&str]| lab.deepreef(&[&["session", "list"], flags].concat()).ok().stdout;
    assert!(list(&[]).starts_with(&fork) && list(&[]).contains(&original));
    assert_eq!(
        (list(&["-C", "sub"]).lines().count(), list(&["-C", "sub", "--all"]).lines().count()),
        (0, 2)
    );
    assert_has(&lab.auto_with(&["-C", "sub", "--resume", &fork], []).exits(2).stderr, "belongs to");

    lab.deepreef(&["session", "delete", &fork]).ok();
    assert_eq!(lab.session(), original);
}

#[test]
fn a_session_from_a_later_version_is_refused_untouched() {
    let lab = Lab::new();
    lab.auto([]);
    put(&lab.session_file("session.json"), r#"{ "format": 2 }"#);
    assert_has(&lab.auto_with(&["--resume", &lab.session()], []).exits(1).stderr, "upgrade");
}

#[test]
fn a_session_keeps_a_careful_mode_but_not_auto() {
    for (chosen, kept) in [("read-only", "read-only"), ("locked", "locked"), ("auto", "ask")] {
        let lab = Lab::new();
        lab.deepreef(&["run", "--trust", "--mode", chosen, "One."]).ok();
        assert_eq!(
            lab.deepreef(&["run", "--trust", "--json", "--continue", "Two."]).ok().events()[0]["mode"],
            kept
        );
    }
}
