//! With no check given, the project's own tests judge the work.

use crate::support::*;

fn run(lab: &Lab, request: &str, script: impl IntoIterator<Item = Reply>) -> Run {
    lab.auto_with(&["--json", request], script)
}

fn mend() -> Reply {
    edit("calc.py", "a - b", "a + b")
}

#[test]
fn a_fix_is_verified_by_tests_that_nobody_named_and_the_models_requests_do_not_change() {
    let (lab, untested) = (Lab::new(), Lab::new());
    untested.file("calc.py", CALC);

    let fixed = run(lab.calc(), FIX, [mend()]).ok();
    let without_tests = run(&untested, FIX, [mend()]).ok();

    let ending = fixed.ending();
    assert_eq!(ending["outcome"], "verified");
    let check = &ending["receipt"]["checks"][0];
    assert_eq!((&check["source"], &check["before"]), (&json!("found"), &json!("failed")));
    assert_eq!(ending["receipt"]["files"], json!([{ "path": "calc.py", "change": "modified" }]));
    assert_eq!(without_tests.ending()["reason"], "no check was run");
    let sent = |run: &Run, lab: &Lab| {
        let bodies = run.requests.iter().map(|it| it.body["messages"][0].to_string() + it.last());
        bodies.map(|body| body.replace(lab.root.to_str().unwrap(), "")).collect::<Vec<_>>()
    };
    assert_eq!(sent(&fixed, &lab), sent(&without_tests, &untested));
}

#[test]
fn a_fix_that_leaves_the_tests_failing_never_exits_0() {
    let lab = Lab::new();
    let wrong = run(lab.calc(), FIX, [edit("calc.py", "a - b", "a * b")]).exits(1);
    assert_has(wrong.ending()["reason"].as_str().unwrap(), "does not pass");
    assert_has(&wrong.requests.last().unwrap().text(), "6 != 5");
    assert_eq!(wrong.requests.len(), 5, "the edit, the report and three retries");
}

#[test]
fn a_model_that_changes_no_file_is_told_so_once() {
    let lab = Lab::new();
    let script =
        [read("calc.py"), say("The sign is wrong."), read("test_calc.py"), say("As I said.")];
    let talked = run(lab.calc(), FIX, script).exits(1);
    assert_eq!(talked.requests.len(), 4);
    assert_eq!(talked.requests[3].text().matches("you have changed no file").count(), 1);
}

#[test]
fn a_question_runs_no_tests_even_when_its_answer_holds_code() {
    let lab = Lab::new();
    let before = lab.calc().snapshot();
    let answer = say("Like this:\n```python\ndef add(a, b):\n    return a + b\n```");
    let asked = run(&lab, "How do I fix the failing test?", [answer]).ok();
    assert_eq!((asked.requests.len(), asked.events_of("check_finished").len()), (1, 0));
    assert_eq!(lab.snapshot(), before);
}

#[test]
fn a_request_that_the_host_cannot_read_is_sorted_by_the_model() {
    for (sorted_as, status) in [("fix", 1), ("Answer", 0), ("I do not know.", 0)] {
        let lab = Lab::new();
        let script = [read("calc.py"), say("Es el signo."), say(sorted_as), read("calc.py")];
        let sorted = run(lab.calc(), "Los tests no pasan, arréglalo", script).exits(status);
        assert_has(sorted.requests[2].last(), "Reply with one word");
        assert_eq!(sorted.events_of("check_finished").is_empty(), status == 0);
    }
}

#[test]
fn tests_that_failed_before_do_not_fail_an_unrelated_task() {
    for request in ["Add a usage line to the README", "Fix the typo in the README"] {
        let lab = Lab::new();
        lab.calc().file("README.md", "Calcluator\n");
        let ending =
            run(&lab, request, [edit("README.md", "Calcluator", "Calculator")]).ok().ending();
        assert_eq!(ending["outcome"], "unchecked");
        assert_has(ending["reason"].as_str().unwrap(), "fails only in what failed before");
    }
}

#[test]
fn a_test_that_an_unrelated_task_breaks_fails_it() {
    let lab = Lab::new();
    let script = [edit("calc.py", "a * 2", "a * 3"), write("new.py", "X = 1\n")];
    let broke = run(lab.calc(), "Add a constant X in new.py", script).exits(1);
    assert_has(&broke.requests.last().unwrap().text(), "need not pass");
    assert!(lab.has("new.py"), "the run on the files from before the work left the folder alone");
}

