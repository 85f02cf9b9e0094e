//! Tells what checks and servers write by themselves from the files that a check is about.

use std::collections::{BTreeMap, BTreeSet};

use deepreef_protocol::{ChangeKind, FileDiff};
use serde::{Deserialize, Serialize};

const LOG_ENDINGS: &[&str] = &[".log", ".out", ".err", ".pid", ".pyc"];

/// The files that only the checks have changed, such as reports.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ByProducts {
    /// Each with its mark as the checks left it.
    marks: BTreeMap<String, u64>,
    /// Those that the checks changed before any work, too.
    from_baseline: BTreeSet<String>,
}

impl ByProducts {
    /// Takes in one pass of the checks, from the task's changes on either side of it.
    pub fn note(&mut self, before: &[FileDiff], after: &[FileDiff]) {
        let before = marks(before);
        let was_theirs = |path: &str| before.get(path) == self.marks.get(path);
        let own = marks(after).into_iter().filter(|(path, _)| was_theirs(path));
        self.marks = own.map(|(path, mark)| (path.to_owned(), mark)).collect();
    }

    pub fn note_baseline(&mut self, before: &[FileDiff], after: &[FileDiff]) {
        self.note(before, after);
        self.from_baseline = self.marks.keys().cloned().collect();
    }

    pub fn include(&self, change: &FileDiff) -> bool {
        self.marks.get(&change.file.path) == Some(&change.mark_after)
    }

    /// Whether the checks would have changed it whatever the work was.
    pub fn are_habit(&self, change: &FileDiff) -> bool {
        self.include(change) && self.from_baseline.contains(&change.file.path)
    }

    /// Whether no check can have passed on what it held before.
    pub fn are_output(&self, change: &FileDiff) -> bool {
        self.are_habit(change) || (is_new(change) && self.are_written(change))
    }

    /// Whether it may change in pass after pass, as a report or a server's data does.
    pub fn may_recur(&self, change: &FileDiff) -> bool {
        is_new(change) || self.are_written(change)
    }

    /// Whether the checks write it, whoever else has run them.
    fn are_written(&self, change: &FileDiff) -> bool {
        self.include(change) || self.from_baseline.contains(&change.file.path)
    }
}

fn is_new(change: &FileDiff) -> bool {
    change.file.change == ChangeKind::Added
}

pub fn is_log(path: &str) -> bool {
    LOG_ENDINGS.iter().any(|ending| path.ends_with(ending))
}

/// The paths that differ between two lists of a task's changes.
pub fn moved<'a>(before: &'a [FileDiff], after: &'a [FileDiff]) -> BTreeSet<&'a str> {
    let [before, after] = [before, after].map(marks);
    let differs = |path: &&str| before.get(path) != after.get(path);
    before.keys().chain(after.keys()).copied().filter(differs).collect()
}

fn marks(changes: &[FileDiff]) -> BTreeMap<&str, u64> {
    changes.iter().map(|change| (change.file.path.as_str(), change.mark_after)).collect()
}
