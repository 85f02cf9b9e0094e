//! The runs made in one real folder, kept outside it so that they can be undone.

mod coverage;
mod neighbours;
mod rescue;
mod runs;
mod tracker;
mod trim;
mod undo;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use deepreef_protocol::ChangedFile;
use deepreef_tree::{Journal, Transaction, Tree};
use parking_lot::{Mutex, MutexGuard};

use self::rescue::{Trail, rescue};
pub use self::runs::Direction;
use self::runs::{Event, LiveRun, StoredRun};
use self::tracker::{Tracker, Window};
pub use self::undo::{Notice, Plan};
use crate::edits::{Author, Edit, leaf_paths};
use crate::log::{lock, remove_if_present};
use crate::recorder::Jobs;
use crate::revert::revert;
use crate::store::Store;
use crate::syncer::Syncer;
use crate::{Error, FileChange, IsRunning, Recorder, Result, Task};

/// Any number of processes may open the same one.
pub struct History {
    tree: Tree,
    folder: PathBuf,
    cap: u64,
    state: Mutex<State>,
    has_just_met_another: AtomicBool,
}

struct State {
    store: Option<Store>,
    tracker: Tracker,
    run: LiveRun,
    /// The store's size after it was last trimmed in this run.
    trimmed_to: u64,
    jobs: Jobs,
    trail: Option<Trail>,
    syncer: Syncer,
}

/// The state, while no other thread or process can touch the folder.
struct Locked<'a> {
    journal: &'a Journal,
    store: &'a mut Store,
    tracker: &'a mut Tracker,
    run: &'a mut LiveRun,
    trimmed_to: &'a mut u64,
    jobs: &'a mut Jobs,
    syncer: &'a mut Syncer,
}

impl History {
    /// `folder` is this workspace's own, and may hold `cap` bytes of file contents. Nothing is read
    /// or made until it is needed.
    pub fn open(tree: &Tree, folder: &Path, cap: u64) -> Self {
        let (tracker, run) = (Tracker::new(tree, folder, cap / 2), LiveRun::new(Task::default()));
        let state = Mutex::new(State {
            store: None,
            tracker,
            run,
            trimmed_to: 0,
            jobs: Jobs::default(),
            trail: None,
            syncer: Syncer::default(),
        });
        let has_just_met_another = AtomicBool::new(false);
        Self { tree: tree.clone(), folder: folder.into(), cap, state, has_just_met_another }
    }

    /// Clears up after a killed process. Until then, the files may hold half a transaction.
    pub fn recover(&self) -> Result<()> {
        if self.folder.exists() {
            let neighbours = &mut self.unlocked().run.neighbours;
            let _lock = lock(&self.folder, &self.tree)?;
            rescue(&self.folder, &self.tree)?;
            neighbours.look_around(&self.folder);
            self.has_just_met_another.store(neighbours.has_met_any, Ordering::Relaxed);
        }
        Ok(())
    }

    fn unlocked(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    fn locked<T>(&self, work: impl FnOnce(&mut Locked) -> Result<T>) -> Result<T> {
        let State { store, tracker, run, trimmed_to, jobs, trail, syncer } = &mut *self.unlocked();
        let journal = &lock(&self.folder, &self.tree)?;
        let store = Store::current(store, &self.folder, self.cap)?;
        let had_met_any = run.neighbours.has_met_any;
        let outcome = work(&mut Locked { journal, store, tracker, run, trimmed_to, jobs, syncer });
        let has_just_met = run.neighbours.has_met_any && !had_met_any;
        self.has_just_met_another.fetch_or(has_just_met, Ordering::Relaxed);
        if let Some(log) = run.log_path() {
            syncer.soon([store.path(), log].map(Path::to_owned));
        }
        if let Some(log) = run.log_path().filter(|_| !run.commands.is_empty()) {
            if trail.is_none() {
                *trail = Trail::start(&self.folder).ok();
            }
            // Without a trail only a kill is covered less well, which is no reason to fail now.
            if trail.take_if(|trail| trail.follow(log, tracker).is_err()).is_some() {
                tracker.repeat_news();
            }
        }
        outcome
    }

    /// Takes in what has changed. It is the run's doing only while a command or a job is going.
    fn look(&self, state: &mut Locked) -> Result<Vec<Edit>> {
        let (run, command) = (state.run.began, state.run.commands.first().copied());
        let theirs = state.run.neighbours.hear()?;
        let Some(author) = state.jobs.author(command.is_some()) else {
            return state.tracker.look(state.store, None);
        };
        let window = Window { run, command: command.unwrap_or(run) };
        let recorded = state.tracker.look(state.store, Some(window)).and_then(|edits| {
            let edits = theirs.taken_from(edits);
            if !edits.is_empty() {
                state.run.sums.add(&edits, author);
                state.run.neighbours.tell(&self.folder, author, &edits);
                state.run.make_way_for(&self.folder, &edits)?;
                let event =
                    if author == Author::Job { Event::InBackground } else { Event::Inferred };
                state.run.log(&self.folder, &event(edits.clone()))?;
            }
            Ok(edits)
        });
        recorded.inspect_err(|error| state.run.failure = Some(error.to_string()))
    }

    /// Begins another run of the same task.
    fn go_on_as(&self, task: &Task) -> Result<()> {
        let failure = self.unlocked().run.failure.take();
        self.begin_run(task)?;
        self.unlocked().run.failure = failure;
        self.recall_earlier_runs()
    }

    /// The state, with what background jobs have done until now. A failure waits for the run's end.
    fn caught_up(&self) -> MutexGuard<'_, State> {
        if self.unlocked().jobs.any() {
            self.state().ok();
        }
        self.unlocked()
    }
}

