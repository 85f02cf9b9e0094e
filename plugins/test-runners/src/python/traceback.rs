//! Reads an exception as the interpreter prints it.

use deepreef_sdk::test_runner::{Location, Report};

use crate::details::{Details, frame};
use crate::name::file_name;
use crate::pattern::after_last;
use crate::report;

/// Reads the exception that ended a script.
pub fn read_uncaught(lines: &[&str]) -> Option<Report> {
    lines.iter().find(|line| file_line(line).is_some())?;
    let details = read(lines);
    let has_no_django = |line: &String| line.contains("Couldn't import Django");
    if details.message.first().is_some_and(has_no_django) {
        return Some(report::unavailable());
    }
    let script = details.frames.first().map_or("python", |frame| file_name(&frame.path)).to_owned();
    Some(report::of(0, vec![details.into_script_failure(script)]))
}

/// Reads the last exception in `lines`, which is the one that the test saw.
pub fn read(lines: &[&str]) -> Details {
    let lines = after_last(lines, |line| line == "Traceback (most recent call last):");
    let last_frame = lines.iter().rposition(|line| file_line(line).is_some());
    let message = last_frame.map_or(lines, |index| {
        let below = &lines[index + 1..];
        // A syntax error's place names no function, and the source below it belongs to the message.
        let is_call = lines[index].contains(", in ");
        let error =
            &below[below.iter().take_while(|line| is_call && line.starts_with(' ')).count()..];
        // So does that of an `assert` with no text, which would otherwise say nothing.
        if error.first() == Some(&"AssertionError") { below } else { error }
    });
    Details::new(trim_message(message), lines.iter().filter_map(|line| file_frame(line)).collect())
}

/// The project's frame in a line such as `  File "cart.py", line 7, in price`.
pub fn file_frame(line: &str) -> Option<Location> {
    file_line(line).and_then(|[path, line]| frame(path, line))
}

fn file_line(line: &str) -> Option<[&str; 2]> {
    pattern!(r#"^ +File "(.+)", line (\d+)"#).groups(line)
}

/// The message without addresses, advice on options, or a diff of values that it shows whole.
pub fn trim_message(lines: &[&str]) -> Vec<String> {
    let shows_values =
        lines.first().is_some_and(|line| line.contains(" != ") && !line.contains(" chars]"));
    let is_noise = |line: &str| {
        pattern!(r"^\s*(?:Use -v|\? |[~^]{2,}$|Diff is \d+|\.\.\.Full output|\+ +where <(?:function|bound method|class) )")
            .is_match(line)
            || (shows_values && line.starts_with(['-', '+', ' ']))
            || file_line(line).is_some()
    };
    let lines = lines.iter().take_while(|line| !line.trim_start().starts_with("Full diff"));
    let without_addresses = |line: &&str| {
        let line = pattern!(r"<function (\S+) at 0x\w+>").replace_all(line, "$1");
        pattern!(r" at 0x\w+>").replace_all(&line, ">").into_owned()
    };
    lines.filter(|line| !is_noise(line)).map(without_addresses).collect()
}
