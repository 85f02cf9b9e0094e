//! The changes of one run, and what they add up to for each path.

use std::collections::BTreeMap;
use std::path::PathBuf;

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
}

impl From<&Step> for Edit {
    fn from(step: &Step) -> Self {
        Self {
            path: step.path.clone(),
            before: Snapshot::of(step.before.as_ref()),
            after: Snapshot::of(step.after.as_ref()),
            all_names: step.changes_other_names(),
        }
    }
}

/// The paths of `edits`, without those that are only folders.
pub fn leaf_paths(edits: &[Edit]) -> Vec<PathBuf> {
    let leaves = edits.iter().filter(|edit| edit.before.is_leaf() || edit.after.is_leaf());
    leaves.map(|edit| edit.path.clone()).collect()
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Author {
    Tool,
    Command,
}

#[derive(Clone, Copy)]
pub struct Net {
    pub before: Snapshot,
    pub after: Snapshot,
    pub all_names: bool,
    pub is_inferred: bool,
    /// Someone else changed it between two of the run's edits.
    pub is_interleaved: bool,
    /// Lower for a path that was first edited earlier.
    pub rank: usize,
}

#[derive(Clone, Default)]
pub struct Nets(BTreeMap<PathBuf, Net>);

impl Nets {
    pub fn add(&mut self, edits: &[Edit], author: Author) {
        for &Edit { ref path, before, after, all_names } in edits {
            let rank = self.0.len();
            let (is_inferred, is_interleaved) = (false, false);
            let first = Net { before, after: before, all_names, is_inferred, is_interleaved, rank };
            let net = self.0.entry(path.clone()).or_insert(first);
            net.is_interleaved |= net.after != before;
            net.is_inferred |= author == Author::Command;
            net.all_names &= all_names;
            net.after = after;
        }
    }

    /// Whatever ended up different, in path order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&PathBuf, &Net)> {
        self.0.iter().filter(|(_, net)| net.before != net.after)
    }

    pub fn leaves(&self) -> impl Iterator<Item = (&PathBuf, &Net)> {
        self.iter().filter(|(_, net)| net.before.is_leaf() || net.after.is_leaf())
    }

    /// Goes on with what a later run added up to.
    pub fn then(mut self, later: &Self) -> Self {
        for (path, &Net { before, after, all_names, is_inferred, .. }) in later.iter() {
            let author = if is_inferred { Author::Command } else { Author::Tool };
            self.add(&[Edit { path: path.clone(), before, after, all_names }], author);
        }
        self
    }

    pub fn files(&self) -> Vec<ChangedFile> {
        self.leaves()
            .map(|(path, net)| changed_file(path, net.before.is_leaf(), net.after.is_leaf()))
            .collect()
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
        };
        self.leaves().map(change).collect()
    }
}
