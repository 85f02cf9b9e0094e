//! The changes of one run, and what they add up to for each path.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use deepreef_protocol::ChangedFile;
use deepreef_tree::{Step, record};
use serde::{Deserialize, Serialize};

use crate::recorder::changed_file;
use crate::snapshot::Snapshot;
use crate::store::Store;
use crate::{FileChange, Side};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Edit {
    #[serde(with = "record::path")]
    pub path: PathBuf,
    pub before: Snapshot,
    pub after: Snapshot,
    /// The file's other hard links changed with it.
    pub all_names: bool,
    /// An ignore rule covers it and no tool has written it, so it is no part of the work.
    pub is_ignored: bool,
}

impl From<&Step> for Edit {
    fn from(step: &Step) -> Self {
        Self {
            path: step.path.clone(),
            before: step.version_before().map_or(Snapshot::Absent, Snapshot::Known),
            after: step.version_after().map_or(Snapshot::Absent, Snapshot::Known),
            all_names: step.changes_other_names(),
            is_ignored: false,
        }
    }
}

/// The paths of `edits`, without those that are ignored or only folders.
pub fn leaf_paths(edits: &[Edit]) -> Vec<PathBuf> {
    let leaves = edits.iter().filter(|edit| edit.before.is_leaf() || edit.after.is_leaf());
    leaves.filter(|edit| !edit.is_ignored).map(|edit| edit.path.clone()).collect()
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Author {
    Tool,
    Command,
    /// No command was going, but a background job was.
    Job,
}

#[derive(Clone, Copy)]
pub struct Net {
    pub before: Snapshot,
    pub after: Snapshot,
    pub all_names: bool,
    pub is_ignored: bool,
    pub is_inferred: bool,
    pub is_by_tool: bool,
    pub is_by_job: bool,
    /// Someone else changed it between two of the run's edits.
    pub is_interleaved: bool,
    /// Lower for a path that was first edited earlier.
    pub rank: usize,
}

#[derive(Clone, Default)]
pub struct Nets(BTreeMap<PathBuf, Net>);

impl Nets {
    pub fn add(&mut self, edits: &[Edit], author: Author) {
        for &Edit { ref path, before, after, all_names, is_ignored } in edits {
            let net = Net {
                before,
                after,
                all_names,
                is_ignored,
                is_inferred: author != Author::Tool,
                is_by_tool: author == Author::Tool,
                is_by_job: author == Author::Job,
                is_interleaved: false,
                rank: 0,
            };
            self.extend(path, net);
        }
    }

    fn extend(&mut self, path: &Path, later: Net) {
        let first = Net { after: later.before, rank: self.0.len(), ..later };
        let net = self.0.entry(path.into()).or_insert(first);
        net.is_interleaved |= later.is_interleaved || net.after != later.before;
        net.is_inferred |= later.is_inferred;
        net.is_by_tool |= later.is_by_tool;
        net.is_by_job |= later.is_by_job;
        net.all_names &= later.all_names;
        net.is_ignored &= later.is_ignored;
        net.after = later.after;
    }

    /// What is left of `edits`, which were seen in the same span of time, without these changes.
    pub fn taken_from(&self, mut edits: Vec<Edit>) -> Vec<Edit> {
        edits.retain_mut(|edit| {
            match self.0.get(&edit.path) {
                Some(net) if net.after == edit.after => edit.after = net.before,
                Some(net) if net.before == edit.before => edit.before = net.after,
                _ => {}
            }
            edit.before != edit.after
        });
        edits
    }

    /// Whatever ended up different, in path order. An ignored file that is new, or a log that is still
    /// there, has lost nothing, and is left.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&PathBuf, &Net)> {
        let is_by_product = |path: &Path, net: &Net| {
            let is_log = net.after.is_leaf() && path.extension().is_some_and(|it| it == "log");
            net.is_ignored && (net.before == Snapshot::Absent || is_log)
        };
        self.0
            .iter()
            .filter(move |(path, net)| net.before != net.after && !is_by_product(path, net))
    }

    pub fn get(&self, path: &Path) -> Option<&Net> {
        self.0.get(path)
    }

    pub fn leaves(&self) -> impl Iterator<Item = (&PathBuf, &Net)> {
        self.iter().filter(|(_, net)| net.before.is_leaf() || net.after.is_leaf())
    }

    /// Goes on with what a later run added up to.
    pub fn then(mut self, later: &Self) -> Self {
        let mut later: Vec<_> = later.iter().collect();
        later.sort_by_key(|(_, net)| net.rank);
        later.into_iter().for_each(|(path, net)| self.extend(path, *net));
        self.0.retain(|_, net| net.before != net.after);
        self
    }

    /// What may be taken back with no preview. An older file that no tool touched may have been
    /// saved by the user while a command ran. If one has gone, any new file may be it, moved.
    pub fn without_doubtful(mut self) -> Self {
        let is_gone = |net: &Net| !net.is_by_tool && net.before.is_leaf() && !net.after.is_leaf();
        let may_be_moved = self.0.values().any(is_gone);
        self.0.retain(|_, net| net.is_by_tool || (net.before == Snapshot::Absent && !may_be_moved));
        self
    }

    pub fn files(&self) -> Vec<ChangedFile> {
        self.leaves()
            .map(|(path, net)| changed_file(path, net.before.is_leaf(), net.after.is_leaf()))
            .collect()
    }

    pub fn beyond_undo(&self, store: &Store) -> Vec<PathBuf> {
        let lost = self.leaves().filter(|(_, net)| {
            net.is_by_job
                || matches!(net.after, Snapshot::Unread(_))
                || (net.before != Snapshot::Absent && !store.can_give(net.before))
        });
        lost.map(|(path, _)| path.clone()).collect()
    }

    pub fn changes(&self, store: &Store) -> Vec<FileChange> {
        let side = |snapshot: Snapshot| match store.get(snapshot) {
            _ if !snapshot.is_leaf() => Side::Absent,
            content => content.map_or(Side::NotKept, Side::Kept),
        };
        let change = |(path, net): (&PathBuf, &Net)| FileChange {
            path: path.clone(),
            before: side(net.before),
            after: side(net.after),
            is_inferred: net.is_inferred,
            mark_before: net.before.mark(),
            mark_after: net.after.mark(),
        };
        // A file that was moved in from an ignored place and has gone again is no change either.
        let was_seen = |net: &Net| net.before != Snapshot::UNSEEN || net.after.is_leaf();
        self.leaves().filter(|(_, net)| !net.is_ignored && was_seen(net)).map(change).collect()
    }
}

/// A run's changes in the real folder, summed up twice.
#[derive(Clone, Default)]
pub struct Sums {
    /// For undo: without what background jobs did.
    pub undoable: Nets,
    pub all: Nets,
}

impl Sums {
    pub fn add(&mut self, edits: &[Edit], author: Author) {
        self.all.add(edits, author);
        if author != Author::Job {
            self.undoable.add(edits, author);
        }
    }

    pub fn then(self, later: &Self) -> Self {
        Self { undoable: self.undoable.then(&later.undoable), all: self.all.then(&later.all) }
    }
}
