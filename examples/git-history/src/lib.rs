//! Read-only git history.
//!
//! Some of git's options write files or run programs, so no text from the model may become one. A
//! revision follows `--end-of-options`, a path follows `--`, and other text is joined to its option.

use std::time::Duration;

use deepreef_sdk::{FailureKind, Result, input, process, tool};

deepreef_sdk::plugin!(tools: [git_log, git_show, git_blame]);

const TIMEOUT: Duration = Duration::from_secs(60);

#[input]
struct Log {
    /// A branch, a commit or a range like main..HEAD; default HEAD
    revision: Option<String>,
    /// Only commits that change this file or folder
    path: Option<String>,
    /// Only commits that add or remove this text
    text: Option<String>,
    /// Default 20
    limit: Option<u16>,
}

/// List git commits, the newest first.
#[tool(read_only)]
fn git_log(Log { revision, path, text, limit }: Log) -> Result<String> {
    let limit = format!("--max-count={}", limit.unwrap_or(20));
    let search = text.filter(|text| !text.is_empty()).map(|text| format!("-S{text}"));
    let mut options = vec!["--format=%h %as %an: %s", &limit];
    options.extend(search.as_deref());
    log(&options, revision.as_deref().unwrap_or("HEAD"), path.as_deref())
}

#[input]
struct Show {
    revision: String,
    /// Only its changes to this file or folder
    path: Option<String>,
}

/// Show a git commit's message and changes.
#[tool(read_only)]
fn git_show(Show { revision, path }: Show) -> Result<String> {
    log(&["--no-walk", "--stat", "--patch"], &revision, path.as_deref())
}

#[input]
struct Blame {
    path: String,
    /// From 1
    first_line: u32,
    last_line: u32,
}

/// Show the git commit that last changed each of some lines.
#[tool(read_only)]
fn git_blame(Blame { path, first_line, last_line }: Blame) -> Result<String> {
    let lines = format!("-L{first_line},{last_line}");
    git(&["blame", "--no-textconv", "--date=short", &lines, "--", &path])
}

fn log(options: &[&str], revision: &str, path: Option<&str>) -> Result<String> {
    if revision.starts_with('-') {
        return Err(FailureKind::InvalidArguments.because("A revision cannot start with `-`."));
    }
    // Each of these would run a program that the repository's config names.
    let plain = ["log", "--no-ext-diff", "--no-textconv", "--no-show-signature", "--no-color"];
    let mut arguments = [&plain, options, &["--end-of-options", revision, "--"]].concat();
    arguments.extend(path.filter(|path| !path.is_empty()));
    let printed = git(&arguments)?;
    Ok(if printed.is_empty() { "No commit matches.".to_owned() } else { printed })
}

fn git(arguments: &[&str]) -> Result<String> {
    process::run(&[&["git", "--literal-pathspecs"], arguments].concat(), TIMEOUT)
}

#[cfg(test)]
mod tests;
