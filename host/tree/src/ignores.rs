//! Ignore rules, for walks and for single paths alike. As in git, they spare what is tracked.
//!
//! The `ignore` crate matches the patterns, but the files are found and read here: its own search
//! goes above the repository, loses its way in an overlay, and waits for ever on a FIFO.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use parking_lot::RwLock;

use crate::repository::{MAX_TEXT, exclude_file, git_folder};
use crate::tracked::Index;
use crate::{At, Error, Kind, Result, Scope, Tree};

/// The files that hold rules, in rising precedence.
const FILES: [&str; 2] = [".gitignore", ".ignore"];

/// Of an ignore file, if there is one.
type Text = Option<Result<Vec<u8>>>;
type Locate = dyn Fn(&Path) -> Option<Tree> + Send + Sync;

/// Each folder's rules and each index are read when first needed, and later edits are not seen.
pub struct Ignores {
    tree: Tree,
    locate: Arc<Locate>,
    /// The folder that a walk was asked for, which is shown whole even if a rule excludes it.
    start: PathBuf,
    folders: RwLock<HashMap<OsString, Folder>>,
}

#[derive(Clone)]
struct Folder {
    is_ignored: bool,
    /// A rule excludes it, so that all in it is ignored but what is tracked.
    is_ruled_out: bool,
    rules: Option<Arc<Rules>>,
    repository: Option<Arc<Repository>>,
}

struct Repository {
    top: PathBuf,
    git: PathBuf,
    index: OnceLock<Option<Index>>,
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
        let (start, folders) = Default::default();
        Self { tree: tree.clone(), locate: Arc::new(locate), start, folders }
    }

    /// Fails before the first request where [`Self::check_all_read`] is sure to fail after it.
    pub fn check_size(tree: &Tree) -> Result<()> {
        let is_too_large = |name: &&str| matches!(tree.stat(Path::new(name)), Ok(Some(stat)) if stat.size > MAX_TEXT);
        match FILES.into_iter().find(is_too_large) {
            Some(name) => Err(Error::TooLarge { path: name.into(), limit: MAX_TEXT }),
            None => Ok(()),
        }
    }

    /// Fails, once, if any use of `tree` has met an ignore file that it could not read. All in such a
    /// file's folder counts as ignored, so nothing was given away, but something may have been missed.
    pub fn check_all_read(tree: &Tree) -> Result<()> {
        let fault = tree.unread_rules.lock().take();
        fault.map_or(Ok(()), |cause| Err(Error::UnreadRules(cause.into())))
    }

    pub(crate) fn below(tree: &Tree, start: &Path) -> Self {
        Self { start: start.into(), ..Self::new(tree) }
    }

    /// Whether `path`, or a folder that it is in, is ignored.
    pub fn is_ignored(&self, path: &Path, is_folder: bool) -> bool {
        let Some(folder) = path.parent().map(|parent| self.folder(parent)) else { return false };
        folder.is_ignored || self.excludes(&folder, path, is_folder)
    }

    /// Whether `path` is left out of a walk that has reached its folder.
    pub(crate) fn matches(&self, path: &Path, is_folder: bool) -> bool {
        path.parent().is_some_and(|parent| self.excludes(&self.folder(parent), path, is_folder))
    }

    /// [`Self::matches`] for the entries of one folder, whose rules are then looked up once.
    /// `holds` tells from its listing whether it has an entry, which spares looking for it.
    pub(crate) fn within(
        &self,
        folder: &Path,
        holds: &dyn Fn(&str) -> bool,
    ) -> impl Fn(&Path, bool) -> bool + use<'_> {
        let folder = self.folder_holding(folder, holds);
        move |path, is_folder| self.excludes(&folder, path, is_folder)
    }

    fn excludes(&self, parent: &Folder, path: &Path, is_folder: bool) -> bool {
        let is_tracked = |repository: &Arc<Repository>| {
            let index = repository.index.get_or_init(|| self.tree.indexes.of(&repository.git));
            let absolute = self.tree.path().join(path);
            (index.as_ref().zip(absolute.strip_prefix(&repository.top).ok()))
                .is_some_and(|(index, path)| index.tracks(path, is_folder))
        };
        self.rules_out(parent, path, is_folder)
            && !parent.repository.as_ref().is_some_and(is_tracked)
    }

    fn rules_out(&self, parent: &Folder, path: &Path, is_folder: bool) -> bool {
        let Some(rules) = &parent.rules else { return false };
        let absolute = self.tree.path().join(path);
        parent.is_ruled_out
            || std::iter::successors(Some(&**rules), |rules| rules.inherited.as_deref())
                .map(|rules| rules.patterns.matched(&absolute, is_folder))
                .find(|verdict| !verdict.is_none())
                .is_some_and(|verdict| verdict.is_ignore())
    }

    fn folder(&self, path: &Path) -> Folder {
        self.folder_holding(path, &|_| true)
    }

    fn folder_holding(&self, path: &Path, may_hold: &dyn Fn(&str) -> bool) -> Folder {
        let known = self.folders.read();
        if let Some(folder) = known.get(path.as_os_str()) {
            return folder.clone();
        }
        drop(known);

        let absolute: PathBuf = self.tree.path().join(path).components().collect();
        let git = may_hold(".git").then(|| git_folder(&self.tree.location().join(path))).flatten();
        let (inherited, repository, is_ruled_out) = match (git, path.parent()) {
            (Some(git), _) => {
                (self.repository_rules(&absolute, &git), repository(&absolute, git), false)
            }
            (None, Some(parent)) => {
                let parent = self.folder(parent);
                let is_ruled_out =
                    self.rules_out(&parent, path, true) && !self.start.starts_with(path);
                (parent.rules, parent.repository, is_ruled_out)
            }
            (None, None) => {
                match absolute.ancestors().find_map(|top| Some((top, git_folder(top)?))) {
                    Some((top, git)) => {
                        (self.rules_above(&absolute, top, &git), repository(top, git), false)
                    }
                    None => (None, None, false),
                }
            }
        };
        let is_ignored = self.is_ignored(path, true);
        let read = |name: &str| {
            let file = may_hold(name).then(|| path.join(name))?;
            let text = read_rules(&(self.locate)(&file)?, &file)?;
            (text.is_ok() || !is_ignored).then_some(text)
        };
        let rules = self.layer(inherited, &absolute, FILES.map(read));
        let folder = Folder { is_ignored, is_ruled_out, rules, repository };
        let mut known = self.folders.write();
        known.insert(path.into(), folder.clone());
        folder
    }

    fn repository_rules(&self, top: &Path, git: &Path) -> Option<Arc<Rules>> {
        self.layer(None, top, [read_outer_rules(&exclude_file(git)), None])
    }

    /// The rules from the top of the enclosing repository down to the workspace's parent.
    fn rules_above(&self, workspace: &Path, top: &Path, git: &Path) -> Option<Arc<Rules>> {
        let between: Vec<_> =
            workspace.ancestors().skip(1).filter(|up| up.starts_with(top)).collect();
        between.into_iter().rev().fold(self.repository_rules(top, git), |inherited, folder| {
            self.layer(inherited, folder, FILES.map(|name| read_outer_rules(&folder.join(name))))
        })
    }

    fn layer(
        &self,
        inherited: Option<Arc<Rules>>,
        folder: &Path,
        texts: [Text; 2],
    ) -> Option<Arc<Rules>> {
        if texts.iter().all(Option::is_none) {
            return inherited;
        }
        let texts: Result<Vec<_>> = texts.into_iter().flatten().collect();
        let patterns = texts.and_then(|texts| compile(folder, &texts)).or_else(|fault| {
            *self.tree.unread_rules.lock() = Some(fault);
            compile(folder, &[b"*".into()])
        });
        Some(Arc::new(Rules { patterns: patterns.ok()?, inherited }))
    }
}

