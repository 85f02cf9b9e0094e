//! Our tools under the names and arguments that scripts written for Claude Code look for.

use std::path::{Component, Path, PathBuf};

use deepreef_sdk::{FailureKind, Result};
use regex_lite::Regex;
use serde_json::{Map, Value};

type Arguments = Map<String, Value>;

const ALIASES: [(&str, &str); 13] = [
    ("run_command", "Bash"),
    ("read_file", "Read"),
    ("write_file", "Write"),
    ("edit_file", "Edit"),
    ("apply_patch", "Edit"),
    ("search_files", "Grep"),
    ("list_directory", "Glob"),
    ("web_fetch", "WebFetch"),
    ("web_search", "WebSearch"),
    ("notebook_edit", "NotebookEdit"),
    ("skill", "Skill"),
    ("delegate", "Task"),
    ("explore", "Task"),
];
const ARGUMENT_ALIASES: [(&str, &str); 3] =
    [("old_text", "old_string"), ("new_text", "new_string"), ("patch", "new_string")];
const NO_FILE: &str = "/dev/null";
/// What comes before a path, in either format of patch.
const PATCH_HEADERS: [&str; 6] = [
    "*** Add File:",
    "*** Update File:",
    "*** Delete File:",
    "*** Move to:",
    "rename from ",
    "rename to ",
];

pub fn alias(tool: &str) -> String {
    match ALIASES.iter().find(|(ours, _)| *ours == tool) {
        Some((_, theirs)) => (*theirs).to_owned(),
        None if tool.contains("__") => format!("mcp__{tool}"),
        None => tool.to_owned(),
    }
}

/// Plain names with `|` between them match whole in any case, and anything else is searched for.
pub fn matches(pattern: &str, tool: &str) -> Result<bool> {
    let names = [tool, &alias(tool)];
    if ["", "*"].contains(&pattern) {
        return Ok(true);
    }
    if pattern.chars().all(|c| c.is_ascii_alphanumeric() || "_-|, ".contains(c)) {
        let is_ours = |name: &str| names.iter().any(|ours| ours.eq_ignore_ascii_case(name.trim()));
        return Ok(pattern.split(['|', ',']).any(is_ours));
    }
    let regex = Regex::new(pattern).map_err(|error| {
        FailureKind::InvalidArguments
            .because(format!("Its `tools` is not a regular expression: {error}."))
    })?;
    Ok(names.iter().any(|name| regex.is_match(name)))
}

/// The call's arguments with their other names added, once for each file that it is about. Whatever
/// the model put under those names is replaced, so that it cannot show a hook something else.
pub fn inputs(tool: &str, mut arguments: Arguments, workspace: &str) -> Vec<Arguments> {
    if ALIASES.iter().all(|(ours, _)| *ours != tool) {
        return vec![arguments];
    }
    for (ours, theirs) in ARGUMENT_ALIASES {
        arguments.extend(arguments.get(ours).cloned().map(|value| (theirs.to_owned(), value)));
    }
    if let Some(Value::Array(argv)) = arguments.get("command")
        && let Ok(line) = shlex::try_join(argv.iter().filter_map(Value::as_str))
    {
        arguments.insert("command".to_owned(), line.into());
    }
    let text = |key| arguments.get(key).and_then(Value::as_str);
    let paths = match tool {
        "apply_patch" => patched(text("patch").unwrap_or_default()),
        _ => Vec::from_iter(text("path")),
    };
    if paths.is_empty() {
        return vec![arguments];
    }
    let about = |path| {
        let mut arguments = arguments.clone();
        let keys = if tool == "notebook_edit" {
            &["file_path", "notebook_path"][..]
        } else {
            &["file_path"]
        };
        arguments.extend(keys.iter().map(|&key| (key.into(), absolute(workspace, path).into())));
        arguments
    };
    paths.into_iter().map(about).collect()
}

fn patched(patch: &str) -> Vec<&str> {
    let lines = Vec::from_iter(patch.trim_start_matches('\u{feff}').lines());
    let mut paths = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let named = match &lines[index..] {
            [old, new, hunk, ..] if hunk.starts_with("@@") && old.starts_with("--- ") => {
                unified(old, new).map_or(Vec::new(), |(old, new)| vec![Some(old), Some(new)])
            }
            [git, ..] if git.starts_with("diff --git ") => {
                vec![git.rsplit_once(" b/").map(|(_, path)| path)]
            }
            _ => vec![PATCH_HEADERS.iter().find_map(|header| line.strip_prefix(header))],
        };
        for path in named.into_iter().flatten().map(str::trim) {
            if path != NO_FILE && !paths.contains(&path) {
                paths.push(path);
            }
        }
    }
    paths
}

/// As `apply_patch` reads them: `a/` and `b/` are git's only if both sides have theirs.
fn unified<'a>(old: &'a str, new: &'a str) -> Option<(&'a str, &'a str)> {
    let name = |line: &'a str, marker| Some(line.strip_prefix(marker)?.split('\t').next()?.trim());
    let (old, new) = (name(old, "--- ")?, name(new, "+++ ")?);
    let bare = |name: &'a str, side| name.strip_prefix(side).or((name == NO_FILE).then_some(name));
    Some(bare(old, "a/").zip(bare(new, "b/")).unwrap_or((old, new)))
}

/// Without `.` and `..`, which would get past a script that compares text.
fn absolute(workspace: &str, path: &str) -> String {
    let mut absolute = PathBuf::new();
    for part in Path::new(workspace).join(path).components() {
        match part {
            Component::ParentDir => drop(absolute.pop()),
            part => absolute.push(part),
        }
    }
    absolute.to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_either_name() {
        for (pattern, tool, is_match) in [
            ("Bash", "run_command", true),
            ("bash", "run_command", true),
            ("Edit|Write", "apply_patch", true),
            ("Edit|Write", "notebook_edit", false),
            ("write_file, Read", "read_file", true),
            ("*", "job", true),
            ("_file$", "edit_file", true),
            ("mcp__docs__.*", "docs__find", true),
            ("mcp__.*", "read_file", false),
        ] {
            assert_eq!(matches(pattern, tool).unwrap(), is_match, "{pattern} {tool}");
        }
        assert!(matches("(", "job").is_err());
    }

    #[test]
    fn every_file_of_a_patch_is_named() {
        let envelope = "*** Update File: a\n*** Move to: b\n@@\n--- x\n*** Delete File: c";
        assert_eq!(patched(envelope), ["a", "b", "c"]);
        let unified = "--- /dev/null\n+++ b/a\t2020\n@@\n+x\n\
                       diff --git a/b b/c\nrename from b\nrename to c";
        assert_eq!(patched(unified), ["a", "c", "b"]);
        assert_eq!(patched("\u{feff}--- a/x\n+++ a/x\n@@"), ["a/x"]);
    }
}
