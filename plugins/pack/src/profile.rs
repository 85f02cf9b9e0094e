//! An agent's page as a profile for subagents.

use deepreef_sdk::content::{Profile, Summary};

use crate::layout::Page;

/// Claude Code's tools and ours.
#[rustfmt::skip]
const WRITING_TOOLS: [&str; 11] = [
    "*", "Bash", "Edit", "MultiEdit", "NotebookEdit", "Write",
    "apply_patch", "edit_file", "notebook_edit", "run_command", "write_file",
];

pub fn of(Page { name, document }: Page) -> Profile {
    let only_reads = |tools: String| {
        !tools.split([' ', ',', '[', ']', '(', '"', '\'']).any(|tool| WRITING_TOOLS.contains(&tool))
    };
    let read_only = document.flag("read-only") || document.field("tools").is_some_and(only_reads);
    let Summary { name, description } = document.summary(&name);
    Profile { name, description, prompt: document.body, read_only }
}
