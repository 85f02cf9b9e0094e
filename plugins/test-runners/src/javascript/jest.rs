//! Reads Jest's output: a `PASS` or `FAIL` line for each file, and a `●` heading for each failure.

use deepreef_sdk::test_runner::{Report, TestFailure};

use super::{error, test_failure};
use crate::details::{Details, frame};
use crate::name::SEPARATOR;
use crate::pattern::{count, sections, tally, until};
use crate::report;

pub fn read(lines: &[&str]) -> Option<Report> {
    let totals = lines.iter().find_map(|line| pattern!(r"^Tests: +(.*\d+ total)$").group(line));
    // After many files, the failures are printed a second time.
    let lines = until(lines, |line| {
        line == "Summary of all failing tests" || line.starts_with("Test Suites: ")
    });
    let file = pattern!(r"^(?:PASS|FAIL) (?:.* )?(\S+\.[cm]?[jt]sx?)(?: \(.*\))?$");
    let files = sections(lines, |line| file.group(line));
    if totals.is_none() && files.is_empty() {
        return None;
    }
    let ticks = || tally(lines.iter().filter(|line| line.trim_start().starts_with("✓ ")));
    let passed = totals.map_or_else(ticks, |totals| count(totals, "passed"));
    let mut failures: Vec<_> =
        files.iter().flat_map(|(file, below)| failures(file, below)).collect();
    // A test is printed once for each error in it and in its hooks.
    failures.dedup_by(|later, earlier| later.name == earlier.name);
    Some(report::of(passed, failures))
}

fn failures(file: &str, lines: &[&str]) -> Vec<TestFailure> {
    let errors = sections(lines, |line| line.strip_prefix("  ● ")).into_iter();
    let failures = errors.filter_map(|(heading, below)| match heading {
        "Console" => None,
        "Test suite failed to run" => Some(load_error(below).into_build_error(file)),
        _ => {
            let path: Vec<_> = [file].into_iter().chain(heading.split(SEPARATOR)).collect();
            Some(test_failure(&path, error::read(below)))
        }
    });
    failures.collect()
}

fn load_error(lines: &[&str]) -> Details {
    // A page of advice on configuration comes before a syntax error.
    let start = lines.iter().position(|line| line.trim_start().starts_with("SyntaxError"));
    let mut details = error::read(&lines[start.unwrap_or(0)..]);
    let place = pattern!(r"^\s*SyntaxError: (.+?): .*\((\d+):\d+\)$");
    let place = details.message.first().and_then(|line| place.groups(line));
    details.frames.extend(place.and_then(|[path, line]| frame(path, line)));
    details
}
