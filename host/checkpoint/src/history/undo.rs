//! Taking a run back and bringing it back again: one operation, in two directions.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::{fmt, fs};

use deepreef_tree::{At, Digest, Transaction};
use serde::{Deserialize, Serialize};

use super::History;
use super::runs::{self, Direction, StoredRun};
use crate::edits::Nets;
use crate::log::{Log, lock, make_private_folder, remove_if_present};
use crate::preview::Planner;
use crate::snapshot::{MAX_FILE, Present, Snapshot};
use crate::store::Store;
use crate::{Error, Preview, Result};

/// Prints as its preview, followed by what it cannot do.
#[derive(Debug)]
pub struct Plan {
    pub direction: Direction,
    pub session: String,
    pub label: String,
    pub preview: Preview,
    /// One of the run's commands had not ended, so what it changed is not covered.
    pub is_interrupted: bool,
    transaction: Transaction,
    log: PathBuf,
    events: usize,
}

impl fmt::Display for Plan {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.preview)?;
        if self.is_interrupted {
            writeln!(out, "A command of this run had not ended. What it changed is not covered.")?;
        }
        writeln!(
            out,
            "Never covered: what commands did to ignored files, to files over {} MiB, to .git, \
             or outside this folder.",
            MAX_FILE >> 20
        )
    }
}

/// Tells a session that one of its runs was undone or redone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notice {
    pub direction: Direction,
    pub label: String,
    pub paths: Vec<OsString>,
}

impl History {
    /// How to take back the latest run that changed anything, if there is one.
    pub fn plan_undo(&self) -> Result<Option<Plan>> {
        self.plan(Direction::Undo)
    }

    /// How to take back the latest undo, if there is one.
    pub fn plan_redo(&self) -> Result<Option<Plan>> {
        self.plan(Direction::Redo)
    }

    /// Does all that the plan's preview shows, or nothing.
    pub fn commit(&self, plan: &Plan) -> Result<()> {
        plan.preview.refuse_conflicts()?;
        self.locked(|state| {
            if StoredRun::read(&plan.log)?.events != plan.events {
                return Err(Error::StalePlan);
            }
            // What is about to be overwritten is kept whatever the cap, for the way back.
            for content in plan.transaction.steps().iter().filter_map(|it| it.before.as_ref()) {
                state.store.put(Digest::of(&content.bytes), &content.bytes)?;
            }
            state.store.sync()?;
            state.journal.commit(&plan.transaction)?;
            for step in plan.transaction.steps() {
                state.tracker.note(&step.into());
            }

            // After a kill here, the same plan comes again with nothing left to change.
            let paths = plan.preview.paths().into_iter().map(Into::into).collect();
            make_private_folder(&self.folder.join("notices"))?;
            let mut notices = self.notices(&plan.session);
            notices.read()?;
            notices.append(&Notice {
                direction: plan.direction,
                label: plan.label.clone(),
                paths,
            })?;
            let place = runs::next_place(&self.folder, plan.direction.reversed())?;
            Ok(fs::rename(&plan.log, place).at(&plan.log)?)
        })
    }

    /// What was undone or redone of a session's runs since this was last asked, oldest first.
    pub fn take_notices(&self, session: &str) -> Result<Vec<Notice>> {
        let mut log = self.notices(session);
        if !log.path().exists() {
            return Ok(Vec::new());
        }
        let _lock = lock(&self.folder, &self.tree)?;
        let notices = log.read()?;
        remove_if_present(log.path())?;
        Ok(notices)
    }

    fn notices(&self, session: &str) -> Log<Notice> {
        Log::new(self.folder.join("notices").join(blake3::hash(session.as_bytes()).to_string()))
    }

    fn plan(&self, direction: Direction) -> Result<Option<Plan>> {
        if !self.folder.exists() {
            return Ok(None);
        }
        self.locked(|state| {
            for (.., log) in runs::list(&self.folder)?.into_iter().filter(|it| it.1 == direction) {
                let run = StoredRun::read_and_settle(&log, &self.tree)?;
                let (preview, transaction) = self.revert(&run.nets, direction, state.store)?;
                let is_interrupted = run.is_interrupted();
                if is_interrupted || !preview.is_empty() || run.nets.leaves().next().is_some() {
                    let StoredRun { session, label, events, .. } = run;
                    let plan = Plan {
                        direction,
                        session,
                        label,
                        preview,
                        is_interrupted,
                        transaction,
                        log,
                        events,
                    };
                    return Ok(Some(plan));
                }
            }
            Ok(None)
        })
    }

    fn revert(&self, nets: &Nets, way: Direction, store: &Store) -> Result<(Preview, Transaction)> {
        // Of the names of one file, the one that was edited first knows what it held.
        let mut first_name = HashMap::new();
        for (path, net) in nets.iter().filter(|(_, net)| net.all_names) {
            if let Some(stat) = self.tree.stat(path)? {
                let rank = first_name.entry(stat.identity()).or_insert(net.rank);
                *rank = net.rank.min(*rank);
            }
        }

        let mut planner = Planner::new(&self.tree);
        for (path, net) in nets.iter().rev() {
            let (from, to) = match way {
                Direction::Undo => (net.after, net.before),
                Direction::Redo => (net.before, net.after),
            };
            let present = Present::at(&self.tree, path)?;
            let first = present.stat.and_then(|stat| first_name.get(&stat.identity()));
            if present.is(to) || (net.all_names && first.is_some_and(|rank| *rank != net.rank)) {
                continue;
            }
            let content = store.get(to);
            let is_lost = content.is_none() && to != Snapshot::Absent;
            if is_lost || matches!(from, Snapshot::Unread(_)) {
                planner.preview.not_covered.push(path.clone());
            } else if net.is_interleaved || !present.is(from) {
                planner.preview.conflicts.push(path.clone());
            } else {
                planner.inferred.extend(net.is_inferred.then(|| path.clone()));
                planner.set(path, &present, content, net.all_names);
            }
        }
        planner.finish()
    }
}
