//! Finds git's own files without running git, whose configuration can name programs to run.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::Tree;

/// No ignore file or pointer file is honestly larger.
pub(crate) const MAX_TEXT: u64 = 4 << 20;

/// The git folder of the working tree whose top is `top`. In a linked worktree or a submodule,
/// `.git` is a file that names it.
pub(crate) fn git_folder(top: &Path) -> Option<PathBuf> {
    let dot_git = top.join(".git");
    // The jail leaves an empty `.git` where there was none, and git does not count that either.
    let is_folder = dot_git.metadata().ok()?.is_dir();
    let folder = if is_folder { dot_git } else { pointer(&dot_git, b"gitdir: ")? };
    folder.join("HEAD").exists().then_some(folder)
}

/// The repository's own ignore file.
pub(crate) fn exclude_file(git_folder: &Path) -> PathBuf {
    shared(git_folder, "info/exclude")
}

/// The index does not say which hash it uses.
pub(crate) fn uses_sha256(git_folder: &Path) -> bool {
    let config = read_text(&shared(git_folder, "config")).unwrap_or_default().to_ascii_lowercase();
    let says_so = |line: &str| line.trim().starts_with("objectformat") && line.contains("sha256");
    String::from_utf8_lossy(&config).lines().any(says_so)
}

/// The configuration of the repository that holds `workspace` and of its submodules, as one text.
pub fn git_config(workspace: &Path) -> String {
    let Some(git) = workspace.ancestors().find_map(git_folder) else { return String::new() };
    let mut files = vec![shared(&git, "config"), git.join("config.worktree")];
    let mut folders = vec![git.join("modules")];
    while let Some(folder) = folders.pop() {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        for entry in entries.filter(|it| it.file_type().is_ok_and(|kind| kind.is_dir())) {
            // A submodule's name may have slashes in it.
            let path = entry.path();
            let is_module = path.join("HEAD").exists();
            files.extend(is_module.then(|| path.join("config")));
            folders.push(if is_module { path.join("modules") } else { path });
        }
    }
    let texts: Vec<_> = files.iter().filter_map(|file| read_text(file)).collect();
    String::from_utf8_lossy(&texts.join(&b'\n')).into_owned()
}

/// A file that all of a repository's worktrees share.
fn shared(git_folder: &Path, name: &str) -> PathBuf {
    pointer(&git_folder.join("commondir"), b"").as_deref().unwrap_or(git_folder).join(name)
}

/// Reads a small regular file that need not be in the workspace.
pub(crate) fn read_text(path: &Path) -> Option<Vec<u8>> {
    Tree::open(path.parent()?, &[]).ok()?.read(path.file_name()?.as_ref(), MAX_TEXT).ok()
}

fn pointer(file: &Path, prefix: &[u8]) -> Option<PathBuf> {
    let text = read_text(file)?;
    Some(file.parent()?.join(OsStr::from_bytes(text.strip_prefix(prefix)?.trim_ascii_end())))
}
