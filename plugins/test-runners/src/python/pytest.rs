//! Reads pytest's output, at any verbosity and in any traceback style.
//!
//! A failure's details and its node id are printed apart: the first under a heading that leaves
//! out the file, the second in the short summary. They are paired by that heading, in order.

use std::collections::HashSet;

use deepreef_sdk::test_runner::{Report, TestFailure};

use super::traceback;
use crate::details::{Details, frame};
use crate::name::file_name;
use crate::pattern::{after_last, count, indentation, sections, tally, until};
use crate::report;

/// A test or file that pytest names as failing.
struct Entry<'t> {
    node_id: &'t str,
    /// The start of the message, which may be empty.
    reason: &'t str,
    is_subtest: bool,
}

pub fn read(lines: &[&str]) -> Option<Report> {
    let conftest = pattern!(r"^\w+ while loading conftest '(.+)'");
    if let Some((path, below)) = sections(lines, |line| conftest.group(line)).first() {
        return Some(report::of(0, vec![details(below).into_build_error(file_name(path))]));
    }
    let parts = sections(lines, |line| pattern!(r"^=+ (.+?) =+$").group(line));
    let part = |wanted: &str| -> Vec<&str> {
        let parts = parts.iter().filter(|(title, _)| *title == wanted);
        parts.flat_map(|(_, lines)| lines.iter().copied()).collect()
    };
    let totals = pattern!(
        r"^(?:=+ )?(\d+ (?:failed|passed|skipped|deselected|xfailed|xpassed|warning|error).*|no tests ran )in [\d.]+ ?s"
    );
    let totals = lines.iter().rev().find_map(|line| totals.group(line));
    let own_titles = ["test session starts", "ERRORS", "FAILURES", "short test summary info"];
    if totals.is_none() && !parts.iter().any(|(title, _)| own_titles.contains(title)) {
        return None;
    }

    let progress = until(lines, |line| pattern!(r"^=+ (?:ERRORS|FAILURES) =").is_match(line));
    let summary = part("short test summary info");
    let mut entries: Vec<_> = summary.iter().filter_map(|line| summary_entry(line)).collect();
    if entries.is_empty() {
        entries.extend(progress.iter().filter_map(|line| verbose_entry(line)));
    }
    let passed = match totals {
        Some(totals) => count(totals, "passed").saturating_sub(failing_only_in_subtests(&entries)),
        None => progress.iter().map(|line| passes_in(line)).sum(),
    };
    let mut failures = failures(&entries, &[part("ERRORS"), part("FAILURES")]);
    let running = lines.last().and_then(|line| pattern!(r"^(\S+::\S+) $").group(line));
    failures.extend(running.map(|node_id| failure(node_id, Details::unfinished())));
    let is_unavailable = totals.is_some_and(|totals| totals.starts_with("no tests ran"));
    Some(Report { passed, failures, is_unavailable })
}

fn summary_entry(line: &str) -> Option<Entry<'_>> {
    let entry =
        pattern!(r"^(?:FAILED|ERROR|(SUBFAIL).*?[\])]) ([^\[(]+?(?:\[.*?\])?)(?: - (.*))?$");
    let [subtest, node_id, reason] = entry.groups(line)?;
    Some(Entry { node_id, reason, is_subtest: !subtest.is_empty() })
}

fn verbose_entry(line: &str) -> Option<Entry<'_>> {
    let node_id = pattern!(r"^(\S+::.+?) (?:FAILED|ERROR)\b").group(line)?;
    Some(Entry { node_id, reason: "", is_subtest: false })
}

/// How many tests pytest counts as passed although a subtest of theirs failed.
fn failing_only_in_subtests(entries: &[Entry]) -> u32 {
    let node_ids = |is_subtest| -> HashSet<_> {
        entries.iter().filter(|it| it.is_subtest == is_subtest).map(|it| it.node_id).collect()
    };
    tally(node_ids(true).difference(&node_ids(false)))
}

