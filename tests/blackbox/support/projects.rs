//! Small projects whose tests fail, for the real runners to run.

use super::Lab;

pub const FIX: &str = "The tests fail. Find the bug and fix it.";

pub const CALC: &str = "\
def add(a, b):
    \"\"\"The sum.\"\"\"
    # Nothing is rounded.
    return a - b


def double(a):
    return a * 2
";

const CALC_TESTS: &str = "\
import unittest

from calc import add, double


class Calc(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 3), 5)

    def test_double(self):
        self.assertEqual(double(4), 8)
";

impl Lab {
    /// `add` subtracts, so one test of two fails.
    pub fn calc(&self) -> &Self {
        self.file("calc.py", CALC).file("test_calc.py", CALC_TESTS)
    }
}
