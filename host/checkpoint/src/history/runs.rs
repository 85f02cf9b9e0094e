//! Runs on disk: one log each, in two stacks. Undoing a run renames its log from one to the other,
//! which is atomic, and which its writer notices if it is still going.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use deepreef_tree::{At, Error, Tree};
use serde::{Deserialize, Serialize};

use super::neighbours::Neighbours;
use crate::edits::{Author, Edit, Sums};
use crate::log::{Log, make_private_folder, remove_if_present};
use crate::snapshot::{Present, Snapshot};
use crate::{Result, Task};

const MAX_RUNS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Direction {
    Undo,
    Redo,
}

impl Direction {
    pub(super) fn reversed(self) -> Self {
        if self == Self::Undo { Self::Redo } else { Self::Undo }
    }

    fn stack(self, folder: &Path) -> PathBuf {
        folder.join(if self == Self::Undo { "done" } else { "undone" })
    }
}

#[derive(Serialize, Deserialize)]
pub enum Event {
    Began(Task),
    /// Written before the transaction is committed.
    Writing(Vec<Edit>),
    Wrote {
        is_committed: bool,
    },
    CommandStarted,
    Inferred(Vec<Edit>),
    CommandEnded,
    InBackground(Vec<Edit>),
}

/// Every run's log, newest first, with the way it can go.
pub fn list(folder: &Path) -> Result<Vec<(u64, Direction, PathBuf)>> {
    let mut runs = Vec::new();
    for direction in [Direction::Undo, Direction::Redo] {
        let stack = direction.stack(folder);
        let entries = match stack.read_dir().at(&stack) {
            Err(Error::NotFound(_)) => continue,
            entries => entries?,
        };
        for entry in entries {
            let entry = entry.at(&stack)?;
            if let Ok(number) = entry.file_name().to_string_lossy().parse() {
                runs.push((number, direction, entry.path()));
            }
        }
    }
    runs.sort_by_key(|(number, ..)| std::cmp::Reverse(*number));
    Ok(runs)
}

/// The logs of a task's runs that have not been undone, newest first.
pub fn of_task(folder: &Path, task: &Task) -> Result<Vec<PathBuf>> {
    let mut logs = Vec::new();
    for (.., log) in list(folder)?.into_iter().filter(|(_, way, _)| *way == Direction::Undo) {
        let other = StoredRun::read(&log)?.task;
        if other.session == task.session && other.number == task.number {
            logs.push(log);
        }
    }
    Ok(logs)
}

/// A place on top of a stack. The oldest runs make way for it.
pub fn next_place(folder: &Path, direction: Direction) -> Result<PathBuf> {
    let runs = list(folder)?;
    runs.iter().skip(MAX_RUNS).try_for_each(|(.., path)| remove_if_present(path))?;
    let stack = direction.stack(folder);
    make_private_folder(&stack)?;
    Ok(stack.join(runs.first().map_or(1, |(number, ..)| number + 1).to_string()))
}

/// The run that this process is making. It has no log until it does something.
pub struct LiveRun {
    pub task: Task,
    /// What earlier runs did for the same task.
    pub earlier: Sums,
    log: Option<Log<Event>>,
    /// Its earlier changes are in another log.
    is_split: bool,
    pub neighbours: Neighbours,
    pub began: SystemTime,
    pub sums: Sums,
    /// When each command that is still going started.
    pub commands: Vec<SystemTime>,
    /// Why a change went unrecorded, if one did.
    pub failure: Option<String>,
}

impl LiveRun {
    pub fn new(task: Task) -> Self {
        let (earlier, log, is_split, neighbours, sums, commands, failure) = Default::default();
        let began = SystemTime::now();
        Self { task, earlier, log, is_split, neighbours, began, sums, commands, failure }
    }

    pub fn whole_task(&self) -> Sums {
        self.earlier.clone().then(&self.sums)
    }

    pub fn log_path(&self) -> Option<&Path> {
        self.log.as_ref().map(Log::path)
    }

