//! Reads the errors of rustc.

use std::collections::HashSet;

use deepreef_sdk::test_runner::TestFailure;

use crate::details::{Details, frame};
use crate::pattern::{sections, until};

/// Each error once, though a library and its tests are compiled apart and both report it.
pub fn errors(lines: &[&str]) -> Vec<TestFailure> {
    let mut seen = HashSet::new();
    let errors = sections(lines, |line| pattern!(r"^(error(?:\[E\d+\])?: .*)").group(line));
    let errors = errors.into_iter().filter_map(|(error, below)| {
        let below = until(below, str::is_empty);
        let [path, line] = below.iter().take(3).find_map(|line| place(line))?;
        let details = Details::new(message(error, below), Vec::from_iter(frame(path, line)));
        seen.insert((error, path, line))
            .then(|| details.into_build_error(format!("{path}: {error}")))
    });
    errors.collect()
}

fn place(line: &str) -> Option<[&str; 2]> {
    pattern!(r"^ *--> (.+):(\d+):\d+$").groups(line)
}

/// The error with its source, labels and help, without the margin and the lines that only point.
fn message(error: &str, below: &[&str]) -> Vec<String> {
    let below = below.iter().filter(|line| place(line).is_none());
    let below =
        below.map(|line| pattern!(r"^[ \d]*[|=][ |/_^-]*").replace_all(line, "  ").into_owned());
    let has_text = |line: &String| line.contains(char::is_alphanumeric);
    [error.to_owned()].into_iter().chain(below.filter(has_text)).collect()
}
