//! Reads the output of unittest, and of Django's runner, which is built on it.

use std::collections::HashSet;

use deepreef_sdk::test_runner::{Report, TestFailure};

use super::traceback;
use crate::details::Details;
use crate::pattern::{number, sections, tally, until};
use crate::report;

pub fn read(lines: &[&str]) -> Option<Report> {
    let runs = sections(lines, |line| pattern!(r"^Ran (\d+) tests? in ").group(line));
    let runs: Vec<_> =
        runs.iter().filter_map(|(ran, below)| Some((number(ran), set_aside(below)?))).collect();
    if runs.is_empty() {
        return read_unfinished(lines);
    }
    let heading = pattern!(r"^(?:FAIL|ERROR): (\S+) \(([^\s)]+)\) ?(.*)");
    let mut failures: Vec<_> = sections(lines, |line| heading.groups(line))
        .into_iter()
        .map(|([method, owner, subtest], below)| failure(method, owner, details(below, subtest)))
        .collect();
    // A test is printed once for each of its subtests that fails.
    let mut seen = HashSet::new();
    failures.retain(|failure| seen.insert(failure.name.clone()));

    let total = runs.iter().map(|&(ran, _)| ran).fold(0, u32::saturating_add);
    let set_aside = runs.iter().map(|&(_, set_aside)| set_aside).fold(0, u32::saturating_add);
    // A class's or module's fixture is not among the tests that ran.
    let is_fixture = |failure: &&TestFailure| {
        pattern!(r"\.(?:setUp|tearDown)(?:Class|Module)$").is_match(&failure.name)
    };
    let failed = tally(failures.iter().filter(|failure| !is_fixture(failure)));
    let lacks_pytest =
        |failure: &TestFailure| failure.message.ends_with("No module named 'pytest'");
    if failures.iter().any(lacks_pytest) && total <= failed {
        return Some(report::unavailable());
    }
    let passed = total.saturating_sub(failed).saturating_sub(set_aside);
    Some(Report { passed, failures, is_unavailable: total == 0 && set_aside == 0 })
}

/// Reads a verbose run that was stopped before its summary.
fn read_unfinished(lines: &[&str]) -> Option<Report> {
    let result = pattern!(r"^(test\w*) \(([\w.]+)\) \.\.\. ?(.*)");
    let results: Vec<_> = lines.iter().filter_map(|line| result.groups(line)).collect();
    let last = results.len().checked_sub(1)?;
    let failures =
        results.iter().enumerate().filter_map(|(index, &[method, owner, outcome])| match outcome {
            "FAIL" | "ERROR" => Some(failure(method, owner, Details::default())),
            "" if index == last => Some(failure(method, owner, Details::unfinished())),
            _ => None,
        });
    let passed = tally(results.iter().filter(|[.., outcome]| *outcome == "ok"));
    Some(report::of(passed, failures.collect()))
}

/// How many tests neither passed nor have a traceback, by the verdict below `Ran 5 tests`.
fn set_aside(lines: &[&str]) -> Option<u32> {
    let verdict = pattern!(r"^(?:OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$");
    let verdict = lines.iter().find_map(|line| verdict.group(line))?;
    let counts = verdict.split(", ").filter_map(|count| count.split_once('='));
    let counts = counts.filter(|(label, _)| !matches!(*label, "failures" | "errors"));
    Some(counts.map(|(_, count)| number(count)).fold(0, u32::saturating_add))
}

fn details(lines: &[&str], subtest: &str) -> Details {
    let is_rule = |line: &str| pattern!(r"^(?:-{70}|={70})$").is_match(line);
    let start = lines.iter().position(|line| is_rule(line)).map_or(0, |index| index + 1);
    let is_end = |line: &str| is_rule(line) || matches!(line, "Stdout:" | "Stderr:");
    let mut details = traceback::read(until(&lines[start..], is_end));
    if !subtest.is_empty() {
        details.message.insert(0, format!("In subtest {subtest}:"));
    }
    details
}

fn failure(method: &str, owner: &str, details: Details) -> TestFailure {
    if owner.starts_with("unittest.loader.") {
        return details.into_build_error(method);
    }
    // Since Python 3.11 the method is repeated after its class.
    let class =
        owner.strip_suffix(method).and_then(|class| class.strip_suffix('.')).unwrap_or(owner);
    details.into_test_failure(format!("{class}.{method}"), method)
}
