//! Where a repository keeps its history, and which of its files make git run programs.
//!
//! Git is never run outside the jail: it would obey the config of a folder that nobody trusts yet.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};

/// What stays read-only in a writable git folder, with the text that makes a stand-in for a
/// missing file harmless. Entries without one are folders.
pub(crate) const CONTROL_ENTRIES: [(&str, Option<&str>); 6] = [
    ("config", Some("")),
    ("config.worktree", Some("")),
    // It names the folder that config and hooks are taken from.
    ("commondir", Some(".\n")),
    ("hooks", None),
    ("modules", None),
    ("worktrees", None),
];

/// Lists what git does not track in the working tree `$1`, into the temp folder's file `$2`. It runs
/// jailed.
pub(crate) const LIST_UNTRACKED: &str =
    r#"git -C "$1" -c core.fsmonitor=false ls-files -z --others --directory > "$TMPDIR/$2""#;

/// Untracked folders that hold only what a build above the workspace installed or made.
const INSTALLED: &[&str] = &["node_modules", ".venv", "venv", "vendor", "__pycache__"];

/// More than any honest config file holds.
const TEXT_LIMIT: u64 = 1 << 20;

#[derive(Clone)]
pub(crate) struct Repository {
    /// The top of the working tree.
    pub top: PathBuf,
    /// The folder with this working tree's `HEAD` and index.
    pub own: PathBuf,
    /// The folder with objects and config. It differs from `own` in a linked worktree.
    pub common: PathBuf,
}

impl Repository {
    /// The repository that holds `workspace`. One at or above `home` counts only if it is the
    /// workspace's own, so that keeping dotfiles in git does not open the home folder.
    pub fn around(workspace: &Path, home: &Path) -> Option<Self> {
        let owner = |path: &Path| path.metadata().map(|metadata| metadata.uid()).ok();
        let above = workspace.ancestors().skip(1);
        let above =
            above.take_while(|top| !home.starts_with(top) && owner(top) == owner(workspace));
        std::iter::once(workspace).chain(above).find_map(Self::at)
    }

    /// The repository whose working tree starts at `top`.
    ///
    /// A `.git` that points elsewhere is believed only if that place points back. Otherwise a
    /// downloaded folder could name any of the user's folders and have it shown to commands.
    pub fn at(top: &Path) -> Option<Self> {
        let entry = top.join(".git");
        let own = if entry.is_dir() {
            entry.canonicalize().ok()?
        } else {
            resolve(top, text(&entry).strip_prefix("gitdir:")?)?
        };
        if !own.join("HEAD").exists() {
            return None;
        }
        let is_submodule = || {
            let config = text(&own.join("config"));
            values(&config, "worktree").any(|tree| resolve(&own, tree).as_deref() == Some(top))
        };
        let common = if own != entry && resolve(&own, &text(&own.join("gitdir"))) == Some(entry) {
            let common = own.parent().filter(|parent| parent.ends_with("worktrees"))?.parent()?;
            common.join("HEAD").exists().then(|| common.to_owned())?
        } else if own.starts_with(top) || is_submodule() {
            own.clone()
        } else {
            return None;
        };
        Some(Self { top: top.to_owned(), own, common })
    }

    /// The hook folders and further config files that the config names, as in [`CONTROL_ENTRIES`].
    pub fn configured_controls(&self) -> Vec<(PathBuf, Option<&'static str>)> {
        let config = text(&self.common.join("config"));
        let hooks = values(&config, "hooksPath").map(|path| (self.top.join(path), None));
        let includes = values(&config, "path").map(|path| (self.common.join(path), Some("")));
        hooks.chain(includes).filter(|(path, _)| !path.iter().any(|part| part == "~")).collect()
    }
}

/// The user's own config, and the files that it names.
pub(crate) fn user_files(home: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for file in [".gitconfig", ".config/git/config"].map(|name| home.join(name)) {
        let config = text(&file);
        let keys = ["path", "excludesFile", "attributesFile", "hooksPath", "template"];
        for path in keys.into_iter().flat_map(|key| values(&config, key)) {
            let in_home = path.strip_prefix("~/").map(|path| home.join(path));
            files.push(in_home.unwrap_or_else(|| file.with_file_name(path)));
        }
        files.push(file);
    }
    files
}

/// The paths in the output of [`LIST_UNTRACKED`] that may be private.
pub(crate) fn untracked(top: &Path, listing: &[u8]) -> impl Iterator<Item = PathBuf> {
    let names = listing.split(|byte| *byte == 0).filter(|name| !name.is_empty());
    names
        .map(move |name| top.join(OsStr::from_bytes(name)).components().collect::<PathBuf>())
        .filter(|path| !INSTALLED.iter().any(|name| path.ends_with(name)))
}

/// The working folders of the submodules under `top`, at any depth.
pub(crate) fn submodules(top: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for path in values(&text(&top.join(".gitmodules")), "path") {
        let folder = resolve(top, path).filter(|folder| folder.starts_with(top) && folder != top);
        if let Some(folder) = folder.filter(|folder| !found.contains(folder)) {
            found.extend(submodules(&folder));
            found.push(folder);
        }
    }
    found
}

fn resolve(base: &Path, path: &str) -> Option<PathBuf> {
    base.join(path.trim()).canonicalize().ok()
}

/// The values of `key` in a config file, in any section.
fn values<'a>(config: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    config.lines().filter_map(move |line| {
        let (name, value) = line.split_once('=')?;
        name.trim().eq_ignore_ascii_case(key).then(|| value.trim().trim_matches('"'))
    })
}

/// A file's text, or nothing. A command may have put a pipe or a device in its place.
fn text(path: &Path) -> String {
    let mut bytes = Vec::new();
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    if path.is_file()
        && let Ok(file) = rustix::fs::open(path, flags, Mode::empty())
    {
        let _ = File::from(file).take(TEXT_LIMIT).read_to_end(&mut bytes);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