/// How many passes a line of progress shows.
fn passes_in(line: &str) -> u32 {
    match pattern!(r"^(?:\S+\.py )?([.FEsxX]+)(?: +\[ *\d+%\])?$").group(line) {
        Some(marks) => tally(marks.matches('.')),
        None => pattern!(r"^\S+::.+ PASSED\b").is_match(line).into(),
    }
}

/// One failure for each test, with the details of its first error.
fn failures(entries: &[Entry], parts: &[Vec<&str>]) -> Vec<TestFailure> {
    // A line of `_ _ _` parts two frames, and is no heading.
    let heading =
        pattern!(r"^_+ (?:ERROR (?:collecting|at \w+ of) |\[doctest\] )?(.*[^_ ].*?) _+$");
    let mut unpaired: Vec<_> = entries.iter().collect();
    let mut failures = Vec::new();
    for (heading, below) in parts.iter().flat_map(|part| sections(part, |line| heading.group(line)))
    {
        let index = unpaired.iter().position(|entry| is_heading_of(heading, entry));
        let node_id = index.map_or(heading, |index| unpaired.remove(index).node_id);
        failures.push(failure(node_id, details(below)));
    }
    // `--tb=line` prints no headings, and one line for each failure.
    let one_liner = pattern!(r"^(/.+?\.py):(\d+): (.+)");
    let mut one_liners: Vec<_> =
        parts.iter().flatten().filter_map(|line| one_liner.groups(line)).collect();
    for Entry { node_id, reason, .. } in unpaired {
        let index = one_liners
            .iter()
            .position(|[_, _, error]| error.starts_with(reason.trim_end_matches("...")));
        let [path, line, error] = index.map_or(["", "", reason], |index| one_liners.remove(index));
        failures.push(failure(node_id, Details::new([error], Vec::from_iter(frame(path, line)))));
    }
    let mut seen = HashSet::new();
    failures.retain(|failure| seen.insert(failure.name.clone()));
    failures
}

fn is_heading_of(heading: &str, entry: &Entry) -> bool {
    let Some((_, test)) = entry.node_id.split_once("::") else {
        return file_name(heading) == file_name(entry.node_id);
    };
    let (heading, test) = (heading.replace("::", "."), test.replace("::", "."));
    heading
        .strip_prefix(&test)
        .is_some_and(|rest| rest.is_empty() || (entry.is_subtest && rest.starts_with(' ')))
}

fn failure(node_id: &str, details: Details) -> TestFailure {
    if node_id.ends_with(".py") && !node_id.contains("::") {
        return details.into_build_error(node_id);
    }
    let function = node_id.split('[').next().and_then(|id| id.rsplit([':', '.']).next());
    details.into_test_failure(node_id, function.unwrap_or(node_id))
}

fn details(lines: &[&str]) -> Details {
    let lines = until(lines, |line| pattern!(r"^-+ (?:Captured|coverage)").is_match(line));
    let lines = after_last(lines, |line| {
        line.starts_with("During handling of the above") || line.starts_with("The above exception")
    });
    let error: Vec<_> = lines.iter().filter_map(|line| line.strip_prefix("E ")).collect();
    if error.is_empty() {
        return traceback::read(lines);
    }
    let place = pattern!(r"^([^\s>][^:]*\.py|\S+):(\d+):(?: in \S+| \w*)?$");
    let places = lines.iter().filter_map(|line| place.groups(line));
    let mut frames: Vec<_> = places.filter_map(|[path, line]| frame(path, line)).collect();
    frames.extend(error.iter().filter_map(|line| traceback::file_frame(line)));

    let margin =
        error.iter().filter(|line| !line.trim().is_empty()).map(|line| indentation(line)).min();
    let error: Vec<_> = error.iter().filter_map(|line| line.get(margin.unwrap_or(0)..)).collect();
    Details::new(traceback::trim_message(&error), frames)
}
