use std::process::Command;

use deepreef_sdk::test_runner::TestRunner;

use super::{strings, workspace};
use crate::TestRunners;

const SIGN: &str = "\
def sign(n):
    if n < 0:
        return 1
    return 1
";
const TESTS: &str = "\
import unittest
from sign import sign
class SignTest(unittest.TestCase):
    def test_a_positive(self):
        self.assertEqual(sign(2), 1)
    def test_b_negative(self):
        self.assertEqual(sign(-2), -1)
";

/// Runs the traced command, and checks that only the failing test is said to run the faulty line.
fn check_coverage(command: &str, failing: &str) {
    let host = workspace(&[("sign.py", SIGN), ("tests/test_sign.py", TESTS)]);
    let traced = TestRunners::trace(command.into(), strings(&[failing])).unwrap().unwrap();
    let output =
        Command::new("bash").args(["-c", &traced]).current_dir(host.path()).output().unwrap();
    let rows = TestRunners::read_trace(String::from_utf8_lossy(&output.stdout).into()).unwrap();
    let rows: Vec<_> = rows
        .iter()
        .map(|row| (row.location.path.as_str(), row.location.line, row.failing, row.passing))
        .collect();
    assert_eq!(
        rows,
        [("sign.py", 3, 1, 0), ("sign.py", 2, 1, 1), ("tests/test_sign.py", 7, 1, 0)],
        "{output:?}"
    );
}

#[test]
fn unittest_is_traced() {
    check_coverage("python3 -m unittest discover -s tests", "test_sign.SignTest.test_b_negative");
}

#[test]
#[ignore = "needs pytest"]
fn pytest_is_traced() {
    check_coverage("python3 -m pytest -q -x", "tests/test_sign.py::SignTest::test_b_negative");
}

#[test]
fn other_commands_are_not_traced() {
    for command in ["npm test", "python3 test_a.py", "python3 manage.py test"] {
        assert_eq!(TestRunners::trace(command.into(), strings(&["a"])).unwrap(), None);
    }
}