    pub fn log(&mut self, folder: &Path, event: &Event) -> Result<()> {
        match self.log.as_mut().map(|log| log.append(event)) {
            // If it has been undone meanwhile, the rest is a run of its own.
            None | Some(Err(Error::NotFound(_))) => {}
            Some(outcome) => return Ok(outcome?),
        }
        Ok(self.begin_log(folder)?.append(event)?)
    }

    /// Keeps the stack in the order of each file's changes, so that undo can go all the way back:
    /// with a change on top of a later run's, the rest of this run becomes a run of its own.
    pub fn make_way_for(&mut self, folder: &Path, edits: &[Edit]) -> Result<()> {
        let Some(log) = self.log.as_mut().filter(|_| self.neighbours.underlie(edits)) else {
            return Ok(());
        };
        if list(folder)?.first().is_some_and(|(.., top)| top != log.path()) && log.path().exists() {
            self.commands.iter().try_for_each(|_| log.append(&Event::CommandEnded))?;
            self.begin_log(folder)?;
        }
        Ok(())
    }

    fn begin_log(&mut self, folder: &Path) -> Result<&mut Log<Event>> {
        let mut log = Log::new(next_place(folder, Direction::Undo)?);
        log.append(&Event::Began(self.task.clone()))?;
        self.commands.iter().try_for_each(|_| log.append(&Event::CommandStarted))?;
        self.is_split |= self.log.is_some();
        Ok(self.log.insert(log))
    }
}

impl Drop for LiveRun {
    fn drop(&mut self) {
        // A log that is left behind anyway is passed over.
        if let Some(log) = self.log.as_ref().filter(|_| self.commands.is_empty() && !self.is_split)
            && self.sums.all.iter().chain(self.sums.undoable.iter()).next().is_none()
        {
            fs::remove_file(log.path()).ok();
        }
    }
}

#[derive(Default)]
pub struct StoredRun {
    pub task: Task,
    pub sums: Sums,
    /// A transaction whose outcome a kill kept from being written.
    in_doubt: Vec<Edit>,
    unfinished_commands: usize,
    /// Tells whether the log has grown.
    pub events: usize,
}

impl StoredRun {
    pub fn read(path: &Path) -> Result<Self> {
        let mut run = Self::default();
        for event in Log::new(path.into()).read()? {
            run.events += 1;
            match event {
                Event::Began(task) => run.task = task,
                Event::Writing(edits) => run.in_doubt = edits,
                Event::Wrote { is_committed } => {
                    let edits = std::mem::take(&mut run.in_doubt);
                    run.sums.add(if is_committed { &edits } else { &[] }, Author::Tool);
                }
                Event::CommandStarted => run.unfinished_commands += 1,
                Event::Inferred(edits) => run.sums.add(&edits, Author::Command),
                Event::InBackground(edits) => run.sums.add(&edits, Author::Job),
                Event::CommandEnded => {
                    run.unfinished_commands = run.unfinished_commands.saturating_sub(1);
                }
            }
        }
        Ok(run)
    }

    /// Lets the files decide a transaction in doubt, and writes the answer down for a later redo.
    pub fn read_and_settle(path: &Path, tree: &Tree) -> Result<Self> {
        let run = Self::read(path)?;
        if run.in_doubt.is_empty() {
            return Ok(run);
        }
        let is_untouched =
            |it: &Edit| Present::at(tree, &it.path).is_ok_and(|now| now.is(it.before));
        let mut log = Log::new(path.into());
        log.read()?;
        log.append(&Event::Wrote { is_committed: !run.in_doubt.iter().all(is_untouched) })?;
        Self::read(path)
    }

    pub fn is_interrupted(&self) -> bool {
        self.unfinished_commands > 0
    }

    /// What undoing and redoing it may need.
    pub fn snapshots(&self) -> impl Iterator<Item = Snapshot> {
        let settled = self.sums.undoable.iter().flat_map(|(_, net)| [net.before, net.after]);
        settled.chain(self.in_doubt.iter().flat_map(|edit| [edit.before, edit.after]))
    }
}
