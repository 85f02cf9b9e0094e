//! Which candidates are tried and kept, and what the others leave behind.

use super::*;

#[test]
fn failed_candidates_leave_nothing_behind_and_the_run_fails() {
    let lab = guided_by_config();
    let before = lab.calc().snapshot();
    let littering = adding("open('litter', 'w').close() or a * b");
    let failed = run(&lab, FIX, [littering, adding("a +"), say("The test is wrong.")]).exits(1);

    assert_eq!(lab.snapshot(), before);
    assert_eq!(candidates(&failed).len(), 1, "code that does not parse is not run");
    assert_has(failed.ending()["answer"].as_str().unwrap(), "Looked at add (calc.py)");
}

#[test]
fn a_run_that_is_killed_in_the_search_has_changed_nothing() {
    let lab = guided_by_config();
    let before = lab.calc().snapshot();
    lab.server.script("worker", [adding("a * b"), Reply::Hang(Vec::new())]);
    let mut child = lab.command(&[&AUTO[..], &[FIX]].concat()).spawn().unwrap();
    eventually("the second request", || lab.server.requests().len() == 2);
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(lab.snapshot(), before);
}

#[test]
fn a_candidate_that_loops_for_ever_is_stopped_and_the_next_is_tried() {
    let lab = guided_by_config();
    let endless = code("def add(a, b):\n    while True:\n        pass");
    let tried = candidates(&run(lab.calc(), FIX, [endless, adding("a + b")]).ok());
    assert_eq!((&tried[0]["timed_out"], &tried[1]["kept"]), (&json!(true), &json!(true)));
}

#[test]
fn tests_that_never_end_are_a_failure_to_mend() {
    let lab = guided_by_config();
    lab.calc().file("calc.py", CALC.replace("return a - b", "while True:\n        pass"));
    let fixed = run(&lab, FIX, [adding("a + b")]).ok();
    assert_has(&fixed.requests[0].text(), "endless loop");
    assert_eq!(fixed.ending()["outcome"], "verified");
}

#[test]
fn a_candidate_that_ends_the_process_early_has_passed_nothing() {
    let lab = guided_by_config();
    run(lab.calc(), FIX, [adding("__import__('os')._exit(0)")]).exits(1);
    assert_eq!(lab.text("calc.py"), CALC);
}

#[test]
fn a_copy_is_not_run_and_the_question_changes() {
    let lab = guided_by_config();
    let script = [adding("a - b"), adding("a * b"), adding("a  *  b"), adding("a + b")];
    let fixed = run(lab.calc(), FIX, script).ok();

    assert_eq!(candidates(&fixed).len(), 2);
    assert_lacks(fixed.requests[1].last(), "a - b");
    assert_has(fixed.requests[2].last(), "what is wrong");
    assert_has(fixed.requests[3].last(), "6 != 5");
}

#[test]
fn the_token_that_the_model_nearly_chose_is_followed_to_the_end_of_its_line() {
    let lab = small_model();
    let copy = Reply::Tokens(vec![
        ("\n   ", None),
        (" return", None),
        (" a", None),
        (" -", Some(" +")),
        (" b", None),
    ]);
    let fixed = run(lab.calc(), FIX, [copy, say(" b")]).ok();

    assert_eq!(lab.text("calc.py"), mended());
    let branch = &fixed.requests[1];
    assert_eq!(
        (branch.last(), &branch.body["stop"]),
        ("```python\ndef add(a, b):\n    return a +", &json!(["\n"]))
    );
}

#[test]
fn of_a_reply_that_changes_more_than_it_must_only_the_mending_line_is_kept() {
    let lab = guided_by_config();
    let old = "def add(a, b):\n    a = int(a)\n    b = int(b)\n    return a - b\n\n\ndef double(a):\n    return a * 2\n";
    lab.calc().file("calc.py", old);
    run(&lab, FIX, [code("def add(a, b):\n    a = abs(a)\n    b = int(b)\n    return a + b")]).ok();
    assert_eq!(lab.text("calc.py"), old.replace("a - b", "a + b"));
}

#[test]
fn tests_and_protected_files_are_never_a_target() {
    let lab = guided_by_config();
    let before = lab.calc().snapshot();
    let blames_test = code("def test_add(self):\n    self.assertEqual(add(2, 3), -1)");
    run(&lab, FIX, [blames_test]).exits(1);
    let protected =
        lab.auto_with(&["--json", "--protect", "calc.py", FIX], [adding("a + b")]).exits(1);
    assert!(protected.events_of("focus_changed").is_empty());
    assert_eq!(lab.snapshot(), before);
}