/// Everything that is not ignored.
impl Scope for Ignores {
    const RULE_FILES: &[&str] = &FILES;

    fn includes(&self, path: &Path, is_folder: bool) -> bool {
        !self.is_ignored(path, is_folder)
    }

    fn reloaded(&self, changed: &[PathBuf]) -> Self {
        let mut folders = self.folders.read().clone();
        folders.retain(|folder, _| !changed.iter().any(|top| Path::new(folder).starts_with(top)));
        let (tree, locate, start) = (self.tree.clone(), self.locate.clone(), self.start.clone());
        Self { tree, locate, start, folders: folders.into() }
    }
}

fn repository(top: &Path, git: PathBuf) -> Option<Arc<Repository>> {
    Some(Arc::new(Repository { top: top.into(), git, index: OnceLock::new() }))
}

/// As in git, a link is no ignore file.
fn read_rules(tree: &Tree, file: &Path) -> Text {
    let is_there = || matches!(tree.stat(file), Ok(Some(stat)) if stat.kind == Kind::File);
    match tree.read(file, MAX_TEXT) {
        Err(Error::NotFound(_)) => None,
        text => (text.is_ok() || is_there()).then_some(text),
    }
}

/// For a file that need not be in the workspace.
fn read_outer_rules(file: &Path) -> Text {
    let text = read_rules(&Tree::open(file.parent()?, &[]).ok()?, file.file_name()?.as_ref())?;
    Some(text.map_err(io::Error::other).at(file.parent()?))
}

fn compile(folder: &Path, texts: &[Vec<u8>]) -> Result<Gitignore> {
    let mut builder = GitignoreBuilder::new(folder);
    for text in texts {
        for line in encoding_rs::UTF_8.decode(text).0.lines() {
            // Git, too, passes over a pattern that it cannot parse.
            builder.add_line(None, line).ok();
        }
    }
    builder
        .build()
        .map_err(|_| io::Error::other("its patterns are too many or too long"))
        .at(folder)
}
