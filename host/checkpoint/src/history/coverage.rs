//! Which paths undo follows: all that is not ignored, and of the rest what is small and not built.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use deepreef_tree::{Ignores, Scope, Tree};
use parking_lot::Mutex;

/// In an ignored folder. It bounds what a data set or an unknown build folder costs.
const MAX_ENTRIES: usize = 10_000;

#[rustfmt::skip]
const BUILT_FOLDERS: &[&str] = &[
    "node_modules", "bower_components", "site-packages", "vendor", "Pods", "__pycache__", "target",
    "build", "_build", "dist", "obj", "coverage", ".build", ".cache", ".dart_tool", ".gradle",
    ".next", ".nuxt", ".svelte-kit", ".terraform", ".tox", ".turbo", ".zig-cache", ".idea", ".vs",
];
/// Of caches, environments and builds, and of database servers, which only they can rewind.
const MARKERS: &[&str] =
    &["CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt", "PG_VERSION", "ibdata1", "WiredTiger"];
const BY_PRODUCTS: &[&str] =
    &[".o", ".pyc", ".class", ".pid", ".swp", ".tsbuildinfo", ".coverage", ".DS_Store"];

pub struct Coverage {
    tree: Tree,
    pub ignores: Ignores,
    /// Each folder is judged once, when an ignored path in it is first met.
    folders: Mutex<HashMap<PathBuf, Reach>>,
}

/// How much of what is ignored in a folder is followed.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    /// The folder is not ignored, and each ignored one in it is judged by its size.
    Undecided,
    All,
    OwnFiles,
    Nothing,
}

impl Coverage {
    pub fn new(tree: &Tree) -> Self {
        Self { tree: tree.clone(), ignores: Ignores::new(tree), folders: Mutex::default() }
    }

    fn reach(&self, folder: &Path) -> Reach {
        let Some(parent) = folder.parent() else { return Reach::Undecided };
        if let Some(reach) = self.folders.lock().get(folder) {
            return *reach;
        }
        let reach = self.judge(folder, self.reach(parent));
        *self.folders.lock().entry(folder.into()).or_insert(reach)
    }

    fn judge(&self, folder: &Path, above: Reach) -> Reach {
        let holds = |name: &&str| matches!(self.tree.stat(&folder.join(name)), Ok(Some(_)));
        let is_named = |name: &&str| folder.file_name() == Some(OsStr::new(name));
        let is_small = |depth| {
            let mut entries = self.tree.walk(folder, true).max_depth(depth).build();
            entries.nth(MAX_ENTRIES + 1).is_none()
        };
        // Also under a rule such as `build/*`, and where it holds a tracked file.
        let is_ignored = self.ignores.is_ignored(&folder.join("anything"), true);
        match above {
            Reach::OwnFiles | Reach::Nothing => Reach::Nothing,
            // A repository's files would come back without its history.
            _ if is_ignored && (BUILT_FOLDERS.iter().any(is_named) || holds(&".git")) => {
                Reach::Nothing
            }
            _ if MARKERS.iter().any(holds) => Reach::Nothing,
            Reach::All => Reach::All,
            Reach::Undecided if !is_ignored => Reach::Undecided,
            Reach::Undecided if is_small(None) => Reach::All,
            Reach::Undecided if is_small(Some(1)) => Reach::OwnFiles,
            Reach::Undecided => Reach::Nothing,
        }
    }
}

impl Scope for Coverage {
    const RULE_FILES: &[&str] = Ignores::RULE_FILES;

    fn includes(&self, path: &Path, is_folder: bool) -> bool {
        let ends_in = |end: &&str| path.as_os_str().as_encoded_bytes().ends_with(end.as_bytes());
        let folder = if is_folder { path } else { path.parent().unwrap_or(path) };
        self.ignores.includes(path, is_folder)
            || ((is_folder || !BY_PRODUCTS.iter().any(ends_in))
                && self.reach(folder) != Reach::Nothing)
    }

    fn reloaded(&self, changed: &[PathBuf]) -> Self {
        let mut folders = self.folders.lock().clone();
        // What was left out stays so, or it would turn up as new.
        folders.retain(|_, reach| *reach != Reach::Undecided);
        let ignores = self.ignores.reloaded(changed);
        Self { tree: self.tree.clone(), ignores, folders: folders.into() }
    }
}
