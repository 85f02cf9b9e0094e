//! What went wrong and where, cut down to what a small model should read.

use deepreef_sdk::test_runner::{Location, TestFailure};

use crate::missing;
use crate::pattern::indentation;

const MAX_MESSAGE_LINES: usize = 12;
const MAX_LINE_CHARACTERS: usize = 200;

/// The part of a failure that is read from an error's text.
#[derive(Default)]
pub struct Details {
    /// The lines of the message, at any length and indentation.
    pub message: Vec<String>,
    /// From the test inwards.
    pub frames: Vec<Location>,
}

impl Details {
    pub fn new(message: impl IntoIterator<Item = impl ToString>, frames: Vec<Location>) -> Self {
        Self { message: message.into_iter().map(|line| line.to_string()).collect(), frames }
    }

    /// For a test that was running when the output ended.
    pub fn unfinished() -> Self {
        Self::new(["The test did not finish."], Vec::new())
    }

    pub fn into_test_failure(self, name: impl Into<String>, title: &str) -> TestFailure {
        self.into_failure(name.into(), Some(title.to_owned()), false)
    }

    pub fn into_build_error(self, name: impl Into<String>) -> TestFailure {
        self.into_failure(name.into(), None, true)
    }

    /// For a whole file that ended in an error, which is a build error if it could not be loaded.
    pub fn into_script_failure(self, name: impl Into<String>) -> TestFailure {
        let load_error = pattern!(
            r"^\s*(?:(?:Syntax|Indentation|Tab|Import|ModuleNotFound)Error|Error.*: Cannot find (?:module|package))"
        );
        let is_build_error = self.message.iter().any(|line| load_error.is_match(line));
        self.into_failure(name.into(), None, is_build_error)
    }

    fn into_failure(
        self,
        name: String,
        title: Option<String>,
        is_build_error: bool,
    ) -> TestFailure {
        let Self { message, mut frames } = self;
        // Recursion repeats a frame, which says nothing new.
        frames.dedup();
        let message = shorten(&message);
        TestFailure {
            name,
            is_build_error,
            title,
            missing: missing::name(&message),
            message,
            frames,
        }
    }
}

/// The place, unless it lies in a dependency, a standard library or no file at all.
pub fn frame(path: &str, line: &str) -> Option<Location> {
    const FOREIGN: [&str; 10] = [
        "node_modules/",
        "site-packages/",
        "dist-packages/",
        "/lib/python3",
        "/lib64/python3",
        "/rustc/",
        "/rustlib/",
        "/.cargo/",
        "/pkg/mod/",
        "/usr/include/",
    ];
    let path = path.trim_start_matches("file://");
    if path.starts_with(['<', '['])
        || path.starts_with("node:")
        || FOREIGN.iter().any(|part| path.contains(part))
    {
        return None;
    }
    Some(Location { path: path.to_owned(), line: line.parse().ok().filter(|&line| line > 0)? })
}

/// The first lines that are not blank, without the indentation that they share.
fn shorten(lines: &[String]) -> String {
    let lines = lines.iter().map(|line| line.trim_end()).filter(|line| !line.is_empty());
    let lines: Vec<_> = lines.take(MAX_MESSAGE_LINES).collect();
    let margin = lines.iter().map(|line| indentation(line)).min().unwrap_or(0);
    let lines: Vec<_> = lines.iter().map(|line| shorten_line(&line[margin..])).collect();
    lines.join("\n")
}

/// Cuts out the middle of a long line, since a comparison has a value at each end.
fn shorten_line(line: &str) -> String {
    let length = line.chars().count();
    if length <= MAX_LINE_CHARACTERS {
        return line.to_owned();
    }
    let half = MAX_LINE_CHARACTERS / 2;
    line.chars().take(half).chain(['…']).chain(line.chars().skip(length - half + 1)).collect()
}
