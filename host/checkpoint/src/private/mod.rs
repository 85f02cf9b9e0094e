//! Locked mode's copy of a workspace. It lasts for a session, and its changes reach the real folder
//! only as a patch.

mod bases;
mod between;
mod patch;
pub(crate) mod plain;
mod run;
mod tracker;
mod venv;
mod view;

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use deepreef_protocol::ChangedFile;
use deepreef_tree::{At, Content, Journal, Scope, Secrets, Transaction, Tree};
use parking_lot::{Mutex, MutexGuard};
use serde::{Deserialize, Serialize};

use self::bases::Bases;
pub use self::patch::Patch;
use self::run::Run;
use self::tracker::Tracker;
use self::view::View;
use crate::edits::{Author, Edit, leaf_paths};
use crate::log::{Log, lock, make_private_folder, remove_if_present};
use crate::recorder::Jobs;
use crate::revert::revert;
use crate::store::Store;
use crate::syncer::Syncer;
use crate::{Direction, Error, FileChange, IsRunning, Notice, Recorder, Result, Task};

/// The most that is kept of earlier contents for [`Recorder::changes`]. No patch depends on it.
const STORE_CAP: u64 = 256 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Layout {
    /// To be mounted over the real folder with `userxattr`, and without redirects or metacopy.
    Overlay {
        upper: PathBuf,
        work: PathBuf,
    },
    Plain {
        files: PathBuf,
    },
}

/// Written last, so that a copy which was cut short does not count as one.
#[derive(Serialize, Deserialize)]
struct Manifest {
    is_overlay: bool,
}

pub struct PrivateCopy {
    folder: PathBuf,
    view: View,
    state: Mutex<State>,
}

struct State {
    store: Option<Store>,
    tracker: Tracker,
    run: Run,
    jobs: Jobs,
    /// Where tools read and write. An overlay has none until it is mounted.
    tree: Option<Tree>,
    syncer: Syncer,
}

/// The state, while no other thread or process can touch the folder.
struct Locked<'a> {
    store: &'a mut Store,
    tracker: &'a mut Tracker,
    run: &'a mut Run,
    jobs: &'a mut Jobs,
}

impl PrivateCopy {
    /// The copy that was made in `folder`, if there is one.
    pub fn open(real: &Tree, folder: &Path) -> Result<Option<Self>> {
        let manifest = manifest(folder).read()?.pop();
        manifest.map(|manifest| Self::new(real, folder, manifest.is_overlay)).transpose()
    }

    /// Makes an empty overlay in `folder`. Nothing of the workspace is read.
    pub fn create_overlay(real: &Tree, folder: &Path) -> Result<Self> {
        Self::create(real, folder, true, |upper| {
            // The top of the mount takes its mode from here.
            let mode = real.stat(Path::new(""))?.map_or(0, |stat| stat.mode) | 0o700;
            fs::set_permissions(upper, Permissions::from_mode(mode)).at(upper)?;
            Ok(make_private_folder(&folder.join("work"))?)
        })
    }

    /// Copies the workspace into `folder`, without its secrets, its excluded paths and those for
    /// which `is_denied(path, is_folder)`.
    pub fn create_plain(
        real: &Tree,
        folder: &Path,
        secrets: &Secrets,
        is_denied: impl Fn(&Path, bool) -> bool + Send + Sync + 'static,
    ) -> Result<Self> {
        Self::create(real, folder, false, |files| {
            Bases::new(folder).add(plain::copy(real, files, secrets, is_denied)?)
        })
    }

    /// Removes the copy in `folder`, if there is one, with whatever has not been applied.
    pub fn discard(folder: &Path) -> Result<()> {
        if folder.exists() {
            remove_if_present(manifest(folder).path())?;
            remove_folder(folder)?;
        }
        Ok(())
    }

    pub fn layout(&self) -> Layout {
        let own = self.view.own.location().to_owned();
        if self.view.is_overlay {
            Layout::Overlay { work: own.with_file_name("work"), upper: own }
        } else {
            Layout::Plain { files: own }
        }
    }

    /// Hands over the mounted overlay, from [`Tree::through`].
    pub fn set_mounted(&self, merged: &Tree) {
        self.unlocked().tree = Some(merged.clone());
    }

    /// The copy, for tools to read and to prepare transactions against.
    pub fn tree(&self) -> Result<Tree> {
        self.unlocked().tree.clone().ok_or(Error::NotMounted)
    }

