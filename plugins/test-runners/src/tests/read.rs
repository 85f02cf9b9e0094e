use std::fs;
use std::path::{Path, PathBuf};

use deepreef_sdk::test_runner::{Report, TestFailure, TestRunner};

use crate::TestRunners;

fn samples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src/tests/output")
}

fn read(output: &str) -> Option<Report> {
    TestRunners::read_report(output.into()).unwrap()
}

fn sample(name: &str) -> Report {
    read(&fs::read_to_string(samples().join(format!("{name}.txt"))).unwrap()).unwrap()
}

fn names(report: &Report) -> Vec<&str> {
    report.failures.iter().map(|failure| failure.name.as_str()).collect()
}

fn frames(failure: &TestFailure) -> Vec<String> {
    let frames = failure.frames.iter();
    frames
        .map(|frame| format!("{}:{}", frame.path.trim_start_matches("/project/"), frame.line))
        .collect()
}

#[test]
fn pytest_names_are_the_same_in_every_traceback_style() {
    for style in ["pytest-short", "pytest-long", "pytest-line"] {
        let report = sample(style);
        assert_eq!(report.passed, 1);
        assert_eq!(
            names(&report),
            [
                "tests/test_bad.py",
                "tests/test_tax.py",
                "tests/test_cart.py::test_milk",
                "tests/test_cart.py::test_total[a - b.c]",
                "tests/test_cart.py::TestCart::test_names",
                "tests/test_cart.py::TestCart::test_missing",
            ]
        );
        assert_eq!(report.failures[5].missing.as_deref(), Some("discount"), "{style}");
        assert_eq!(frames(&report.failures[5]), ["tests/test_cart.py:26"], "{style}");
    }
}

#[test]
fn pytest_details_have_values_and_project_frames_only() {
    let [syntax, import, fixture, total, list, _] = &sample("pytest-short").failures[..] else {
        panic!()
    };
    assert!(syntax.is_build_error && import.is_build_error && !fixture.is_build_error);
    assert_eq!(frames(syntax), ["tests/test_bad.py:1", "shop/bad.py:1"]);
    assert_eq!(syntax.message, "    def f(:\n          ^\nSyntaxError: invalid syntax");
    assert_eq!(import.missing.as_deref(), Some("tax"));
    assert_eq!(frames(fixture), ["tests/test_cart.py:8", "shop/cart.py:9"]);
    assert_eq!(total.title.as_deref(), Some("test_total"));
    assert_eq!(total.message, "assert 4 == 3\n +  where 4 = total([1, 2])");
    assert!(list.message.ends_with("At index 0 diff: 'tea' != 'milk'"));
}

#[test]
fn a_test_with_failing_subtests_is_one_failure_and_no_pass() {
    for runner in ["unittest", "unittest-verbose", "pytest-subtests"] {
        let report = sample(runner);
        assert_eq!((report.passed, report.failures.len()), (1, 3), "{runner}");
        assert!(report.failures[2].message.ends_with("AssertionError: 2 != 1"), "{runner}");
    }
}

#[test]
fn unittest_names_are_the_same_in_old_and_new_pythons() {
    assert_eq!(names(&sample("unittest")), names(&sample("unittest-verbose")));
    assert_eq!(sample("unittest").failures[0].name, "test_cart.CartTest.test_price");
    let report = sample("unittest-import");
    assert_eq!(names(&report), ["test_bad", "test_tax"]);
    assert!(report.failures.iter().all(|failure| failure.is_build_error));
}

#[test]
fn javascript_runners_agree_on_one_suite() {
    for (runner, count) in
        [("node-tap", 6), ("node-spec", 6), ("jest", 5), ("vitest", 5), ("mocha", 4)]
    {
        let report = sample(runner);
        assert_eq!((report.passed, report.failures.len()), (1, count), "{runner}");
        let titled =
            |title| report.failures.iter().find(|it| it.title.as_deref() == Some(title)).unwrap();
        assert!(titled("adds # up").name.ends_with("cart › sums › adds # up"), "{runner}");
        assert_eq!(titled("discounts").missing.as_deref(), Some("discount"), "{runner}");
        let frames = frames(titled("has a price"));
        assert!(
            matches!(&frames[..], [test, cause] if test.ends_with(":8") && cause == "cart.js:3"),
            "{runner}"
        );
    }
}

#[test]
fn node_says_which_value_was_expected() {
    assert!(sample("node-tap").failures[0].message.ends_with("4 !== 3\nexpected: 3, actual: 4"));
    assert!(sample("node-spec").failures[0].message.ends_with("4 !== 3\nactual: 4, expected: 3"));
}

#[test]
fn a_file_that_does_not_load_is_a_build_error() {
    for runner in ["node-tap", "node-spec"] {
        let [.., script, import] = &sample(runner).failures[..] else { panic!() };
        assert_eq!((script.name.as_str(), script.is_build_error), ("plain.test.js", false));
        assert!(import.is_build_error);
        assert_eq!(import.missing.as_deref(), Some("tax"));
    }
    assert_eq!(frames(&sample("jest-syntax").failures[0]), ["bad/syn.test.js:1", "bad/syn.js:2"]);
    assert!(sample("vitest").failures[0].is_build_error);
}