impl Recorder for History {
    fn begin_run(&self, task: &Task) -> Result<()> {
        let mut state = self.unlocked();
        (state.run, state.trimmed_to) = (LiveRun::new(task.clone()), 0);
        let has_jobs = state.jobs.any();
        drop(state);
        if has_jobs {
            // What changed between two runs belongs to neither.
            self.locked(|state| {
                state.jobs.author(false);
                state.tracker.look(state.store, None)
            })?;
        }
        self.recover()
    }

    fn end_run(&self) -> Result<Vec<PathBuf>> {
        let State { run, syncer, .. } = &mut *self.caught_up();
        run.neighbours.leave();
        syncer.finish();
        run.failure.take().map_or(Ok(Vec::new()), |it| Err(Error::Unrecorded(it)))
    }

    fn has_just_met_another(&self) -> bool {
        self.has_just_met_another.swap(false, Ordering::Relaxed)
    }

    fn recall_earlier_runs(&self) -> Result<()> {
        self.locked(|state| {
            for log in runs::of_task(&self.folder, &state.run.task)?.iter().rev() {
                let run = StoredRun::read_and_settle(log, &self.tree)?;
                state.run.earlier = std::mem::take(&mut state.run.earlier).then(&run.sums);
            }
            Ok(())
        })
    }

    /// The way back is a run of its own, so that undoing it brings the abandoned work back.
    fn start_over(&self) -> Result<()> {
        let task = self.caught_up().run.task.clone();
        let label = format!("start over on: {}", task.label);
        self.go_on_as(&Task { label, ..task.clone() })?;
        let planned = self.locked(|state| {
            let nets = state.run.earlier.undoable.clone().without_doubtful();
            revert(&self.tree, &nets, Direction::Undo, state.store)
        });
        let reverted = planned.and_then(|(preview, transaction)| {
            preview.refuse_conflicts()?;
            self.write(&transaction)
        });
        self.go_on_as(&task).and(reverted)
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
            state.run.neighbours.join(&self.folder)?;
            if !state.run.commands.is_empty() || state.jobs.any() {
                self.look(state)?;
            } else {
                state.run.neighbours.hear()?;
            }
            self.trim(state)?;
            let edits: Vec<Edit> = transaction.steps().iter().map(Into::into).collect();
            for (edit, step) in edits.iter().zip(transaction.steps()) {
                state.store.offer(edit.before, step.before.as_ref())?;
                state.store.offer(edit.after, step.after.as_ref())?;
            }
            state.store.flush()?;
            state.run.make_way_for(&self.folder, &edits)?;
            state.run.log(&self.folder, &Event::Writing(edits.clone()))?;

            let outcome = state.journal.commit(transaction);
            if outcome.is_ok() {
                state.run.sums.add(&edits, Author::Tool);
                state.run.neighbours.tell(&self.folder, Author::Tool, &edits);
                edits.iter().for_each(|edit| state.tracker.note(edit));
            }
            // The files are what counts, and without this record they are asked instead.
            state.run.log(&self.folder, &Event::Wrote { is_committed: outcome.is_ok() }).ok();
            Ok(outcome?)
        })
    }

    fn before_command(&self) -> Result<()> {
        self.locked(|state| {
            state.run.neighbours.join(&self.folder)?;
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
        let State { run, trail, .. } = &mut *self.unlocked();
        run.commands.pop();
        if let Some(trail) = trail {
            trail.set_going(!run.commands.is_empty());
        }
        Ok(leaf_paths(&edits?))
    }

    fn before_job(&self) -> Result<()> {
        self.locked(|state| {
            state.run.neighbours.join(&self.folder)?;
            self.look(state).map(drop)
        })
    }

    fn follow_job(&self, is_running: IsRunning) {
        self.unlocked().jobs.add(is_running);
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
        self.caught_up().run.whole_task().all.files()
    }

    fn not_covered(&self) -> Vec<PathBuf> {
        let state = self.caught_up();
        let lost = |store| state.run.whole_task().all.beyond_undo(store);
        state.store.as_ref().map(lost).unwrap_or_default()
    }

    fn changes(&self) -> Vec<FileChange> {
        let state = self.caught_up();
        state
            .store
            .as_ref()
            .map(|store| state.run.whole_task().all.changes(store))
            .unwrap_or_default()
    }
}
