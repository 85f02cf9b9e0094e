//! `search_files`. The host walks and reads on every core; the matching happens here, in batches.

mod matcher;
mod phrases;
mod sieve;

use std::fmt::Write;

use deepreef_sdk::workspace::{self, ScanReport, Selection};
use deepreef_sdk::{Result, Scanner, tool};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::Hir;

deepreef_sdk::plugin!(tools: [search_files], scanner: matcher::LineMatcher);

const MAX_LINES: usize = 200;
const MAX_BYTES: usize = 16 << 10;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Arguments {
    pattern: String,
    path: Option<String>,
    /// e.g. *.rs
    glob: Option<String>,
}

/// Search file contents for a regex.
#[tool(read_only)]
fn search_files(arguments: Arguments) -> Result<String> {
    let selection = Selection {
        path: arguments.path.unwrap_or_default(),
        glob: arguments.glob.filter(|glob| !glob.is_empty()),
        depth: None,
        ignored: false,
    };
    let (pattern, keep) = (&arguments.pattern, MAX_BYTES as u32);
    let alternatives = syntax(pattern).as_ref().map(phrases::alternatives).unwrap_or_default();
    let report = workspace::scan_for(&selection, &alternatives, pattern, keep)?;
    if report.total_count == 0 {
        // It may be that no file reached the matcher, which is what refuses a pattern.
        matcher::LineMatcher::new(pattern)?;
    }
    Ok(render(&report))
}

/// `None` for a pattern that the matcher will explain to be wrong.
fn syntax(pattern: &str) -> Option<Hir> {
    ParserBuilder::new().utf8(false).build().parse(pattern).ok()
}

fn render(report: &ScanReport) -> String {
    let lines = report.hits.iter().flat_map(|hit| hit.text.lines().map(|line| (&hit.path, line)));
    let (mut text, mut shown) = (String::new(), 0);
    for (path, line) in lines.take(MAX_LINES) {
        if text.len() >= MAX_BYTES {
            break;
        }
        writeln!(text, "{path}:{line}").ok();
        shown += 1;
    }

    let ScanReport { total_count, total_files, unreadable, .. } = *report;
    if total_count == 0 {
        text.push_str("No matches. Binary files and ignored files are not searched.\n");
    } else if shown < total_count {
        let advice = "Narrow the pattern, path or glob.";
        writeln!(text, "[Showing the first {shown} of {total_count} matching lines in {total_files} files. {advice}]").ok();
    }
    if unreadable > 0 {
        writeln!(text, "[{unreadable} files or folders could not be read.]").ok();
    }
    text.pop();
    text
}