    fn create(
        real: &Tree,
        folder: &Path,
        is_overlay: bool,
        fill: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<Self> {
        let mut manifest = manifest(folder);
        if !manifest.read()?.is_empty() {
            return Err(deepreef_tree::Error::Exists(folder.into()).into());
        }
        let own = own_folder(folder, is_overlay);
        if own.exists() {
            remove_folder(&own)?;
        }
        remove_if_present(&folder.join("bases"))?;
        make_private_folder(&own)?;
        fill(&own).inspect_err(|_| drop(remove_folder(&own)))?;
        manifest.append(&Manifest { is_overlay })?;
        Self::new(real, folder, is_overlay)
    }

    fn new(real: &Tree, folder: &Path, is_overlay: bool) -> Result<Self> {
        let own = real.copied_to(&own_folder(folder, is_overlay))?;
        let tree = (!is_overlay).then(|| own.clone());
        let view = View { real: real.clone(), own, is_overlay };
        let state = State {
            store: None,
            tracker: Tracker::new(&view, folder),
            run: Run::new(folder, 0),
            jobs: Jobs::default(),
            tree,
            syncer: Syncer::default(),
        };
        Ok(Self { folder: folder.into(), view, state: state.into() })
    }

    fn unlocked(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    fn locked<T>(&self, work: impl FnOnce(&mut Locked) -> Result<T>) -> Result<T> {
        let State { store, tracker, run, jobs, tree, syncer } = &mut *self.unlocked();
        // This journal is only a lock, since an overlay cannot be rolled back while unmounted.
        let _lock = lock(&self.folder, &self.view.own)?;
        if let Some(tree) = tree {
            self.journal(tree)?;
        }
        let store = Store::current(store, &self.folder, STORE_CAP)?;
        let outcome = work(&mut Locked { store, tracker, run, jobs });
        // Without these two, the work in the copy could not be applied.
        if !tracker.bases.paths.is_empty() {
            syncer.soon(["manifest", "bases"].map(|name| self.folder.join(name)));
        }
        outcome
    }

    /// The state, with what background jobs have done until now. A failure waits for the run's end.
    fn caught_up(&self) -> MutexGuard<'_, State> {
        if self.unlocked().jobs.any() {
            self.state().ok();
        }
        self.unlocked()
    }

    fn journal(&self, tree: &Tree) -> Result<Journal> {
        Ok(Journal::acquire(&self.folder.join("writes"), tree)?)
    }
}

impl Locked<'_> {
    /// Takes in what has changed. It is the run's doing only while a command or a job is going.
    fn look(&mut self) -> Result<Vec<Edit>> {
        let Some(author) = self.jobs.author(self.run.commands > 0) else {
            return self.tracker.look(self.store);
        };
        let edits = self.tracker.look(self.store);
        let recorded = edits.and_then(|edits| self.run.add(&edits, author).map(|()| edits));
        recorded.inspect_err(|error| self.run.failure = Some(error.to_string()))
    }
}

impl Recorder for PrivateCopy {
    fn begin_run(&self, task: &Task) -> Result<()> {
        self.locked(|state| {
            *state.run = Run::new(&self.folder, task.number);
            Ok(())
        })
    }

    fn recall_earlier_runs(&self) -> Result<()> {
        self.locked(|state| state.run.catch_up())?;
        self.take_in_unlogged()
    }

    fn follow_user(&self, may_read: &dyn Fn(&Path, &Content) -> bool) -> Result<()> {
        self.take_in_edits(may_read)
    }

    fn end_run(&self) -> Result<Vec<PathBuf>> {
        let State { run, tracker, syncer, .. } = &mut *self.caught_up();
        syncer.finish();
        if let Some(failure) = run.failure.take() {
            return Err(Error::Unrecorded(failure));
        }
        let changed = run.nets.leaves().map(|(path, _)| path);
        Ok(changed.filter(|path| !tracker.watcher.scope().includes(path, false)).cloned().collect())
    }

    fn start_over(&self) -> Result<()> {
        let tree = self.tree()?;
        let (preview, transaction) =
            self.locked(|state| revert(&tree, &state.run.nets, Direction::Undo, state.store))?;
        preview.refuse_conflicts()?;
        self.write(&transaction)
    }

    fn has_just_met_another(&self) -> bool {
        false
    }

    /// Undo works on the real folder, which the copy does not follow.
    fn take_notices(&self, _session: &str) -> Result<Vec<Notice>> {
        Ok(Vec::new())
    }

    fn write(&self, transaction: &Transaction) -> Result<()> {
        let tree = self.tree()?;
        self.locked(|state| {
            state.look()?;
            self.journal(&tree)?.commit(transaction)?;
            let edits: Vec<Edit> = transaction.steps().iter().map(Into::into).collect();
            state.run.add(&edits, Author::Tool)?;
            for (edit, step) in edits.iter().zip(transaction.steps()) {
                state.store.offer(edit.before, step.before.as_ref()).ok();
                state.tracker.note(edit);
            }
            state.tracker.look(state.store).map(drop)
        })
    }

    fn before_command(&self) -> Result<()> {
        self.locked(|state| state.look().map(|_| state.run.commands += 1))
    }

    fn after_command(&self) -> Result<Vec<PathBuf>> {
        let edits = self.locked(|state| state.look());
        let run = &mut self.unlocked().run;
        run.commands = run.commands.saturating_sub(1);
        Ok(leaf_paths(&edits?))
    }

    fn before_job(&self) -> Result<()> {
        self.locked(|state| state.look().map(drop))
    }

    fn follow_job(&self, is_running: IsRunning) {
        self.unlocked().jobs.add(is_running);
    }

    fn state(&self) -> Result<u64> {
        self.locked(|state| {
            if state.run.commands == 0 {
                state.look()?;
            }
            Ok(state.tracker.fingerprint.0)
        })
    }

    fn changed_files(&self) -> Vec<ChangedFile> {
        self.caught_up().run.nets.files()
    }

    /// The real folder has lost nothing.
    fn not_covered(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn changes(&self) -> Vec<FileChange> {
        let state = self.caught_up();
        state.store.as_ref().map(|store| state.run.nets.changes(store)).unwrap_or_default()
    }
}

fn manifest(folder: &Path) -> Log<Manifest> {
    Log::new(folder.join("manifest"))
}

fn own_folder(folder: &Path, is_overlay: bool) -> PathBuf {
    folder.join(if is_overlay { "upper" } else { "files" })
}

/// Commands may leave read-only folders, and the kernel leaves one of mode 000 in `work`.
fn remove_folder(top: &Path) -> Result<()> {
    let mut folders = vec![top.to_owned()];
    while let Some(folder) = folders.pop() {
        fs::set_permissions(&folder, Permissions::from_mode(0o700)).at(&folder)?;
        let entries = folder.read_dir().at(&folder)?.flatten();
        let inner = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        folders.extend(inner.map(|entry| entry.path()));
    }
    Ok(fs::remove_dir_all(top).at(top)?)
}