#[test]
fn an_uncaught_error_is_one_failure() {
    assert_eq!(names(&sample("node-uncaught")), ["plain.test.js"]);
    assert_eq!(sample("python-traceback").failures[0].message, "ValueError: no price for milk");
    let output = "Traceback (most recent call last):\n  File \"t.py\", line 2, in <module>\n    assert f() == 3\n           ^^^^^^^^\nAssertionError\n";
    assert_eq!(read(output).unwrap().failures[0].message, "    assert f() == 3\nAssertionError");
}

#[test]
fn cargo_failures_are_named_by_binary_and_without_lines() {
    let report = sample("cargo");
    assert_eq!(report.passed, 1);
    assert_eq!(
        names(&report),
        [
            "src/lib.rs › tests::adds",
            "src/lib.rs › tests::errs",
            "src/lib.rs › tests::panics",
            "tests/a.rs › same",
            "tests/b.rs › same",
            "tests/deep.rs › deep",
            "src/lib.rs - total (doctest)",
        ]
    );
    assert_eq!(
        report.failures[0].message,
        "assertion `left == right` failed\n  left: 4\n right: 3"
    );
}

#[test]
fn go_is_read_alike_with_and_without_verbosity() {
    let (quiet, verbose) = (sample("go"), sample("go-verbose"));
    assert_eq!((quiet.passed, verbose.passed), (1, 3));
    assert_eq!(quiet.failures, verbose.failures);
    let [_, panic, total, subtest] = &quiet.failures[..] else { panic!() };
    assert_eq!(frames(panic), ["boom/boom_test.go:3", "boom/boom.go:2"]);
    assert_eq!(total.message, "got 4, want 3");
    assert_eq!(subtest.name, "example.com/shop/cart › TestSub/a_b");
}

#[test]
fn compiler_errors_give_the_missing_name_and_its_place() {
    for (compiler, missing, place) in [
        ("cargo-build", "totl", "src/lib.rs:13"),
        ("tsc", "tax", "t/a.ts:2"),
        ("gcc", "tax", "a.c:1"),
        ("go", "Tax", "bad/bad_test.go:3"),
    ] {
        let error = sample(compiler).failures.into_iter().find(|it| it.missing.is_some()).unwrap();
        assert!(error.is_build_error && !error.name.contains(place), "{compiler}");
        assert_eq!(
            (error.missing.as_deref(), frames(&error)),
            (Some(missing), vec![place.to_owned()])
        );
    }
}

#[test]
fn an_attribute_of_a_built_in_type_is_not_missing() {
    let missing = |owner| {
        crate::missing::name(&format!("AttributeError: '{owner}' object has no attribute 'add'"))
    };
    assert_eq!(
        (missing("NoneType"), missing("list"), missing("Cart")),
        (None, None, Some("add".into()))
    );
}

#[test]
fn output_that_is_cut_off_never_shows_more_passes() {
    for entry in fs::read_dir(samples()).unwrap() {
        let output = fs::read_to_string(entry.unwrap().path()).unwrap();
        // pytest marks a test as passed before it tells of its failing subtests.
        let most = read(&output).unwrap().passed + u32::from(output.contains("SUBFAILED"));
        for (end, _) in output.match_indices('\n') {
            let passed = read(&output[..end]).map_or(0, |report| report.passed);
            assert!(passed <= most, "{passed} passes in:\n{}", &output[..end]);
        }
    }
}

#[test]
fn a_stopped_run_gives_what_is_known() {
    assert_eq!(read("..F.").unwrap().passed, 3);
    let output = "=== test session starts ===\nt.py::test_a PASSED [ 50%]\nt.py::test_b ";
    let report = read(output).unwrap();
    assert_eq!((report.passed, names(&report)), (1, vec!["t.py::test_b"]));
}

#[test]
fn a_runner_that_is_absent_or_finds_no_test_is_unavailable() {
    for output in [
        "/usr/bin/python3: No module named pytest\n",
        "bash: line 1: pytest: command not found\n",
        "bash: line 1: .venv/bin/python: No such file or directory\n",
        "> jest\n\nsh: 1: jest: not found\n",
        "\nno tests ran in 0.01s\n",
        "Ran 0 tests in 0.000s\n\nOK\n",
        "TAP version 13\n1..0\n# tests 0\n# pass 0\n",
        "?   \texample.com/shop\t[no test files]\n",
    ] {
        assert!(read(output).unwrap().is_unavailable, "{output}");
    }
    assert_eq!(read("All is well.\n"), None);
    assert_eq!(read(""), None);
}

#[test]
fn several_runners_add_up_and_a_logged_traceback_is_no_failure() {
    let output = "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\nOSError\nRan 2 tests in 0.1s\n\nOK\nrunning 1 test\ntest a ... ok\n";
    assert_eq!(
        read(output),
        Some(Report { passed: 3, failures: Vec::new(), is_unavailable: false })
    );
}

#[test]
fn long_messages_are_cut_and_equal_names_are_numbered() {
    let error = format!("a.c:1:1: error: no\n{}", format!(" {}\n", "é".repeat(500)).repeat(30));
    let report = read(&error.repeat(2)).unwrap();
    assert_eq!(names(&report), ["a.c: error: no", "a.c: error: no (#2)"]);
    let lengths: Vec<_> =
        report.failures[0].message.lines().map(|line| line.chars().count()).collect();
    assert_eq!((lengths.len(), lengths.iter().max()), (12, Some(&200)));
}
