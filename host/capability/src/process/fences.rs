//! Paths in the workspace that the jail must guard: nested repositories, and what rules deny.
//!
//! Rules are globs and the jail takes paths, so the matches are kept current by a watcher.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use deepreef_config::PROJECT_FOLDER;
use deepreef_permission::Policy;
use deepreef_tree::{Ignores, Kind, Scope, Tree, Watcher};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use parking_lot::Mutex;

pub struct Fences(Mutex<State>);

struct State {
    tree: Tree,
    watcher: Option<Watcher<Fenced>>,
    scope: Fenced,
    hidden: BTreeSet<PathBuf>,
    read_only: BTreeSet<PathBuf>,
}

#[derive(Clone)]
struct Fenced {
    unreadable: Arc<Gitignore>,
    unwritable: Arc<Gitignore>,
    ignores: Arc<Ignores>,
}

impl Fenced {
    fn is_denied(&self, path: &Path, is_folder: bool) -> bool {
        [&self.unreadable, &self.unwritable]
            .iter()
            .any(|globs| globs.matched(path, is_folder).is_ignore())
    }
}

impl Scope for Fenced {
    const RULE_FILES: &[&str] = &[];

    fn includes(&self, path: &Path, is_folder: bool) -> bool {
        let has_rules = !(self.unreadable.is_empty() && self.unwritable.is_empty());
        // A repository in an ignored folder is a dependency, which can be fetched again.
        let is_searched = || has_rules || !self.ignores.is_ignored(path, true);
        (is_folder && is_searched()) || self.is_denied(path, is_folder)
    }

    fn reloaded(&self, _: &[PathBuf]) -> Self {
        self.clone()
    }
}

/// The globs have been checked already, as parts of rules.
fn matcher<'a>(globs: impl Iterator<Item = &'a str>) -> Arc<Gitignore> {
    let mut builder = GitignoreBuilder::new("");
    for glob in globs {
        builder.add_line(None, glob).ok();
    }
    Arc::new(builder.build().unwrap_or_else(|_| Gitignore::empty()))
}

impl Fences {
    pub fn new(tree: &Tree, policy: &Policy) -> Self {
        let scope = Fenced {
            unreadable: matcher(policy.denied_reads()),
            unwritable: matcher(policy.denied_writes()),
            ignores: Arc::new(Ignores::new(tree)),
        };
        Self(Mutex::new(State {
            tree: tree.clone(),
            watcher: None,
            scope,
            hidden: BTreeSet::new(),
            read_only: BTreeSet::new(),
        }))
    }

    /// Tells whether a rule denies reading a path, given whether it is a folder.
    pub fn unreadable(&self) -> impl Fn(&Path, bool) -> bool + use<> {
        let globs = Arc::clone(&self.0.lock().scope.unreadable);
        move |path, is_folder| globs.matched(path, is_folder).is_ignore()
    }

    /// Tells whether a rule denies writing a file.
    pub fn unwritable(&self) -> impl Fn(&Path) -> bool + use<> {
        let globs = Arc::clone(&self.0.lock().scope.unwritable);
        move |path| globs.matched_path_or_any_parents(path, false).is_ignore()
    }

    /// What to hide, and what to keep read-only.
    pub fn paths(&self) -> (Vec<PathBuf>, Vec<PathBuf>) {
        let State { tree, watcher, scope, hidden, read_only } = &mut *self.0.lock();
        let is_first_look = watcher.is_none();
        for sighting in watcher.get_or_insert_with(|| Watcher::new(tree, scope.clone())).changes() {
            let (path, is_folder) =
                (sighting.path, sighting.stat.is_some_and(|stat| stat.kind == Kind::Folder));
            // Only those that were there first: what a command made, a command may change.
            if is_first_look && is_folder && path.parent().is_some() {
                let own = [".git", PROJECT_FOLDER].map(|name| path.join(name));
                read_only.extend(
                    own.into_iter().filter(|own| {
                        matches!(tree.stat(own), Ok(Some(_))) && !tree.is_excluded(own)
                    }),
                );
            }
            for (globs, paths) in
                [(&scope.unreadable, &mut *hidden), (&scope.unwritable, &mut *read_only)]
            {
                if sighting.stat.is_none() {
                    paths.remove(&path);
                } else if globs.matched(&path, is_folder).is_ignore()
                    && !path.ancestors().any(|above| paths.contains(above))
                {
                    paths.insert(path.clone());
                }
            }
        }
        (hidden.iter().cloned().collect(), read_only.iter().cloned().collect())
    }
}
