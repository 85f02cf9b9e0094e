use deepreef_sdk::test_runner::TestRunner;

use super::workspace;
use crate::TestRunners;

const PYTEST: &str = "pytest -q --tb=short --continue-on-collection-errors -p no:cacheprovider";
const FUNCTIONS: &str = "def test_a():\n    assert True\n";
const TEST_CASE: &str = "class A(unittest.TestCase):\n    def test_a(self): pass\n";

fn commands(files: &[(&str, &str)]) -> Vec<String> {
    let _host = workspace(files);
    TestRunners::find().unwrap().into_iter().map(|suite| suite.command).collect()
}

fn package(script: &str) -> String {
    serde_json::json!({ "scripts": { "test": script } }).to_string()
}

#[test]
fn a_project_without_tests_has_no_suite() {
    let placeholder = package("echo \"Error: no test specified\" && exit 1");
    let files = [
        ("a.py", ""),
        ("package.json", &placeholder),
        ("Makefile", "test := 1\nall:\n"),
        ("node_modules/a/test.js", "assert(1)"),
    ];
    assert_eq!(commands(&files), [""; 0]);
}

#[test]
fn pytest_comes_before_unittest() {
    assert_eq!(
        commands(&[("test_a.py", TEST_CASE)]),
        [
            format!("python3 -m {PYTEST}"),
            format!("PYTHONPATH=. {PYTEST}"),
            "python3 -m unittest".into()
        ]
    );
}

#[test]
fn the_projects_own_environment_is_used() {
    let files = [
        (".gitignore", ".venv"),
        (".venv/pyvenv.cfg", ""),
        ("src/a.py", ""),
        ("tests/test_a.py", FUNCTIONS),
    ];
    assert_eq!(commands(&files), [format!("PYTHONPATH=src .venv/bin/python -m {PYTEST}")]);
    let files = [("uv.lock", ""), ("test_a.py", FUNCTIONS)];
    assert_eq!(commands(&files), [format!("uv run --no-sync python -m {PYTEST}")]);
}

#[test]
fn configuration_does_not_stop_pytest_at_the_first_failure() {
    assert!(commands(&[("pytest.ini", "[pytest]\naddopts = -xq\n")])[0].contains("--maxfail=0"));
}

#[test]
fn unittest_is_told_where_and_what_to_discover() {
    let last = |files: &[(&str, &str)]| commands(files).pop().unwrap();
    assert_eq!(last(&[("tests/test_a.py", TEST_CASE)]), "python3 -m unittest discover -s tests");
    assert_eq!(
        last(&[("tests/test_a.py", TEST_CASE), ("tests/__init__.py", "")]),
        "python3 -m unittest"
    );
    assert_eq!(last(&[("a_test.py", TEST_CASE)]), "python3 -m unittest discover -p '*test*.py'");
}

#[test]
fn django_comes_first_unless_pytest_knows_its_settings() {
    assert_eq!(
        commands(&[("manage.py", ""), ("shop/tests.py", TEST_CASE)])[0],
        "python3 manage.py test"
    );
}

#[test]
fn scripts_of_assertions_are_run_as_scripts() {
    let files = [("test_a.py", "assert 1"), ("tests/test_b c.py", "assert 2")];
    assert_eq!(commands(&files), ["python3 test_a.py && PYTHONPATH=. python3 'tests/test_b c.py'"]);
}

#[test]
fn the_test_script_runs_with_the_projects_manager_and_ends() {
    assert_eq!(
        commands(&[("package.json", &package("jest")), ("yarn.lock", "")]),
        ["yarn test", "npm test"]
    );
    assert_eq!(commands(&[("package.json", &package("vitest"))]), ["CI=true npm test"]);
    assert_eq!(commands(&[("package.json", &package("jest --watch"))]), ["npx --no-install jest"]);
}

#[test]
fn node_runs_only_files_that_need_no_other_runner() {
    assert_eq!(commands(&[("a.test.js", "require('node:test')")]), ["node --test"]);
    assert_eq!(commands(&[("tests/a.js", "assert(1)")]), ["node --test tests/a.js"]);
    assert_eq!(commands(&[("a.test.js", "it('a', () => assert(1))")]), [""; 0]);
}

#[test]
fn make_comes_after_the_languages_own_way() {
    let manifest = "[package]\n[workspace]\nmembers = ['a']\n";
    assert_eq!(
        commands(&[("Cargo.toml", manifest), ("go.mod", ""), ("Makefile", "lint check: all\n")]),
        ["cargo test --workspace --no-fail-fast", "go test ./...", "make check"]
    );
}
