//! Ignore rules, for walks and for single paths alike.
//!
//! The `ignore` crate matches the patterns, but the files are found and read here: its own search
//! goes above the repository, loses its way in an overlay, and waits for ever on a FIFO.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::Tree;
use crate::repository::{MAX_TEXT, exclude_file, git_folder, read_text};

/// Each folder's rules are read when first needed, and later edits are not seen.
#[derive(Debug)]
pub struct Ignores {
    tree: Tree,
    folders: RwLock<HashMap<OsString, Option<Arc<Rules>>>>,
}

/// The patterns of one folder, on top of those that it inherits.
#[derive(Debug)]
struct Rules {
    patterns: Gitignore,
    inherited: Option<Arc<Rules>>,
}

impl Ignores {
    /// The files that hold rules, in rising precedence.
    pub const FILES: [&str; 2] = [".gitignore", ".ignore"];

    pub fn new(tree: &Tree) -> Self {
        Self { tree: tree.clone(), folders: RwLock::default() }
    }

    /// Whether `path`, or a folder that it is in, is ignored.
    pub fn is_ignored(&self, path: &Path, is_folder: bool) -> bool {
        self.matches(path, is_folder) || path.ancestors().skip(1).any(|up| self.matches(up, true))
    }

    /// Whether a rule excludes `path` itself.
    pub(crate) fn matches(&self, path: &Path, is_folder: bool) -> bool {
        let Some(rules) = path.parent().and_then(|folder| self.rules(folder)) else { return false };
        let absolute = self.tree.path().join(path);
        std::iter::successors(Some(&*rules), |rules| rules.inherited.as_deref())
            .map(|rules| rules.patterns.matched(&absolute, is_folder))
            .find(|verdict| !verdict.is_none())
            .is_some_and(|verdict| verdict.is_ignore())
    }

    fn rules(&self, folder: &Path) -> Option<Arc<Rules>> {
        let known = self.folders.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(rules) = known.get(folder.as_os_str()) {
            return rules.clone();
        }
        drop(known);

        let absolute: PathBuf = self.tree.path().join(folder).components().collect();
        let git = git_folder(&self.tree.location().join(folder));
        let inherited = match (&git, folder.parent()) {
            (Some(git), _) => repository_rules(&absolute, git),
            (None, Some(parent)) => self.rules(parent),
            (None, None) => rules_above(&absolute),
        };
        let texts = Self::FILES.map(|name| self.tree.read(&folder.join(name), MAX_TEXT).ok());
        let rules = layer(inherited, &absolute, &texts);
        let mut known = self.folders.write().unwrap_or_else(PoisonError::into_inner);
        known.insert(folder.into(), rules.clone());
        rules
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
        layer(inherited, folder, &Ignores::FILES.map(|name| read_text(&folder.join(name))))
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
