//! Taking a run back and bringing it back again: one operation, in two directions.

use std::ffi::OsString;
use std::io::ErrorKind::StorageFull;
use std::path::PathBuf;
use std::{fmt, fs};

use deepreef_protocol::Gist;
use deepreef_tree::{At, Transaction};
use serde::{Deserialize, Serialize};

use super::History;
use super::rescue::rescue;
use super::runs::{self, Direction, StoredRun};
use crate::edits::{Author, Edit};
use crate::log::{Log, make_private_folder};
use crate::revert::revert;
use crate::snapshot::MAX_FILE;
use crate::store::Store;
use crate::{Error, Preview, Result, Task};

/// Prints as its preview, followed by what it cannot do.
#[derive(Debug)]
pub struct Plan {
    pub direction: Direction,
    pub session: String,
    pub label: String,
    pub preview: Preview,
    /// One of the run's commands had not ended, so the last of what it changed may not be covered.
    pub is_interrupted: bool,
    transaction: Transaction,
    /// The files and links that the run changed.
    paths: Vec<PathBuf>,
    log: PathBuf,
    events: usize,
}

impl Plan {
    /// Whether every file is already as the plan would leave it.
    fn is_made(&self) -> bool {
        self.preview.is_empty() && !self.paths.is_empty()
    }

    /// What it will not do.
    pub fn caveats(&self) -> impl Iterator<Item = Gist> {
        let interrupted = self.is_interrupted.then_some(Gist::Interrupted);
        let never = Gist::NeverCovered { mib: MAX_FILE >> 20 };
        let in_the_way = self.preview.has_file_in_the_way.then_some(Gist::InTheWay);
        [self.is_made().then_some(Gist::AlreadyMade), in_the_way, interrupted, Some(never)]
            .into_iter()
            .flatten()
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.preview)?;
        self.caveats().try_for_each(|caveat| writeln!(out, "{caveat}"))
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

    /// Does all that the plan's preview shows, or nothing. A plan that covers no file is an
    /// error, after which its run is out of the way.
    pub fn commit(&self, plan: &Plan) -> Result<()> {
        plan.preview.refuse_conflicts()?;
        self.locked(|state| {
            if StoredRun::read(&plan.log)?.events != plan.events {
                return Err(Error::StalePlan);
            }
            let mut pass_on = || {
                let place = runs::next_place(&self.folder, plan.direction.reversed())?;
                state.syncer.soon([plan.log.clone(), place.clone()]);
                Ok(fs::rename(&plan.log, place).at(&plan.log)?)
            };
            // An undo that was killed after its transaction has only its records left to write.
            if plan.transaction.steps().is_empty() && !plan.is_made() {
                return pass_on().and(Err(Error::NothingCovered));
            }
            // What is about to be overwritten is kept whatever the cap, for the way back.
            for step in plan.transaction.steps() {
                if let Some((version, content)) = step.version_before().zip(step.before.as_ref()) {
                    state.store.put(version.digest, &content.bytes)?;
                }
            }
            state.store.sync()?;
            state.journal.commit(&plan.transaction).map_err(|error| match &error {
                deepreef_tree::Error::Io { cause, .. } if cause.kind() == StorageFull => {
                    Error::DiskFull(error)
                }
                _ => error.into(),
            })?;
            let edits: Vec<Edit> = plan.transaction.steps().iter().map(Into::into).collect();
            edits.iter().for_each(|edit| state.tracker.note(edit));
            state.run.neighbours.tell(&self.folder, Author::Tool, &edits);

            let paths = if plan.is_made() { plan.paths.clone() } else { plan.preview.paths() };
            let paths = paths.into_iter().map(Into::into).collect();
            make_private_folder(&self.folder.join("notices"))?;
            let mut notices = self.notices(&plan.session);
            notices.read()?;
            notices.append(&Notice {
                direction: plan.direction,
                label: plan.label.clone(),
                paths,
            })?;
            pass_on()
        })
    }

    pub(super) fn notices(&self, session: &str) -> Log<Notice> {
        Log::new(self.folder.join("notices").join(blake3::hash(session.as_bytes()).to_string()))
    }

    fn plan(&self, direction: Direction) -> Result<Option<Plan>> {
        if !self.folder.exists() {
            return Ok(None);
        }
        self.locked(|state| {
            rescue(&self.folder, &self.tree)?;
            for (.., log) in runs::list(&self.folder)?.into_iter().filter(|it| it.1 == direction) {
                if let Some(plan) = self.plan_of(log, direction, state.store)? {
                    return Ok(Some(plan));
                }
            }
            Ok(None)
        })
    }

    /// `None` for a run that changed nothing.
    fn plan_of(&self, log: PathBuf, direction: Direction, store: &Store) -> Result<Option<Plan>> {
        let run = StoredRun::read_and_settle(&log, &self.tree)?;
        let (mut preview, transaction) = revert(&self.tree, &run.sums.undoable, direction, store)?;
        let by_jobs = run.sums.all.leaves().filter(|(_, net)| net.is_by_job);
        preview.not_covered.extend(by_jobs.map(|(path, _)| path.clone()));
        preview.not_covered.sort();
        preview.not_covered.dedup();
        let is_interrupted = run.is_interrupted();
        let paths = Vec::from_iter(run.sums.undoable.leaves().map(|(path, _)| path.clone()));
        let did_anything = is_interrupted || !preview.is_empty() || !paths.is_empty();
        let StoredRun { task: Task { session, label, .. }, events, .. } = run;
        Ok(did_anything.then_some(Plan {
            direction,
            session,
            label,
            preview,
            is_interrupted,
            transaction,
            paths,
            log,
            events,
        }))
    }
}
