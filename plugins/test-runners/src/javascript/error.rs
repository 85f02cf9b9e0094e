//! Reads a JavaScript error: its message, and then its stack with the innermost call first.

use deepreef_sdk::test_runner::{Location, Report, TestFailure};

use crate::details::{Details, frame};
use crate::name::file_name;
use crate::pattern::{indentation, until};
use crate::report;

pub fn read(lines: &[&str]) -> Details {
    let is_stack =
        |line: &str| pattern!(r"^\s+(?:at|❯) (?:.*:\d+:\d+|.*<anonymous>)").is_match(line);
    let is_source = |line: &str| pattern!(r"^\s*(?:>? *\d+ ?\||\|[ ^]*$)").is_match(line);
    let message = until(lines, is_stack);
    let below = &lines[message.len()..];
    // The stack of the error's cause may follow its own.
    let stack = until(below, |line| line.contains("[cause]") || line.starts_with("Caused by"));
    let message = message.iter().filter(|line| !is_source(line));
    let mut details =
        Details::new(message, frames(stack.iter().copied().filter(|line| is_stack(line))));
    add_values(&mut details, below);
    details
}

/// The project's frames in a stack, from the test inwards.
pub fn frames<'t>(stack: impl DoubleEndedIterator<Item = &'t str>) -> Vec<Location> {
    let places = stack.rev().filter_map(|line| {
        pattern!(r"^[^(]*\(([^()]+):(\d+):\d+\)")
            .groups(line)
            .or_else(|| pattern!(r"^\s*(?:at (?:async )?|❯ (?:\S+ )?)?(.+):(\d+):\d+").groups(line))
    });
    places.filter_map(|[path, line]| frame(path, line)).collect()
}

/// Says which value was expected, which `4 !== 3` does not, from an assertion error's `properties`.
pub fn add_values(details: &mut Details, properties: &[&str]) {
    let has_diff = details.message.iter().any(|line| line.contains("+ actual"));
    let is_equality =
        |line: &&str| pattern!(r"^\s*operator: '(?:==|strictEqual|deep)").is_match(line);
    let is_truth_test = details.message.iter().any(|line| line.contains("falsy value"));
    if has_diff || is_truth_test || !properties.iter().any(is_equality) {
        return;
    }
    let value = pattern!(r"^\s*((?:expected|actual): .*[^,\[{|-]),?$");
    let values: Vec<_> = properties.iter().filter_map(|line| value.group(line)).collect();
    let margin = details.message.first().map_or(0, |line| indentation(line));
    if let [first, second] = values[..] {
        details.message.push(format!("{:margin$}{first}, {second}", ""));
    }
}

/// Reads the error that ended a script.
pub fn read_uncaught(lines: &[&str]) -> Option<Report> {
    let details = uncaught(lines)?;
    let script = details.frames.first().map_or("node", |frame| file_name(&frame.path)).to_owned();
    Some(report::of(0, vec![details.into_script_failure(script)]))
}

/// The failure of a whole `file` under `node --test`, which printed `output`.
pub fn file_failure(file: &str, output: &[&str]) -> TestFailure {
    let last_lines = || Details::new(output.rchunks(8).next().unwrap_or_default(), Vec::new());
    uncaught(output).unwrap_or_else(last_lines).into_script_failure(file_name(file))
}

/// Node prints where the error was thrown, that line of source, carets below it, and the error.
pub fn uncaught(lines: &[&str]) -> Option<Details> {
    let end = lines.iter().rposition(|line| line.starts_with("Node.js v"));
    let lines = &lines[..end.unwrap_or(lines.len())];
    let place = pattern!(r"^(\S+\.[cm]?[jt]sx?|node:\S+):(\d+)$");
    let header =
        lines.iter().enumerate().rev().find_map(|(index, line)| Some((index, place.groups(line)?)));
    let (index, [path, line]) = header?;
    let below = lines.get(index + 2..)?;
    let carets = below.iter().take_while(|line| line.trim().chars().all(|c| c == '^')).count();
    let mut details = read(&below[carets..]);
    // A file that does not parse is in no stack.
    if details.message.first().is_some_and(|line| line.starts_with("SyntaxError"))
        || details.frames.is_empty()
    {
        details.frames.extend(frame(path, line));
    }
    Some(details)
}
