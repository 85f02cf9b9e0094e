//! Reads what the test binaries of `cargo test` print.
//!
//! Each prints a line for each test as it ends, the output of those that failed, and its totals. A
//! failure is named after its binary's source file too, since two binaries may share a test's name.

use deepreef_sdk::test_runner::{Report, TestFailure};

use super::rustc;
use crate::details::{Details, frame};
use crate::name::SEPARATOR;
use crate::pattern::{count, sections, tally, until};

pub fn read(lines: &[&str]) -> Option<Report> {
    let mut binaries = Vec::new();
    let mut source = "";
    for (index, line) in lines.iter().enumerate() {
        if let Some(path) =
            pattern!(r"^ +(?:Running (?:unittests )?(\S+) \(|Doc-tests )").group(line)
        {
            source = path;
        } else if is_start(line) {
            binaries.push((source, until(&lines[index + 1..], is_start)));
        }
    }
    if binaries.is_empty() {
        return None;
    }
    Some(Report {
        passed: binaries.iter().map(|(_, lines)| passed(lines)).fold(0, u32::saturating_add),
        failures: binaries.iter().flat_map(|(source, lines)| failures(source, lines)).collect(),
        is_unavailable: lines
            .iter()
            .filter(|line| is_start(line))
            .all(|line| *line == "running 0 tests"),
    })
}

fn is_start(line: &str) -> bool {
    pattern!(r"^running \d+ tests?$").is_match(line)
}

fn passed(lines: &[&str]) -> u32 {
    match lines.iter().find_map(|line| line.strip_prefix("test result: ")) {
        Some(totals) => count(totals, "passed"),
        None => tally(
            lines.iter().filter(|line| line.starts_with("test ") && line.ends_with(" ... ok")),
        ),
    }
}

fn failures(source: &str, lines: &[&str]) -> Vec<TestFailure> {
    let outputs = sections(lines, |line| pattern!(r"^---- (.+) stdout ----$").group(line));
    let mut failures: Vec<_> = outputs
        .iter()
        .map(|(test, below)| (*test, details(until(below, |line| line == "failures:"))))
        .collect();

    // These have no output of their own if the binary died, or was told not to capture it.
    let failed = pattern!(
        r"^(?:test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. FAILED|(\S+) --- FAILED)$"
    );
    let overflowed = pattern!(r"^thread '(.+)' .*has overflowed its stack");
    let running = pattern!(r"^test (\S+) (?:has been running for over|\.\.\. $)");
    let is_cut_off = !lines.iter().any(|line| line.starts_with("test result: "));
    for line in lines {
        let (test, details) = if let Some([test, quiet]) = failed.groups(line) {
            let test = if test.is_empty() { quiet } else { test };
            let thread = format!("thread '{test}' ");
            let panic = lines.iter().position(|line| line.contains(&thread));
            (
                test,
                panic
                    .map(|start| details(until(&lines[start..], str::is_empty)))
                    .unwrap_or_default(),
            )
        } else if let Some(test) = overflowed.group(line) {
            (test, Details::new(["Stack overflow: a recursion does not end."], Vec::new()))
        } else if let Some(test) = running
            .group(line)
            .filter(|_| is_cut_off && !lines.iter().any(|line| overflowed.is_match(line)))
        {
            (test, Details::unfinished())
        } else {
            continue;
        };
        if failures.iter().all(|(known, _)| *known != test) {
            failures.push((test, details));
        }
    }
    failures.into_iter().map(|(test, details)| failure(source, test, details)).collect()
}

fn failure(source: &str, test: &str, mut details: Details) -> TestFailure {
    if let Some([path, item, line]) = pattern!(r"^(.+?) - (.*?) ?\(line (\d+)\)").groups(test) {
        // A panic in the example itself has a line of the generated program, not of the file.
        details.frames.retain(|frame| frame.path != path);
        details.frames.splice(..0, frame(path, line));
        return details.into_test_failure(format!("{path} - {item} (doctest)"), last_segment(item));
    }
    let name =
        if source.is_empty() { test.to_owned() } else { format!("{source}{SEPARATOR}{test}") };
    details.into_test_failure(name, last_segment(test))
}

fn last_segment(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path)
}

fn details(output: &[&str]) -> Details {
    let panics = sections(output, |line| {
        pattern!(r"^(?:.* )?thread '.*panicked at (?:'(.*)', )?(.+):(\d+):\d+:?$").groups(line)
    });
    let Some(&([quoted, path, line], below)) = panics.first() else {
        // A doctest that does not compile, an `Err`, or a panic that was expected and did not come.
        if let Some(error) = rustc::errors(output).into_iter().next() {
            return Details::new(error.message.lines(), error.frames);
        }
        let place = pattern!(r"^note: test did not panic as expected at (.+):(\d+):\d+");
        let frames = output
            .iter()
            .filter_map(|line| place.groups(line))
            .filter_map(|[path, line]| frame(path, line));
        let last = output.iter().rfind(|line| !line.is_empty());
        return Details::new(last, frames.collect());
    };
    let message = until(below, |line| line == "stack backtrace:")
        .iter()
        .filter(|line| !line.starts_with("note: run with"));
    let backtrace = below
        .iter()
        .rev()
        .filter_map(|line| pattern!(r"^ +at (?:\./)?(.+):(\d+):\d+$").groups(line));
    let frames = backtrace.chain([[path, line]]).filter_map(|[path, line]| frame(path, line));
    Details::new([&quoted].into_iter().chain(message), frames.collect())
}
