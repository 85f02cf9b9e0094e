//! The runs made in one real folder, kept outside it so that they can be undone.

mod runs;
mod tracker;
mod trim;
mod undo;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use deepreef_protocol::ChangedFile;
use deepreef_tree::{Journal, Transaction, Tree};

pub use self::runs::Direction;
use self::runs::{Event, LiveRun, StoredRun};
use self::tracker::{Tracker, Window};
pub use self::undo::{Notice, Plan};
use crate::edits::{Author, Edit, leaf_paths};
use crate::log::{lock, remove_if_present};
use crate::store::Store;
use crate::{FileChange, Recorder, Result, Task};

/// Any number of processes may open the same one.
pub struct History {
    tree: Tree,
    folder: PathBuf,
    cap: u64,
    state: Mutex<State>,
}

struct State {
    store: Option<Store>,
    tracker: Tracker,
    run: LiveRun,
    /// The store's size after it was last trimmed in this run.
    trimmed_to: u64,
}

/// The state, while no other thread or process can touch the folder.
struct Locked<'a> {
    journal: &'a Journal,
    store: &'a mut Store,
    tracker: &'a mut Tracker,
    run: &'a mut LiveRun,
    trimmed_to: &'a mut u64,
}

impl History {
    /// `folder` is this workspace's own, and may hold `cap` bytes of file contents. Nothing is read
    /// or made until it is needed.
    pub fn open(tree: &Tree, folder: &Path, cap: u64) -> Self {
        let (tracker, run) = (Tracker::new(tree, folder, cap / 2), LiveRun::new(Task::default()));
        let state = Mutex::new(State { store: None, tracker, run, trimmed_to: 0 });
        Self { tree: tree.clone(), folder: folder.into(), cap, state }
    }

    fn unlocked(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn locked<T>(&self, work: impl FnOnce(&mut Locked) -> Result<T>) -> Result<T> {
        let State { store, tracker, run, trimmed_to } = &mut *self.unlocked();
        let journal = &lock(&self.folder, &self.tree)?;
        let store = Store::current(store, &self.folder, self.cap)?;
        work(&mut Locked { journal, store, tracker, run, trimmed_to })
    }

    /// Takes in what has changed. It is the run's doing only while a command is going.
    fn look(&self, state: &mut Locked) -> Result<Vec<Edit>> {
        let run = state.run.began;
        let window = state.run.commands.first().map(|&command| Window { run, command });
        let edits = state.tracker.look(state.store, window)?;
        if !edits.is_empty() {
            state.run.nets.add(&edits, Author::Command);
            state.run.log(&self.folder, &Event::Inferred(edits.clone()))?;
        }
        Ok(edits)
    }
}

impl Recorder for History {
    fn begin_run(&self, task: &Task) -> Result<()> {
        let mut state = self.unlocked();
        (state.run, state.trimmed_to) = (LiveRun::new(task.clone()), 0);
        if self.folder.exists() {
            lock(&self.folder, &self.tree)?;
        }
        Ok(())
    }

    fn recall_earlier_runs(&self) -> Result<()> {
        self.locked(|state| {
            for log in runs::of_task(&self.folder, &state.run.task)?.iter().rev() {
                let run = StoredRun::read_and_settle(log, &self.tree)?;
                state.run.earlier = std::mem::take(&mut state.run.earlier).then(&run.nets);
            }
            Ok(())
        })
    }

    fn start_over(&self) -> Result<()> {
        let task = self.unlocked().run.task.clone();
        self.begin_run(&task)?;
        let undone = runs::of_task(&self.folder, &task)?.into_iter().try_for_each(|log| {
            let plan = self.locked(|state| self.plan_of(log, Direction::Undo, state.store))?;
            plan.map_or(Ok(()), |plan| self.commit(&plan))
        });
        // The session did this itself, so it needs no telling.
        self.take_notices(&task.session)?;
        self.recall_earlier_runs().and(undone)
    }

    fn take_notices(&self, session: &str) -> Result<Vec<Notice>> {
        let mut log = self.notices(session);
        if !log.path().exists() {
            return Ok(Vec::new());
        }
        let _lock = lock(&self.folder, &self.tree)?;
        let notices = log.read()?;
        remove_if_present(log.path())?;
        Ok(notices)
    }

    fn write(&self, transaction: &Transaction) -> Result<()> {
        self.locked(|state| {
            if !state.run.commands.is_empty() {
                self.look(state)?;
            }
            self.trim(state)?;
            let edits: Vec<Edit> = transaction.steps().iter().map(Into::into).collect();
            for (edit, step) in edits.iter().zip(transaction.steps()) {
                state.store.offer(edit.before, step.before.as_ref())?;
                state.store.offer(edit.after, step.after.as_ref())?;
            }
            state.store.flush()?;
            state.run.log(&self.folder, &Event::Writing(edits.clone()))?;

            let outcome = state.journal.commit(transaction);
            if outcome.is_ok() {
                state.run.nets.add(&edits, Author::Tool);
                edits.iter().for_each(|edit| state.tracker.note(edit));
            }
            // The files are what counts, and without this record they are asked instead.
            state.run.log(&self.folder, &Event::Wrote { is_committed: outcome.is_ok() }).ok();
            Ok(outcome?)
        })
    }

    fn before_command(&self) -> Result<()> {
        self.locked(|state| {
            self.trim(state)?;
            self.look(state)?;
            state.run.log(&self.folder, &Event::CommandStarted)?;
            state.run.commands.push(SystemTime::now());
            Ok(())
        })
    }

    fn after_command(&self) -> Result<Vec<PathBuf>> {
        let edits = self.locked(|state| {
            let edits = self.look(state)?;
            state.run.log(&self.folder, &Event::CommandEnded)?;
            Ok(edits)
        });
        self.unlocked().run.commands.pop();
        Ok(leaf_paths(&edits?))
    }

    /// Until the first command, only the tools' writes count.
    fn state(&self) -> Result<u64> {
        let state = self.unlocked();
        let can_look = state.tracker.is_started() && state.run.commands.is_empty();
        drop(state);
        if can_look {
            self.locked(|state| self.look(state))?;
        }
        Ok(self.unlocked().tracker.fingerprint.0)
    }

    fn changed_files(&self) -> Vec<ChangedFile> {
        self.unlocked().run.whole_task().files()
    }

    fn changes(&self) -> Vec<FileChange> {
        let state = self.unlocked();
        state.store.as_ref().map(|store| state.run.whole_task().changes(store)).unwrap_or_default()
    }
}
