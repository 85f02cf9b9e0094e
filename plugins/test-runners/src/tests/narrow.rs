use deepreef_sdk::test_runner::{Selection, TestRunner};

use super::{strings, workspace};
use crate::TestRunners;

fn to_tests(command: &str, names: &[&str]) -> Option<String> {
    TestRunners::narrow(command.into(), Selection::Tests(strings(names))).unwrap()
}

fn to_files(command: &str, files: &[&str]) -> Option<String> {
    TestRunners::narrow(command.into(), Selection::Files(strings(files))).unwrap()
}

#[test]
fn each_runner_selects_tests_in_its_own_way() {
    let _host = workspace(&[("package.json", r#"{"scripts": {"test": "jest"}}"#)]);
    for (command, name, narrowed) in [
        (
            "PYTHONPATH=src python3 -m pytest -p a tests",
            "t.py::test_a",
            "PYTHONPATH=src python3 -m pytest -p a t.py::test_a",
        ),
        ("uv run --no-sync pytest --tb=short", "t.py", "uv run --no-sync pytest --tb=short t.py"),
        ("python3 -m unittest", "t.A.test_a", "python3 -m unittest -k '*t.A.test_a'"),
        ("npm test", "a.test.js › cart › adds", "npm test -- -t '(adds)$' a.test.js"),
        ("npx mocha", "cart › adds (#2)", "npx mocha --grep '(adds)$'"),
        (
            "cargo test --no-fail-fast",
            "src/lib.rs › a::b",
            "cargo test --no-fail-fast -- --exact a::b",
        ),
        ("go test ./...", "shop › TestA/b", "go test ./... -run '^(TestA)$'"),
    ] {
        assert_eq!(to_tests(command, &[name]).as_deref(), Some(narrowed));
    }
    let words = shlex::split(&to_tests("node --test a.js", &["a.b › c"]).unwrap()).unwrap();
    assert_eq!(words, ["node", "--test", "--test-name-pattern", r"^(a\.b)$", "a.js"]);
}

#[test]
fn a_name_stays_one_word_and_is_never_an_option() {
    let name = "t.py::test_a[it's $(date); `a` \"b\"]";
    assert_eq!(shlex::split(&to_tests("pytest", &[name]).unwrap()).unwrap(), ["pytest", name]);
    assert_eq!(to_tests("pytest", &["--basetemp=a.py"]), None);
}

#[test]
fn what_is_in_doubt_is_not_narrowed() {
    let _host = workspace(&[]);
    for command in [
        "pytest && ruff check",
        "pytest $TESTS",
        "pytest --cov shop",
        "echo pytest",
        "make test",
        "npm test",
    ] {
        assert_eq!(to_tests(command, &["t.py::test_a"]), None, "{command}");
    }
    assert_eq!(to_tests("pytest", &[]), None);
    assert_eq!(to_tests("cargo test", &["src/lib.rs - total (doctest)"]), None);
}

#[test]
fn files_select_the_tests_that_are_named_after_them_or_import_them() {
    let _host = workspace(&[
        ("tests/test_cart.py", ""),
        ("tests/test_order.py", "from shop import (\n    cart,\n)\n"),
        ("tests/test_user.py", "import os\ncart = 1\n"),
        ("test/order.js", "const { total } = require('../lib/cart.js');"),
        ("test/user.js", "const cart = require('../lib/user');"),
        ("cart/cart_test.go", ""),
    ]);
    let narrowed = |command, file| to_files(command, &[file]).unwrap();
    assert_eq!(narrowed("pytest", "shop/cart.py"), "pytest tests/test_cart.py tests/test_order.py");
    assert_eq!(
        narrowed("python -m unittest", "tests/test_user.py"),
        "python -m unittest -k '*test_user.*'"
    );
    assert_eq!(narrowed("node --test", "lib/cart.js"), "node --test test/order.js");
    assert_eq!(narrowed("go test ./...", "cart/cart.go"), "go test ./cart");
    assert_eq!(to_files("pytest", &["shop/tax.py"]), None);
}
