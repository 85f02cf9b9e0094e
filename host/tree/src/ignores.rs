//! Ignore rules, for walks and for single paths alike.
//!
//! The `ignore` crate matches the patterns, but the files are found and read here: its own search
//! goes above the repository, loses its way in an overlay, and waits for ever on a FIFO.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::repository::{MAX_TEXT, exclude_file, git_folder, read_text};
use crate::{Scope, Tree};

/// The files that hold rules, in rising precedence.
const FILES: [&str; 2] = [".gitignore", ".ignore"];

type Locate = dyn Fn(&Path) -> Option<Tree> + Send + Sync;

/// Each folder's rules are read when first needed, and later edits are not seen.
pub struct Ignores {
    tree: Tree,
    locate: Arc<Locate>,
    folders: RwLock<HashMap<OsString, Folder>>,
}

#[derive(Clone)]
struct Folder {
    is_ignored: bool,
    rules: Option<Arc<Rules>>,
}

/// The patterns of one folder, on top of those that it inherits.
struct Rules {
    patterns: Gitignore,
    inherited: Option<Arc<Rules>>,
}

impl Ignores {
    pub fn new(tree: &Tree) -> Self {
        let only = tree.clone();
        Self::layered(tree, move |_| Some(only.clone()))
    }

    /// For a view of `tree` made of layers: `locate` says which of them holds an ignore file.
    pub fn layered(
        tree: &Tree,
        locate: impl Fn(&Path) -> Option<Tree> + Send + Sync + 'static,
    ) -> Self {
        Self { tree: tree.clone(), locate: Arc::new(locate), folders: RwLock::default() }
    }

    /// Whether `path`, or a folder that it is in, is ignored.
    pub fn is_ignored(&self, path: &Path, is_folder: bool) -> bool {
        let Some(folder) = path.parent().map(|parent| self.folder(parent)) else { return false };
        folder.is_ignored || self.excludes(&folder, path, is_folder)
    }

    /// Whether a rule excludes `path` itself.
    pub(crate) fn matches(&self, path: &Path, is_folder: bool) -> bool {
        path.parent().is_some_and(|parent| self.excludes(&self.folder(parent), path, is_folder))
    }

    /// [`Self::matches`] for the entries of one folder, whose rules are then looked up once.
    pub(crate) fn within(&self, folder: &Path) -> impl Fn(&Path, bool) -> bool {
        let folder = self.folder(folder);
        move |path, is_folder| self.excludes(&folder, path, is_folder)
    }

    fn excludes(&self, parent: &Folder, path: &Path, is_folder: bool) -> bool {
        let Some(rules) = &parent.rules else { return false };
        let absolute = self.tree.path().join(path);
        std::iter::successors(Some(&**rules), |rules| rules.inherited.as_deref())
            .map(|rules| rules.patterns.matched(&absolute, is_folder))
            .find(|verdict| !verdict.is_none())
            .is_some_and(|verdict| verdict.is_ignore())
    }

    fn folder(&self, path: &Path) -> Folder {
        let known = self.folders.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(folder) = known.get(path.as_os_str()) {
            return folder.clone();
        }
        drop(known);

        let absolute: PathBuf = self.tree.path().join(path).components().collect();
        let inherited = match (git_folder(&self.tree.location().join(path)), path.parent()) {
            (Some(git), _) => repository_rules(&absolute, &git),
            (None, Some(parent)) => self.folder(parent).rules,
            (None, None) => rules_above(&absolute),
        };
        let read = |file: PathBuf| (self.locate)(&file)?.read(&file, MAX_TEXT).ok();
        let rules = layer(inherited, &absolute, &FILES.map(|name| read(path.join(name))));
        let folder = Folder { is_ignored: self.is_ignored(path, true), rules };
        let mut known = self.folders.write().unwrap_or_else(PoisonError::into_inner);
        known.insert(path.into(), folder.clone());
        folder
    }
}

/// Everything that is not ignored.
impl Scope for Ignores {
    const RULE_FILES: &[&str] = &FILES;

    fn includes(&self, path: &Path, is_folder: bool) -> bool {
        !self.is_ignored(path, is_folder)
    }

    fn reloaded(&self, changed: &[PathBuf]) -> Self {
        let mut folders = self.folders.read().unwrap_or_else(PoisonError::into_inner).clone();
        folders.retain(|folder, _| !changed.iter().any(|top| Path::new(folder).starts_with(top)));
        Self { tree: self.tree.clone(), locate: self.locate.clone(), folders: folders.into() }
    }
}

fn repository_rules(top: &Path, git: &Path) -> Option<Arc<Rules>> {
    layer(None, top, &[read_text(&exclude_file(git))])
}

/// The rules from the top of the enclosing repository down to the workspace's parent.
fn rules_above(workspace: &Path) -> Option<Arc<Rules>> {
    let (top, git) = workspace.ancestors().find_map(|top| Some((top, git_folder(top)?)))?;
    let between: Vec<_> = workspace.ancestors().skip(1).filter(|up| up.starts_with(top)).collect();
    between.into_iter().rev().fold(repository_rules(top, &git), |inherited, folder| {
        layer(inherited, folder, &FILES.map(|name| read_text(&folder.join(name))))
    })
}

fn layer(
    inherited: Option<Arc<Rules>>,
    folder: &Path,
    texts: &[Option<Vec<u8>>],
) -> Option<Arc<Rules>> {
    if texts.iter().all(Option::is_none) {
        return inherited;
    }
    let mut builder = GitignoreBuilder::new(folder);
    for text in texts.iter().flatten() {
        for line in encoding_rs::UTF_8.decode(text).0.lines() {
            // Git, too, passes over a pattern that it cannot parse.
            builder.add_line(None, line).ok();
        }
    }
    let patterns = builder.build().unwrap_or_else(|_| Gitignore::empty());
    Some(Arc::new(Rules { patterns, inherited }))
}
