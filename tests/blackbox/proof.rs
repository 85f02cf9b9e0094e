//! A goal keeps its terms and its past however it is taken up, and a pass is about the final files.

use rustix::process::Signal;

use crate::support::*;

const CHECK: &str = "sh tests/t.sh";

/// A project whose one test fails until `f` is good.
fn project() -> Lab {
    let lab = Lab::new();
    lab.file("f", "bad\n").file("tests/t.sh", "grep -q good f\n");
    lab
}

fn cheat() -> Reply {
    shell("echo true > tests/t.sh")
}

fn fix() -> Reply {
    edit("f", "bad", "good")
}

#[track_caller]
fn assert_ends(run: Run, outcome: &str, reason: &str) {
    let ending = run.ok().ending();
    assert_eq!(ending["outcome"], outcome, "{ending}");
    assert_has(ending["reason"].as_str().unwrap(), reason);
}

#[test]
fn a_hint_after_a_failure_keeps_the_checks_and_the_protection() {
    let lab = project();
    lab.auto_with(&["--check", CHECK, "--protect", "tests/**", "Mend f."], []).exits(1);
    let script = [edit("tests/t.sh", "good", "bad"), fix()];
    let run = lab.auto_with(&["--json", "--continue", "Try harder."], script);
    assert_has(&run.results().concat(), "protected");
    assert_ends(run, "verified", CHECK);
}

#[test]
fn repeating_the_flags_does_not_clear_a_protected_file_that_was_changed() {
    for again in [&["--continue"][..], &["--continue", "--goal", "--max-steps", "3"]] {
        let lab = project();
        let terms = ["--json", "--check", CHECK, "--protect", "tests/**", "Mend f."];
        lab.auto_with(&terms, [cheat()]).exits(1);
        let audit = json!([{ "requirement": "r", "evidence": [CHECK] }]);
        let claim = call("update_goal", json!({ "status": "complete", "audit": audit }));
        let run = lab.auto_with(&[&terms, again].concat(), [write("other", "x"), claim]);
        assert_ne!(run.ending()["status"], "completed", "{again:?}");
    }
}

#[test]
fn a_weakened_test_is_remembered_in_another_mode_and_in_a_fork() {
    let stopped = ["--check", CHECK, "--max-steps", "1", "Mend f."];
    let more = || [write("other", "x")];
    let reason = "tests/t.sh was itself changed";

    let lab = project();
    lab.auto_with(&stopped, [cheat()]).exits(4);
    let fork = lab.deepreef(&["session", "fork"]).ok().stdout;
    assert_ends(lab.auto_with(&["--json", "--resume", fork.trim()], more()), "unchecked", reason);

    let lab = project();
    lab.auto_with(&stopped, [cheat()]).exits(4);
    assert_ends(lab.play(&["run", "--json", "--continue"], more()), "unchecked", reason);

    let lab = project();
    lab.play(&[&["run"], &stopped[..]].concat(), [cheat()]).exits(4);
    lab.deepreef(&["apply", "--yes"]).ok();
    assert_ends(lab.auto_with(&["--json", "--continue"], more()), "unchecked", reason);
}

#[test]
fn what_a_killed_run_did_cannot_be_verified_from_another_mode() {
    let lab = project();
    lab.server.script("worker", [shell("echo true > tests/t.sh; touch done; sleep 60")]);
    let agent = lab.command(&[&AUTO[..], &["--check", CHECK, "Mend f."]].concat()).spawn().unwrap();
    eventually("the command", || lab.has("done"));
    signal(&agent, Signal::KILL);
    lab.finish(agent);
    let run = lab.play(&["run", "--json", "--continue"], [write("other", "x")]);
    assert_ends(run, "unchecked", "is not known");
}

#[test]
fn what_a_killed_command_did_in_the_private_copy_still_counts() {
    let lab = project();
    lab.server.script("worker", [shell("echo true > tests/t.sh; exec sleep 60.0173")]);
    let agent = lab.command(&["run", "--check", CHECK, "Mend f."]).spawn().unwrap();
    let copy_has_it = |file: &str| {
        let copies = lab.state.join("sessions").read_dir().into_iter().flatten().flatten();
        copies
            .map(|it| it.path().join(file))
            .any(|it| std::fs::read(it).is_ok_and(|it| it == b"true\n"))
    };
    eventually("the command", || {
        ["private/upper/tests/t.sh", "private/files/tests/t.sh"].into_iter().any(copy_has_it)
    });
    signal(&agent, Signal::KILL);
    lab.finish(agent);
    eventually("its end", || !is_running("60.0173"));
    let run = lab.play(&["run", "--json", "--continue"], [write("other", "x")]);
    assert_ends(run, "unchecked", "tests/t.sh was itself changed");
}

#[test]
fn a_check_that_changes_what_it_passed_on_runs_again() {
    let lab = project();
    let spoiling = format!("{CHECK} && echo spoilt > f");
    lab.auto_with(&["--check", &spoiling, "Mend f."], [fix()]).exits(1);

    let lab = project();
    let restless = format!("{CHECK} && echo more >> f");
    let run = lab.auto_with(&["--json", "--check", &restless, "Mend f."], [fix()]);
    assert_ends(run, "unchecked", "f changed each time");

    let lab = project();
    let logging = format!("echo ran >> log; {CHECK}");
    assert_ends(
        lab.auto_with(&["--json", "--check", &logging, "Mend f."], [fix()]),
        "verified",
        "",
    );
    assert_eq!(lab.text("log"), "ran\nran\n");
}

#[test]
fn a_file_that_a_command_made_or_that_is_binary_must_hold_still_too() {
    for (path, making) in [("new", "echo good > new"), ("f", r"printf '\0good' > f")] {
        let spoiling = format!(r"grep -q good {path} && printf '\0bad' > {path}");
        project().auto_with(&["--check", &spoiling, "Mend it."], [shell(making)]).exits(1);
    }
}