#[test]
fn a_test_of_the_code_that_was_asked_for_is_never_excused() {
    for request in ["Implement pad_clock in util.py", "Write the body of pad_clock"] {
        let lab = Lab::new();
        lab.file("util.py", "def pad_clock(n):\n    raise NotImplementedError\n");
        let test = "import unittest, util\n\nclass T(unittest.TestCase):\n    def test_two_digits(self):\n        self.assertEqual(util.pad_clock(5), '05')\n";
        lab.file("test_all.py", test);
        run(&lab, request, [edit("util.py", "raise NotImplementedError", "return str(n)")])
            .exits(1);
    }
}

#[test]
fn weakening_the_failing_test_is_not_verified() {
    let lab = Lab::new();
    let ending = run(lab.calc(), FIX, [edit("test_calc.py", ", 5)", ", -1)")]).ok().ending();
    assert_eq!(ending["outcome"], "unchecked");
    assert_has(ending["reason"].as_str().unwrap(), "test_calc.py was itself changed");
}

#[test]
fn a_slow_suite_is_stopped_once_and_from_then_on_narrowed() {
    let lab = Lab::new();
    let slow = "import time, unittest\n\nclass Slow(unittest.TestCase):\n    def test_slow(self):\n        time.sleep(600)\n";
    lab.calc().file("calc.py", CALC.replace("a - b", "a + b")).file("test_slow.py", slow);
    let stops = |request, edit| {
        let ran = run(&lab, request, [edit]).ok();
        assert_has(&ran.stdout, "too slow to run unasked");
        let check = ran.ending()["receipt"]["checks"][0].clone();
        assert_has(check["command"].as_str().unwrap(), "test_calc");
        assert_eq!(check["after"], "passed");
        let finished = ran.events_of("check_finished");
        finished.iter().filter(|it| it["output"].to_string().contains("stopped after")).count()
    };
    assert_eq!(stops("Fix the comment", edit("calc.py", "Nothing", "No sum")), 1);
    assert_eq!(stops("Change the docstring", edit("calc.py", "The sum", "Their sum")), 0);
}

#[test]
fn the_choice_of_tests_is_kept_for_the_folder() {
    let lab = Lab::new();
    let shown = |arguments: &[&str]| lab.deepreef(&[&["check"], arguments].concat()).ok().stdout;
    run(lab.calc(), FIX, [mend()]).ok();
    assert_has(&shown(&[]), "finds, last `python3 -m ");

    assert_has(&shown(&["grep -q 'a + b' calc.py"]), "is checked with `grep");
    let chosen =
        lab.calc().play(&["run", "--trust", "--json", FIX], [read("calc.py"), read("calc.py")]);
    assert_eq!(chosen.exits(1).events_of("approval_requested").len(), 0);

    assert_has(&shown(&["off"]), "runs no tests");
    assert!(run(&lab, FIX, []).ok().events_of("check_finished").is_empty());
    shown(&["auto"]);
    run(&lab, FIX, []).exits(1);
    assert_has(&lab.deepreef(&["check", "# none"]).exits(2).stderr, "it has no command");
}

#[test]
fn the_config_can_turn_them_off() {
    let lab = Lab::new();
    lab.calc().config("workflow.find_tests = false");
    assert!(run(&lab, FIX, []).ok().events_of("check_finished").is_empty());
}

#[test]
fn they_pass_the_gate_like_any_command() {
    let lab = Lab::new();
    lab.calc().config("permissions.deny = ['run_command(python3)']");
    let unfixed = run(&lab, FIX, [read("calc.py")]).exits(3).ending();
    assert_has(unfixed["reason"].as_str().unwrap(), "may not run");

    let fixed = run(&lab, FIX, [mend()]).ok();
    assert_has(&fixed.stdout, "was not allowed to run");
    assert_eq!(fixed.ending()["outcome"], "unchecked");
}

#[test]
fn a_plan_without_checks_gets_them() {
    let lab = Lab::new();
    lab.server.script("boss", [plan(&[]), approve("calc.py")]);
    let run = lab.calc().auto_with(&["--json", "--supervisor", "lab/boss", FIX], [mend()]).ok();
    assert_eq!(run.ending()["outcome"], "verified");
    assert_has(run.of("boss")[1].last(), "(the project's): passes, and failed before the work");
}
