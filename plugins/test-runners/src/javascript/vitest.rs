//! Reads Vitest's output: a line for each file as it ends, and at last each error under `FAIL`.

use deepreef_sdk::test_runner::Report;

use super::{error, test_failure};
use crate::pattern::{count, number, sections, until};

pub fn read(lines: &[&str]) -> Option<Report> {
    lines.iter().find(|line| pattern!(r"^ +(?:RUN +v\d|Test Files +\d)").is_match(line))?;
    let heading = pattern!(r"^ FAIL +(?:\|.*?\| +)?(.+?)( \[ .* \])?$");
    let mut failures = Vec::new();
    let mut error: &[&str] = &[];
    for ([name, file], below) in sections(lines, |line| heading.groups(line)).into_iter().rev() {
        // Tests with the same error have their headings together above it.
        if !below.is_empty() {
            error = until(below, |line| line.starts_with('⎯'));
        }
        failures.push(if file.is_empty() {
            test_failure(&name.split(" > ").collect::<Vec<_>>(), error::read(error))
        } else {
            error::read(error).into_build_error(name)
        });
    }
    failures.reverse();

    let passed = match lines.iter().find_map(|line| pattern!(r"^ +Tests  (.*)").group(line)) {
        Some(totals) => count(totals, "passed"),
        None => {
            let files =
                lines.iter().filter_map(|line| pattern!(r"^ ✓ .*\((\d+) tests?\)").group(line));
            files.map(number).fold(0, u32::saturating_add)
        }
    };
    let is_unavailable = lines.iter().any(|line| line.starts_with("No test files found"));
    Some(Report { passed, failures, is_unavailable })
}