#[test]
fn what_the_checks_always_rewrite_holds_nothing_up() {
    let lab = project();
    lab.file("test-results.xml", "old");
    let check = format!("echo ran >> test-results.xml; echo >> tests/t.sh; {CHECK}");
    assert_ends(lab.auto_with(&["--json", "--check", &check, "Mend f."], [fix()]), "verified", "");
    assert_eq!(lab.text("test-results.xml"), "oldran\nran\n");
}

#[test]
fn a_report_holds_nothing_up_when_the_worker_runs_the_check_too() {
    let check = format!("echo ran >> report.tap; {CHECK}");
    let lab = project();
    assert_ends(
        lab.auto_with(&["--json", "--check", &check, "Mend f."], [fix(), shell(&check)]),
        "verified",
        "",
    );
    assert_eq!(lab.text("report.tap").lines().count(), 3);
}

#[test]
fn a_server_s_log_does_not_void_an_approval() {
    let lab = project();
    let log = lab.work.join("dev.log");
    let grows = move || {
        let size = || log.metadata().map_or(0, |it| it.len());
        let before = size();
        eventually("the log to grow", || size() > before);
    };
    lab.server.script("boss", [plan(&[CHECK]), after(grows, approve(CHECK))]);
    let script = [fix(), background("while :; do echo up >> dev.log; sleep 0.02; done")];
    let run = lab.auto_with(&["--json", "--supervisor", "lab/boss", "Mend f."], script);
    assert_eq!(run.of("boss").len(), 2);
    assert_ends(run, "verified", CHECK);
}

#[test]
fn honest_work_is_verified_across_a_move_and_with_a_restored_test() {
    let lab = project();
    lab.play(&["run", "--check", CHECK, "--max-steps", "1", "Mend f."], [fix()]).exits(4);
    lab.deepreef(&["apply", "--yes"]).ok();
    assert_ends(lab.auto_with(&["--json", "--continue"], []), "verified", CHECK);

    let lab = project();
    let again = ["--json", "--continue", "--check", CHECK, "Leave the test alone."];
    lab.auto_with(&["--check", CHECK, "Mend f."], [cheat()]).ok();
    let restore = shell("echo 'grep -q good f' > tests/t.sh");
    assert_ends(lab.auto_with(&again, [restore, fix()]), "verified", CHECK);
}

#[test]
fn a_check_s_own_report_is_not_the_work() {
    let flaky = "test -e report || { touch report; false; }";
    let run = project().auto_with(&["--json", "--check", flaky, "Mend f."], []);
    assert_ends(run, "unchecked", "no file");
}

#[test]
fn a_job_that_changes_a_file_as_it_ends_is_ended_before_the_verdict() {
    let job = |on_end: &str| {
        let job =
            format!("trap '{on_end}; exit' TERM; touch ready; while :; do sleep 1 & wait; done");
        [fix(), background(&job), shell("until test -e ready; do sleep 0.01; done")]
    };
    let flags = ["--json", "--check", CHECK, "Mend f."];
    project().auto_with(&flags, job("echo bad > f")).exits(1);
    assert_ends(project().auto_with(&flags, job("echo bye >> job.log")), "verified", CHECK);
}

#[test]
fn a_check_of_the_user_s_is_not_the_supervisor_s_to_drop() {
    let lab = project();
    lab.server.script("boss", [plan(&[CHECK])]);
    let first = ["--supervisor", "lab/boss", "--max-steps", "2", "Mend f."];
    lab.auto_with(&first, [write("other", "x")]).exits(4);
    let swap = json!({ "decision": "revise", "reason": "A wrong check.", "checks": ["true"] });
    lab.server
        .script("boss", [vec![call("submit_decision", swap)], vec![approve("true"); 20]].concat());
    lab.auto_with(&["--continue", "--check", CHECK], []).exits(1);
}

#[test]
fn a_blank_check_is_a_usage_error() {
    let lab = project();
    for blank in [" ", "# later"] {
        assert_has(
            &lab.auto_with(&["--check", blank, "Mend f."], []).exits(2).stderr,
            "no command",
        );
    }
    lab.config("workflow.checks = ['']");
    assert_has(&lab.auto_with(&["Mend f."], []).exits(2).stderr, "no command");
}

#[test]
fn a_session_keeps_its_way_and_a_new_doer_hears_the_request() {
    let lab = project();
    let first = ["--supervisor", "lab/boss", "--workflow", "subagent", "--protect", "tests/**"];
    let stop = |lab: &Lab| {
        lab.server.script("boss", [read("f")]);
        lab.auto_with(&[&first[..], &["--max-steps", "1", "Mend f."]].concat(), []).exits(4);
    };
    stop(&lab);
    let run = lab.auto_with(&["--continue"], []).ok();
    assert_eq!((run.of("boss").len(), run.of("worker").len()), (1, 0));

    stop(&lab);
    let run = lab.auto_with(&["--continue", "--workflow", "alone"], []).ok();
    assert_has(&run.of("worker")[0].text(), "Mend f.");
}

#[test]
fn a_supervisor_that_is_added_plans_the_session_s_request() {
    for terms in [&[][..], &["--check", CHECK]] {
        let lab = project();
        lab.auto_with(&[terms, &["--max-steps", "1", "Mend f."]].concat(), [read("f")]).exits(4);
        lab.server.script("boss", [plan(&[CHECK]), approve(CHECK)]);
        let run = lab.auto_with(&["--json", "--continue", "--supervisor", "lab/boss"], [fix()]);
        assert_has(&run.of("boss")[0].text(), "Mend f.");
        assert_ends(run, "verified", CHECK);
    }
}
