//! The project's skills, which are reached through the host and not through WASI.

use deepreef_markdown_content::{Entry, Files, Mounted};
use deepreef_sdk::workspace::{self, EntryKind, Selection};
use deepreef_sdk::{FailureKind, Result, context};

/// In falling precedence. The manifest names them too.
pub const FOLDERS: [&str; 3] = [".deepreef/skills", ".agents/skills", ".claude/skills"];
const ENTRIES: u32 = 10_000;

/// The folders to search. The host denies all of them where the project may not be loaded, which is
/// no fault; the denial of just one is worth a notice.
pub fn folders() -> Vec<&'static str> {
    let is_denied = |folder: &&str| {
        workspace::stat(folder).is_err_and(|failure| failure.kind == FailureKind::Denied)
    };
    if FOLDERS.iter().all(is_denied) {
        return Vec::new();
    }
    // In the home folder, the first of them is the user's own.
    let users = Mounted.shown(crate::USER_FOLDER);
    FOLDERS
        .into_iter()
        .filter(|it| format!("{}/{it}", context::workspace_path()) != users)
        .collect()
}

pub struct Project;

impl Files for Project {
    fn entries(&self, folder: &str) -> Result<Vec<Entry>> {
        let workspace::Entry { path, kind, .. } = workspace::stat(folder)?;
        if kind != EntryKind::Directory {
            return Ok(Vec::new());
        }
        let selection = Selection { path, glob: None, depth: Some(1), ignored: true };
        let entry = |workspace::Entry { path, kind, .. }| Entry {
            name: path.rsplit('/').next().unwrap_or(&path).to_owned(),
            kind,
        };
        Ok(workspace::walk(&selection, ENTRIES)?.entries.into_iter().map(entry).collect())
    }

    fn first_bytes(&self, file: &str, count: u32) -> Result<Vec<u8>> {
        workspace::open(file)?.read(count)
    }

    fn shown(&self, path: &str) -> String {
        path.to_owned()
    }
}
