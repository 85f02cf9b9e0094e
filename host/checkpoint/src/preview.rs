//! What an undo, a redo or a patch would do to the real folder, and the transaction that does it.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

use deepreef_tree::{Change, Content, Kind, Step, Transaction, Tree, unified_diff};

use crate::snapshot::Present;
use crate::{Error, Result};

/// Of one file's diff.
const MAX_LINES: usize = 1000;
const MAX_BYTES: usize = 128 << 10;

/// Prints as a diff followed by a summary. Escape the text before it reaches a terminal.
#[derive(Clone, Debug, Default)]
pub struct Preview {
    /// In path order, as are the others.
    pub entries: Vec<PreviewEntry>,
    /// Edited by someone else since. One of these stops everything.
    pub conflicts: Vec<PathBuf>,
    /// Changed, but left as they are.
    pub not_covered: Vec<PathBuf>,
    /// One of those would be restored if the user moved the present one away.
    pub has_file_in_the_way: bool,
}

#[derive(Clone, Debug)]
pub struct PreviewEntry {
    pub path: PathBuf,
    /// `create`, `change` or `delete`.
    pub action: &'static str,
    pub is_folder: bool,
    /// It changed while a command ran, which is all that says the command changed it.
    pub is_inferred: bool,
    pub diff: String,
}

impl Preview {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.conflicts.is_empty() && self.not_covered.is_empty()
    }

    /// The files and links that would change.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.entries.iter().filter(|it| !it.is_folder).map(|it| it.path.clone()).collect()
    }

    pub(crate) fn refuse_conflicts(&self) -> Result<()> {
        if self.conflicts.is_empty() {
            Ok(())
        } else {
            Err(Error::Conflicts(self.conflicts.clone()))
        }
    }
}

impl fmt::Display for Preview {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.entries.iter().try_for_each(|entry| out.write_str(&entry.diff))?;
        let mut line = |what: &str, path: &Path, note: &str| {
            writeln!(out, "  {what:<11} {}{note}", path.to_string_lossy().replace('\n', "\\n"))
        };
        for entry in &self.entries {
            let note = match (entry.is_folder, entry.is_inferred) {
                (true, _) => "/",
                (_, true) => " (inferred: it changed while a command ran)",
                _ => "",
            };
            line(entry.action, &entry.path, note)?;
        }
        self.not_covered.iter().try_for_each(|path| line("not covered", path, ""))?;
        self.conflicts.iter().try_for_each(|path| line("conflict", path, " (edited since)"))
    }
}

/// Gathers a preview and its transaction. Paths come in reverse order, so that the fate of a
/// folder's entries is known before its own.
pub(crate) struct Planner<'a> {
    tree: &'a Tree,
    changes: Vec<Change>,
    removed: HashSet<PathBuf>,
    pub inferred: HashSet<PathBuf>,
    /// Shown with no diff, since they often hold secrets, and never a conflict.
    pub ignored: HashSet<PathBuf>,
    pub preview: Preview,
}

impl<'a> Planner<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        let (changes, removed, inferred, ignored, preview) = Default::default();
        Self { tree, changes, removed, inferred, ignored, preview }
    }

    pub fn set(
        &mut self,
        path: &Path,
        present: &Present,
        content: Option<Content>,
        all_names: bool,
    ) {
        let (path, expected) = (path.to_owned(), present.version);
        if present.stat.is_some() && expected.is_none() {
            self.preview.not_covered.push(path);
        } else if present.stat.is_some_and(|it| it.kind == Kind::Folder) && !self.empties(&path) {
            // What is left in it is ignored or is the user's, so the folder stays.
            if content.is_some() {
                self.leave(path);
            }
        } else {
            self.removed.extend(content.is_none().then(|| path.clone()));
            self.changes.push(Change::Set { path, expected, content, all_names });
        }
    }

    /// For a path that someone else has changed.
    pub fn leave(&mut self, path: PathBuf) {
        let Preview { not_covered, conflicts, .. } = &mut self.preview;
        if self.ignored.contains(&path) { not_covered } else { conflicts }.push(path);
    }

    pub fn finish(mut self) -> Result<(Preview, Transaction)> {
        let transaction = match Transaction::prepare(self.tree, self.changes) {
            // A conflict at a folder can leave no place for what belongs in it.
            Err(_) if !self.preview.conflicts.is_empty() => Transaction::prepare(self.tree, vec![]),
            transaction => transaction,
        }?;
        let entry = |step: &Step| PreviewEntry {
            path: step.path.clone(),
            action: match (&step.before, &step.after) {
                (None, _) => "create",
                (_, None) => "delete",
                _ => "change",
            },
            is_folder: step.before.iter().chain(&step.after).all(|it| it.form.is_folder()),
            is_inferred: self.inferred.contains(&step.path),
            diff: if self.ignored.contains(&step.path) {
                String::new()
            } else {
                capped(unified_diff(&step.path, step.before.as_ref(), step.after.as_ref()))
            },
        };
        self.preview.entries = transaction.steps().iter().map(entry).collect();
        self.preview.conflicts.reverse();
        self.preview.not_covered.reverse();
        Ok((self.preview, transaction))
    }

    fn empties(&self, folder: &Path) -> bool {
        self.tree.location().join(folder).read_dir().is_ok_and(|mut entries| {
            entries.all(|it| it.is_ok_and(|it| self.removed.contains(&folder.join(it.file_name()))))
        })
    }
}

fn capped(diff: String) -> String {
    let ends = diff.match_indices('\n').map(|(at, _)| at + 1);
    let end = ends.take(MAX_LINES).take_while(|end| *end <= MAX_BYTES).last().unwrap_or(0);
    match diff[end..].lines().count() {
        0 => diff,
        left => {
            format!("{}[… {left} more lines of this file's diff are not shown]\n", &diff[..end])
        }
    }
}
