//! Patches of several files, in either of the formats that models write.

mod apply;
mod envelope;
mod hunks;
mod unified;

pub use apply::apply;
use deepreef_sdk::{Failure, FailureKind, Result};
pub use hunks::Hunk;

#[derive(Debug, PartialEq)]
pub struct FilePatch {
    pub path: String,
    pub action: Action,
}

#[derive(Debug, PartialEq)]
pub enum Action {
    Add(String),
    /// Deleted, and added again.
    Overwrite(String),
    Delete,
    Update {
        hunks: Vec<Hunk>,
        destination: Option<String>,
    },
}

impl FilePatch {
    pub fn summary(&self) -> String {
        let path = &self.path;
        match &self.action {
            Action::Add(_) => format!("Added {path}"),
            Action::Delete => format!("Deleted {path}"),
            Action::Update { destination: Some(destination), .. } => {
                format!("Moved {path} to {destination}")
            }
            Action::Update { .. } | Action::Overwrite(_) => format!("Changed {path}"),
        }
    }
}

/// One entry for each file.
pub fn parse(patch: &str) -> Result<Vec<FilePatch>> {
    let lines = Vec::from_iter(patch.trim_start_matches('\u{feff}').lines());
    let sections = match lines.iter().position(|line| line.trim_end() == envelope::BEGIN) {
        Some(begin) => envelope::parse(&lines[begin + 1..])?,
        None => unified::parse(&lines)?,
    };
    let mut files: Vec<FilePatch> = Vec::new();
    for FilePatch { path, action } in sections {
        if matches!(&action, Action::Update { hunks, destination: None } if hunks.is_empty()) {
            return Err(malformed(&format!("it has no changes for {path}")));
        }
        let Some(earlier) = files.iter_mut().find(|file| file.path == path) else {
            files.push(FilePatch { path, action });
            continue;
        };
        match (&mut earlier.action, action) {
            (Action::Delete, Action::Add(content)) => earlier.action = Action::Overwrite(content),
            (
                Action::Update { hunks, destination: None },
                Action::Update { hunks: more, destination: None },
            ) => {
                hunks.extend(more);
            }
            _ => return Err(malformed(&format!("it names {path} twice"))),
        }
    }
    if files.is_empty() {
        return Err(malformed(
            "it names no file; send a unified diff, or start with `*** Begin Patch`",
        ));
    }
    Ok(files)
}

fn malformed(cause: &str) -> Failure {
    FailureKind::InvalidArguments.because(format!("Bad patch: {cause}. Nothing was changed."))
}

/// Takes lines up to the first for which `ends`, given it and those after it, holds.
fn take_until<'a, 'b>(lines: &mut &'a [&'b str], ends: impl Fn(&[&str]) -> bool) -> &'a [&'b str] {
    let count = (0..lines.len()).find(|&at| ends(&lines[at..])).unwrap_or(lines.len());
    let (taken, rest) = lines.split_at(count);
    *lines = rest;
    taken
}
