//! The format that runs from `*** Begin Patch` to `*** End Patch`.

use deepreef_sdk::Result;

use super::hunks::{self, END_OF_FILE};
use super::{Action, FilePatch, malformed, take_until};

pub const BEGIN: &str = "*** Begin Patch";
const END: &str = "*** End Patch";

/// Takes the lines after the first.
pub fn parse(lines: &[&str]) -> Result<Vec<FilePatch>> {
    let Some(end) = lines.iter().rposition(|line| line.trim_end() == END) else {
        return Err(malformed(&format!("it does not end with `{END}`, so it may be cut short")));
    };
    let mut lines = &lines[..end];
    let mut files = Vec::new();
    while let [header, rest @ ..] = lines {
        lines = rest;
        if ["", BEGIN, END].contains(&header.trim_end()) {
            continue;
        }
        let destination = lines.first().and_then(|line| path_after("*** Move to:", line));
        lines = &lines[usize::from(destination.is_some())..];
        let body = take_until(&mut lines, |rest| {
            rest[0].starts_with("*** ") && rest[0].trim_end() != END_OF_FILE
        });
        let (path, action) = if let Some(path) = path_after("*** Update File:", header) {
            (path, Action::Update { hunks: hunks::parse(body)?, destination })
        } else if destination.is_some() {
            return Err(malformed("`*** Move to:` must follow `*** Update File:`"));
        } else if let Some(path) = path_after("*** Add File:", header) {
            (path, Action::Add(hunks::added(body)?))
        } else if let Some(path) = path_after("*** Delete File:", header) {
            (path, Action::Delete)
        } else {
            return Err(malformed(&format!(
                "expected `*** Add File:`, `*** Update File:` or `*** Delete File:` and a path, not `{header}`"
            )));
        };
        files.push(FilePatch { path, action });
    }
    Ok(files)
}

fn path_after(marker: &str, line: &str) -> Option<String> {
    line.strip_prefix(marker).map(str::trim).filter(|path| !path.is_empty()).map(str::to_owned)
}
