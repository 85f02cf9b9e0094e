//! What a run of checks showed for each test, and how two such runs compare.

use std::collections::BTreeSet;
use std::time::Duration;

use deepreef_protocol::{CheckRun, CheckStatus, Location, TestFailure, TestReport};
use serde::{Deserialize, Serialize};

use crate::intent::identifiers;

const MESSAGE_LINES: usize = 12;
const LOCATIONS: usize = 20;

/// The results of one or more checks. A check whose output no plugin reads counts as one test.
#[derive(Debug, Clone, Default)]
pub struct TestResults {
    pub passed: u32,
    pub failures: Vec<TestFailure>,
    pub timed_out: bool,
    /// The runner is not installed, or it found no test.
    pub is_unavailable: bool,
    pub duration: Duration,
}

impl TestResults {
    /// The exit status decides: a failed run always has a failure, and a passed one has none.
    pub fn of(command: &str, run: &CheckRun, report: Option<TestReport>) -> Self {
        let has_passed = run.status == CheckStatus::Passed;
        let TestReport { passed, mut failures, is_unavailable } =
            report.unwrap_or(TestReport { passed: has_passed.into(), ..TestReport::default() });
        if has_passed {
            failures.clear();
        } else if failures.is_empty() || run.timed_out {
            failures.push(whole_check(command, run));
        }
        Self { passed, failures, timed_out: run.timed_out, is_unavailable, duration: run.duration }
    }

    pub fn merge(&mut self, other: Self) {
        self.passed += other.passed;
        self.failures.extend(other.failures);
        self.timed_out |= other.timed_out;
        self.duration += other.duration;
    }

    pub fn failing_names(&self) -> BTreeSet<&str> {
        self.failures.iter().map(|failure| failure.name.as_str()).collect()
    }

    /// Some tests never ran, so a test that is not among the failures may still fail.
    pub fn is_cut_short(&self) -> bool {
        self.timed_out || self.failures.iter().any(|failure| failure.is_build_error)
    }

    /// Nothing that was seen to pass in `earlier` fails or has vanished.
    pub fn breaks_nothing_of(&self, earlier: &Self) -> bool {
        let fails_anew = !self.failing_names().is_subset(&earlier.failing_names());
        !self.timed_out && self.passed >= earlier.passed && (earlier.is_cut_short() || !fails_anew)
    }

    /// More tests pass than in `earlier`, or fewer errors keep them from running, and none broke.
    pub fn improves_on(&self, earlier: &Self) -> bool {
        let (now, before) = (self.failing_names(), earlier.failing_names());
        let is_better = if earlier.is_cut_short() && !self.is_cut_short() {
            self.passed > 0 || !self.failures.is_empty()
        } else if earlier.is_cut_short() {
            now.len() < before.len() && now.is_subset(&before)
        } else {
            now.len() < before.len() && self.passed > earlier.passed
        };
        is_better && self.breaks_nothing_of(earlier)
    }
}

/// A test that failed before the work, and need not pass after it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Excuse {
    pub test: String,
    /// The kind of error. Once that changes, the work has reached the test after all.
    error: String,
}

impl Excuse {
    pub fn of(failure: &TestFailure) -> Self {
        // What follows holds values, such as addresses and times, that differ from run to run.
        let error = identifiers(&failure.message).next().filter(|_| failure.title.is_some());
        Self { test: failure.name.clone(), error: error.unwrap_or_default().to_owned() }
    }
}

fn whole_check(command: &str, run: &CheckRun) -> TestFailure {
    let lines: Vec<_> = run.output.lines().filter(|line| !line.trim().is_empty()).collect();
    let message = match run.timed_out {
        true => "The tests never finish: the code is in an endless loop.".to_owned(),
        false => lines[lines.len().saturating_sub(MESSAGE_LINES)..].join("\n"),
    };
    let location = |word: &str| {
        let mut parts = word.split(':');
        let path = parts.next().filter(|path| path.contains('.'))?.to_owned();
        Some(Location { path, line: parts.next()?.parse().ok()? })
    };
    let words = run.output.split([' ', '\n', '\t', '(', ')', '"']);
    let frames = words.filter_map(location).take(LOCATIONS).collect();
    TestFailure { name: command.to_owned(), message, frames, ..TestFailure::default() }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A name that starts with `E` is a build error.
    fn results(passed: u32, failing: &[&str]) -> TestResults {
        let failure = |name: &&str| TestFailure {
            name: (*name).to_owned(),
            is_build_error: name.starts_with('E'),
            ..TestFailure::default()
        };
        TestResults {
            passed,
            failures: failing.iter().map(failure).collect(),
            ..Default::default()
        }
    }

    #[test]
    fn an_improvement_mends_a_test_and_loses_none() {
        for (now, before, expected) in [
            (results(3, &["a"]), results(2, &["a", "b"]), true),
            (results(3, &["c"]), results(2, &["a", "b"]), false),
            (results(2, &["a"]), results(2, &["a", "b"]), false),
            (results(0, &[]), results(2, &["a"]), false),
            (results(0, &["E1"]), results(0, &["a", "b"]), false),
            (results(0, &["a", "b"]), results(0, &["E1"]), true),
            (results(0, &["E1"]), results(0, &["E1", "E2"]), true),
            (results(0, &["E3"]), results(0, &["E1", "E2"]), false),
            (results(0, &[]), results(0, &["E1"]), false),
        ] {
            assert_eq!(now.improves_on(&before), expected, "{now:?} after {before:?}");
        }
    }
}
