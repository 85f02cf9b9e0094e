//! Reads the errors of tsc, and of compilers that print them as gcc and clang do.

use deepreef_sdk::test_runner::{Report, TestFailure};

use crate::details::{Details, frame};
use crate::pattern::{sections, until};
use crate::report;

pub fn read(lines: &[&str]) -> Option<Report> {
    let errors = sections(lines, heading).into_iter().map(|([path, line, error], below)| {
        build_error(path, line, error, until(below, |line| !line.starts_with(' ')))
    });
    let errors: Vec<_> = errors.collect();
    (!errors.is_empty()).then(|| report::of(0, errors))
}

/// A compiler's `error` at a place, with the lines that explain it.
pub fn build_error(path: &str, line: &str, error: &str, explanation: &[&str]) -> TestFailure {
    Details::new([error].iter().chain(explanation), Vec::from_iter(frame(path, line)))
        .into_build_error(format!("{path}: {error}"))
}

fn heading(line: &str) -> Option<[&str; 3]> {
    if !line.contains("error") {
        return None;
    }
    pattern!(r"^(\S.*?)\((\d+),\d+\): (error TS\d+: .*)")
        .groups(line)
        .or_else(|| pattern!(r"^(\S+?):(\d+):\d+ - (error TS\d+: .*)").groups(line))
        .or_else(|| pattern!(r"^(\S+?):(\d+):(?:\d+:)? (?:fatal )?(error: .*)").groups(line))
}