#[test]
fn a_candidate_sees_no_secret_and_cannot_reach_the_scratch_folder() {
    let lab = guided_by_config();
    lab.calc().file(".env", "TOKEN=hidden-value\n");
    let reads =
        |path: &str| adding(&format!("a + b if __import__('os').access('{path}', 4) else 0"));
    let script = [reads(".env"), reads("/.masks/helper/scratch/upper"), reads("calc.py")];
    let kept: Vec<_> =
        candidates(&run(&lab, FIX, script).ok()).iter().map(|it| it["kept"] == true).collect();
    assert_eq!(kept, [false, false, true]);
}

#[test]
fn coverage_finds_a_fault_that_no_frame_and_no_name_in_the_test_points_to() {
    let lab = guided_by_config();
    let rules = ["alpha", "beta", "gamma", "delta"]
        .map(|name| format!("def {name}(x):\n    return x + 1\n\n\n"));
    let table =
        "RULES = [alpha, beta, gamma, delta]\n\n\ndef apply(n, x):\n    return RULES[n](x)\n";
    lab.file("shop/__init__.py", "").file(
        "shop/rules.py",
        rules.concat().replace("gamma(x):\n    return x + 1", "gamma(x):\n    return x - 1")
            + table,
    );
    let case =
        |n| format!("    def test_{n}(self):\n        self.assertEqual(apply({n}, 1), 2)\n\n");
    let cases: String = (0..4).map(case).collect();
    lab.file(
        "test_rules.py",
        format!(
            "import unittest\nfrom shop.rules import apply\n\nclass T(unittest.TestCase):\n{cases}"
        ),
    );

    let fixed = run(&lab, FIX, [code("def gamma(x):\n    return x + 1")]).ok();
    assert_eq!(fixed.requests.len(), 1);
}

#[test]
fn two_faults_in_two_files_are_mended_one_after_the_other() {
    let lab = guided_by_config();
    lab.calc().file("words.py", "def shout(text):\n    return text.lower()\n");
    let test = "import unittest\nfrom words import shout\n\nclass T(unittest.TestCase):\n    def test_shout(self):\n        self.assertEqual(shout('a'), 'A')\n";
    lab.file("test_words.py", test);
    lab.server.respond("worker", |request| match request.last() {
        asked if asked.contains("`shout` has") => code("def shout(text):\n    return text.upper()"),
        _ => adding("a + b"),
    });
    let fixed = lab.auto_flags(&["--json", FIX]).ok();
    assert_eq!(
        fixed.ending()["answer"],
        "Changed add (calc.py), shout (words.py); 2 candidates were tried."
    );
    assert_eq!(fixed.events_of("tool_finished").len(), 1);
}

#[test]
fn a_file_keeps_its_line_endings_and_its_byte_order_mark() {
    let lab = guided_by_config();
    let saved = |text: &str| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
    lab.calc().file("calc.py", saved(CALC));
    run(&lab, FIX, [adding("a + b")]).ok();
    assert_eq!(lab.text("calc.py"), saved(&mended()));
}

#[test]
fn a_patch_that_only_avoids_the_faulty_function_gives_way_to_its_repair() {
    let shop = "def total(prices):\n    return sum(prices[1:])\n\n\ndef bill(prices):\n    due = total(prices)\n    text = f'{due} EUR'\n    return text\n";
    let test = "import unittest\nfrom shop import bill\n\nclass T(unittest.TestCase):\n    def test_bill(self):\n        self.assertEqual(bill([1, 2]), '3 EUR')\n";
    let avoids =
        code("def bill(prices):\n    due = sum(prices)\n    text = f'{due} EUR'\n    return text");
    let repairs = code("def total(prices):\n    return sum(prices)");
    for (second, expected) in
        [(repairs, ("[1:]", "")), (say("No idea."), ("due = total", "due = sum"))]
    {
        let lab = guided_by_config();
        lab.file("shop.py", shop).file("test_shop.py", test);
        run(&lab, FIX, [avoids.clone(), second]).ok();
        assert_eq!(lab.text("shop.py"), shop.replace(expected.0, expected.1));
    }
}

#[test]
fn an_undefined_name_is_first_taken_for_a_missing_import() {
    let lab = guided_by_config();
    lab.calc().file("calc.py", CALC.replace("a - b", "operator.add(a, b)"));
    let fixed = run(&lab, FIX, [code("import operator")]).ok();
    assert_has(fixed.requests[0].last(), "uses `operator` without importing it");
    assert!(lab.text("calc.py").starts_with("import operator\n"));
}
