//! Reads TAP, which `node --test` prints to a pipe up to Node 22.
//!
//! A group's result follows those of its tests, less indented. A test's details are YAML below its
//! result. What a file prints comes before its result, as comments.

use deepreef_sdk::test_runner::Report;

use super::{error, is_source_file, test_failure};
use crate::details::Details;
use crate::pattern::{after_last, indentation, number, until};

pub fn read(lines: &[&str]) -> Option<Report> {
    let start = lines.iter().position(|line| line.starts_with("TAP version "))?;
    let lines = &lines[start..];
    let mut report =
        Report { passed: 0, failures: Vec::new(), is_unavailable: lines.contains(&"# tests 0") };
    let mut open: Vec<(usize, String)> = Vec::new();
    let mut previous_depth = 0;
    for (index, line) in lines.iter().enumerate() {
        let depth = indentation(line);
        if let Some(title) = line.trim_start().strip_prefix("# Subtest: ") {
            open.retain(|(outer, _)| *outer < depth);
            open.push((depth, unescape(title)));
        }
        let result = pattern!(r"^ *(not )?ok \d+(?: -)? ?(.*?)( # (?i:skip|todo).*)?$");
        let Some([not, title, directive]) = result.groups(line) else { continue };
        let is_group = std::mem::replace(&mut previous_depth, depth) > depth;
        let yaml = until(&lines[index + 1..], |line| {
            line.trim() == "..." || (!line.is_empty() && indentation(line) <= depth)
        });
        let has = |key, value| field(yaml, key) == [value];
        if !directive.is_empty() || has("failureType", "subtestsFailed") {
            continue;
        }
        if not.is_empty() {
            report.passed += u32::from(!is_group && !has("type", "suite"));
        } else if is_source_file(title) && has("error", "test failed") {
            report.failures.push(error::file_failure(title, &comments(&lines[..index])));
        } else {
            let groups =
                open.iter().filter(|(outer, _)| *outer < depth).map(|(_, title)| title.clone());
            let path: Vec<_> = groups.chain([unescape(title)]).collect();
            report.failures.push(test_failure(&path, details(yaml)));
        }
    }
    let totals = lines.iter().filter_map(|line| pattern!(r"^# pass +(\d+)$").group(line));
    report.passed = totals.map(number).reduce(u32::saturating_add).unwrap_or(report.passed);
    Some(report)
}

fn unescape(title: &str) -> String {
    pattern!(r"\\([\\#])").replace_all(title, "$1").into_owned()
}

/// The comments at the end of `lines`, without their marks.
fn comments<'t>(lines: &[&'t str]) -> Vec<&'t str> {
    let comments = after_last(lines, |line| !line.starts_with('#')).iter();
    comments
        .filter_map(|line| line.strip_prefix("# "))
        .filter(|line| !line.starts_with("Subtest: "))
        .collect()
}

fn details(yaml: &[&str]) -> Details {
    let mut frames = error::frames(field(yaml, "stack").into_iter());
    if frames.is_empty() {
        frames = error::frames(field(yaml, "location").into_iter());
    }
    let mut details = Details::new(field(yaml, "error"), frames);
    if let ([class], Some(first)) = (&field(yaml, "name")[..], details.message.first_mut()) {
        *first = format!("{class}: {first}");
    }
    error::add_values(&mut details, yaml);
    details
}

/// The lines of a top-level key's value, without quotes or indentation.
fn field<'t>(yaml: &[&'t str], key: &str) -> Vec<&'t str> {
    let margin = yaml.first().map_or(0, |line| indentation(line));
    let value_of = |line: &'t str| line.get(margin..)?.strip_prefix(key)?.strip_prefix(": ");
    match yaml.iter().enumerate().find_map(|(index, line)| Some((index, value_of(line)?))) {
        Some((index, "|-")) => {
            let block =
                until(&yaml[index + 1..], |line| !line.is_empty() && indentation(line) <= margin);
            block.iter().filter_map(|line| line.get(margin + 2..)).collect()
        }
        Some((_, value)) => vec![pattern!(r#"^['"`](.*)['"`]$"#).group(value).unwrap_or(value)],
        None => Vec::new(),
    }
}
