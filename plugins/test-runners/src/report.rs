//! One report from output that any number of runners may have written.

use deepreef_sdk::test_runner::{Report, TestFailure};

use crate::javascript::{self, jest, mocha, node_spec, node_tap, vitest};
use crate::python::{self, pytest, unittest};
use crate::{cargo, compiler, go, name};

/// Gives `None` for output that is not of its runner.
type Reader = fn(&[&str]) -> Option<Report>;

const RUNNERS: [Reader; 9] = [
    pytest::read,
    unittest::read,
    node_tap::read,
    node_spec::read,
    jest::read,
    vitest::read,
    mocha::read,
    cargo::read,
    go::read,
];

/// For output that no runner claims. A test that passes may print any of these too.
const FALLBACKS: [Reader; 4] =
    [read_absent_runner, python::read_progress, python::read_uncaught, javascript::read_uncaught];

pub fn read(output: &str) -> Option<Report> {
    // A project's configuration can force colour.
    let output = if output.contains('\x1b') {
        pattern!(r"\x1b\[[\d;?]*[A-Za-z]").replace_all(output, "")
    } else {
        output.into()
    };
    let lines: Vec<_> = output.lines().collect();

    let mut reports: Vec<_> = RUNNERS.iter().filter_map(|read| read(&lines)).collect();
    if reports.iter().all(|report| report.failures.is_empty()) {
        reports.extend(compiler::read(&lines));
    }
    let sum = reports.into_iter().reduce(add);
    let mut report = sum.or_else(|| FALLBACKS.iter().find_map(|read| read(&lines)))?;
    report.is_unavailable &= report.passed == 0 && report.failures.is_empty();
    name::make_distinct(&mut report.failures);
    Some(report)
}

/// The report of a runner that started.
pub fn of(passed: u32, failures: Vec<TestFailure>) -> Report {
    Report { passed, failures, is_unavailable: false }
}

/// The report of a runner that is not installed, or found no test.
pub fn unavailable() -> Report {
    Report { passed: 0, failures: Vec::new(), is_unavailable: true }
}

fn add(mut sum: Report, report: Report) -> Report {
    sum.passed = sum.passed.saturating_add(report.passed);
    sum.failures.extend(report.failures);
    sum.is_unavailable &= report.is_unavailable;
    sum
}

fn read_absent_runner(lines: &[&str]) -> Option<Report> {
    let signs = [
        pattern!(
            r"^(?:\S*sh|make\S*|\S*env): (?:(?:line )?\d+: )?\S*?\b(?:python[\d.]*|pytest|uv|poetry|pdm|pipenv|node|np[mx]|pnpm|yarn|bun|jest|vitest|mocha|react-scripts|tsx?|tsc|ava|tap|c8|nyc|cross-env|cargo|go|make)\W*: (?:(?:command )?not found|No such file|cannot execute)"
        ),
        pattern!(r"^\S+: No module named '?(?:pytest|django)'?$"),
        pattern!(r"^(?:error: Failed to spawn|Command not found): "),
        pattern!(r"^npm (?:ERR!|error) (?:Missing script|npx canceled)|^Error: no test specified"),
        pattern!(r"^(?:Error: )?No test(?:s| files) found"),
        pattern!(r"^make\S*: \*\*\* No rule to make target .(?:test|check).\."),
        pattern!(r"^error: rustup could not choose|^no packages to test"),
    ];
    lines.iter().any(|line| signs.iter().any(|sign| sign.is_match(line))).then(unavailable)
}
