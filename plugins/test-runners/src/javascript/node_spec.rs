//! Reads the `spec` reporter of `node --test`, its default since Node 23.
//!
//! It prints a tree of results, the totals, and then each error under its test's bare title.

use deepreef_sdk::test_runner::Report;

use super::{error, is_source_file, test_failure};
use crate::pattern::{after_last, indentation, number, sections, until};

/// A suite, or a test with subtests, whose result has not been printed yet.
struct Group<'t> {
    depth: usize,
    title: &'t str,
    failures_before: usize,
}

pub fn read(lines: &[&str]) -> Option<Report> {
    // Mocha marks a pass in the same way, but indents it and rounds its time.
    let is_own = |line: &&str| pattern!(r"^(?:ℹ tests \d+|[✔✖] .* \(\d+\.\d+ms\))$").is_match(line);
    let is_cut_off_in_group = || {
        lines.iter().any(|line| line.starts_with("▶ "))
            && lines.iter().any(|line| result(line).is_some())
    };
    if !lines.iter().any(is_own) && !is_cut_off_in_group() {
        return None;
    }
    let tree = until(lines, |line| line == "✖ failing tests:");
    let mut errors =
        sections(&lines[tree.len()..], |line| result(line).filter(|_| line.starts_with('✖')));
    let mut report =
        Report { passed: 0, failures: Vec::new(), is_unavailable: lines.contains(&"ℹ tests 0") };
    let mut groups: Vec<Group> = Vec::new();
    for (index, line) in tree.iter().enumerate() {
        let depth = indentation(line);
        let Some([mark, title, directive]) = result(line) else {
            let title = line.trim_start().strip_prefix("▶ ");
            groups.extend(title.map(|title| Group {
                depth,
                title,
                failures_before: report.failures.len(),
            }));
            continue;
        };
        let closed = groups.pop_if(|group| group.depth == depth);
        let is_explained =
            closed.as_ref().is_some_and(|group| group.failures_before < report.failures.len());
        if !directive.is_empty() || is_explained {
            continue;
        }
        if mark != "✖" {
            report.passed += u32::from(mark == "✔" && closed.is_none());
            continue;
        }
        let error = match errors.iter().position(|([_, own, _], _)| *own == title) {
            Some(position) => {
                until(errors.remove(position).1, |line| pattern!(r"^\S").is_match(line))
            }
            // Before Node 22 the error is in the tree as well.
            None => {
                until(&tree[index + 1..], |line| !line.is_empty() && indentation(line) <= depth)
            }
        };
        report.failures.push(if depth == 0 && is_source_file(title) && error.len() <= 2 {
            error::file_failure(title, after_last(&tree[..index], |line| result(line).is_some()))
        } else {
            let path: Vec<_> = groups.iter().map(|group| group.title).chain([title]).collect();
            test_failure(&path, error::read(error))
        });
    }
    let totals = lines.iter().filter_map(|line| pattern!(r"^ℹ pass (\d+)$").group(line));
    report.passed = totals.map(number).reduce(u32::saturating_add).unwrap_or(report.passed);
    Some(report)
}

/// The mark, the title, and the note of a test that was skipped or is to do.
fn result(line: &str) -> Option<[&str; 3]> {
    pattern!(r"^ *([✔✖▶﹣⚠]) (.*) \([\d.]+ms\)( # .*)?$").groups(line)
}
