//! Reads Mocha's output: a tree of results, the totals, and then each failure under its number.

use deepreef_sdk::test_runner::{Report, TestFailure};

use super::{error, test_failure};
use crate::details::Details;
use crate::pattern::{number, sections, tally, until};
use crate::report;

pub fn read(lines: &[&str]) -> Option<Report> {
    if let Some(start) = lines.iter().position(|line| line.starts_with(" Exception during run: ")) {
        let mut lines = lines[start..].to_vec();
        lines[0] = lines[0].trim_start_matches(" Exception during run: ");
        return Some(report::of(0, vec![load_error(&lines).into_build_error("mocha")]));
    }
    let runs = sections(lines, |line| pattern!(r"^  (\d+) passing \(\w+\)$").group(line));
    if runs.is_empty() {
        return read_unfinished(lines);
    }
    let passed = runs.iter().map(|(passed, _)| number(passed)).fold(0, u32::saturating_add);
    let errors = runs
        .iter()
        .flat_map(|(_, below)| sections(below, |line| pattern!(r"^  \d+\) (.*)").group(line)));
    let failures = errors.map(|(outermost, below)| failure(outermost, below)).collect();
    let has_skipped = lines.iter().any(|line| pattern!(r"^  \d+ pending$").is_match(line));
    Some(Report { passed, failures, is_unavailable: passed == 0 && !has_skipped })
}

/// Counts the passes of a stopped run. A time with a fraction is from Node's own reporter.
fn read_unfinished(lines: &[&str]) -> Option<Report> {
    let is_pass =
        |line: &&&str| pattern!(r"^  +✔ ").is_match(line) && !pattern!(r"\.\d+ms\)").is_match(line);
    let passed = tally(lines.iter().filter(is_pass));
    (passed > 0).then(|| report::of(passed, Vec::new()))
}

fn load_error(lines: &[&str]) -> Details {
    error::uncaught(lines).unwrap_or_else(|| error::read(lines))
}

/// The titles of a failure take a line each, and a colon ends the last.
fn failure(outermost: &str, below: &[&str]) -> TestFailure {
    let lines: Vec<_> = [outermost].into_iter().chain(below.iter().copied()).collect();
    let end = until(&lines, |line| line.ends_with(':')).len().min(lines.len() - 1);
    let (titles, error) = lines.split_at(end + 1);
    let path: Vec<_> = titles.iter().map(|title| title.trim().trim_end_matches(':')).collect();

    let mut details = error::read(error);
    // Mocha indents the first line of a message, and not the others.
    if let Some(first) = details.message.iter_mut().find(|line| !line.is_empty()) {
        *first = first.trim_start().to_owned();
    }
    // Node's assertions bring a diff of their own, with the signs the other way round.
    if let Some(second) =
        details.message.iter().position(|line| line.trim() == "+ expected - actual")
        && details.message[..second].iter().any(|line| line.contains("+ actual"))
    {
        details.message.truncate(second);
    }
    test_failure(&path, details)
}
