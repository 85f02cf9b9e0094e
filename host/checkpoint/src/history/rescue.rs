//! Works out what a command did after the agent was killed in the middle of it.
//!
//! Each agent that runs commands keeps a trail: a locked log of what the files held when the command
//! started, whose ctime it advances while the command goes on. A trail that nobody has locked is a
//! dead agent's, and its ctime is the last moment at which that agent is known to have lived.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, SystemTime};

use deepreef_tree::{At, Ignores, Kind, Stat, Tree, Watcher};
use serde::{Deserialize, Serialize};

use super::runs::{Event, StoredRun};
use super::tracker::Tracker;
use crate::Result;
use crate::edits::Edit;
use crate::log::{Log, make_private_folder, private_file, remove_if_present};
use crate::snapshot::Snapshot;

const PULSE: Duration = Duration::from_millis(100);

/// What a path holds.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Known {
    pub snapshot: Snapshot,
    /// If an equal one means equal contents.
    pub stat: Option<Stat>,
    pub is_ignored: bool,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    /// The log of the run that is going.
    run: OsString,
    /// What differs from the entries before.
    files: Vec<(OsString, Known)>,
}

pub struct Trail {
    log: Log<Entry>,
    run: PathBuf,
    file: Arc<File>,
    pulse: Sender<bool>,
    is_command_going: bool,
}

impl Trail {
    /// The caller holds the folder's lock.
    pub fn start(folder: &Path) -> Result<Self> {
        let folder = folder.join("trails");
        make_private_folder(&folder)?;
        let path = folder.join(Stat::time(SystemTime::now()).to_string());
        let file = Arc::new(private_file().create_new(true).open(&path).at(&path)?);
        file.lock().at(&path)?;

        let ((pulse, orders), touched) = (mpsc::channel(), Arc::clone(&file));
        let beat = move || {
            let mut is_on = false;
            loop {
                match orders.recv_timeout(if is_on { PULSE } else { Duration::MAX }) {
                    Ok(order) => is_on = order,
                    Err(RecvTimeoutError::Timeout) => _ = touched.set_modified(SystemTime::now()),
                    Err(RecvTimeoutError::Disconnected) => return,
                }
            }
        };
        std::thread::Builder::new().spawn(beat).at(&path)?;
        Ok(Self { log: Log::new(path), run: PathBuf::new(), file, pulse, is_command_going: false })
    }

    /// Brings it up to date for a command of the run whose log is `run`.
    pub fn follow(&mut self, run: &Path, tracker: &mut Tracker) -> Result<()> {
        let files = tracker.news();
        if !files.is_empty() || self.run != run {
            // If this fails the trail is out of date, and must go when it is dropped.
            self.is_command_going = false;
            self.log.append(&Entry { run: run.into(), files })?;
            self.run = run.into();
            tracker.clear_news();
        }
        self.set_going(true);
        Ok(())
    }

    pub fn set_going(&mut self, is_command_going: bool) {
        self.is_command_going = is_command_going;
        self.pulse.send(is_command_going).ok();
    }
}

impl Drop for Trail {
    fn drop(&mut self) {
        if !self.is_command_going {
            remove_if_present(self.log.path()).ok();
        }
        self.file.unlock().ok();
    }
}

/// Completes the runs of dead agents, and removes their trails. The caller holds the folder's lock.
pub fn rescue(folder: &Path, tree: &Tree) -> Result<()> {
    for entry in folder.join("trails").read_dir().into_iter().flatten().flatten() {
        let path = entry.path();
        let Some(file) = File::open(&path).ok().filter(|it| it.try_lock().is_ok()) else {
            continue;
        };
        let last_pulse = Stat::from(file.metadata().at(&path)?).changed;
        let entries = Log::<Entry>::new(path.clone()).read()?;
        remove_if_present(&path)?;

        let Some(run) = entries.last().map(|entry| PathBuf::from(&entry.run)) else { continue };
        // Taken first, since settling the run may write to its log.
        let Ok(last_event) = run.metadata().and_then(|it| it.modified()) else { continue };
        if StoredRun::read_and_settle(&run, tree)?.is_interrupted() {
            let known = entries.into_iter().flat_map(|entry| entry.files);
            let known = known.map(|(path, known)| (path.into(), known));
            let edits = edits(tree, &BTreeMap::from_iter(known), last_event, last_pulse);
            let mut log = Log::new(run);
            log.read()?;
            log.append(&Event::Inferred(edits))?;
        }
    }
    Ok(())
}

/// What was written before `until`, and what has gone: that has no time, and loses nothing by
/// coming back.
fn edits(
    tree: &Tree,
    known: &BTreeMap<PathBuf, Known>,
    since: SystemTime,
    until: i64,
) -> Vec<Edit> {
    let present = Watcher::walking(tree, Ignores::new(tree)).changes();
    let paths: BTreeSet<_> = present.iter().map(|it| &it.path).chain(known.keys()).collect();
    let edit = |path: &PathBuf| {
        let Known { snapshot: mut before, stat: old, is_ignored } =
            known.get(path).copied().unwrap_or_default();
        let (mut after, mut all_names) = (Snapshot::Absent, false);
        if let Some(new) = tree.stat(path).ok()? {
            let written = new.born.filter(|_| new.kind == Kind::Folder).unwrap_or(new.changed);
            if old == Some(new) || written >= until {
                return None;
            }
            // It was ignored before, or has been moved here, and may be the only copy.
            if before == Snapshot::Absent && new.existed_at(since) {
                before = Snapshot::UNSEEN;
            }
            after = Snapshot::take(tree, path, &new).0;
            all_names = new.links > 1 && old.is_some_and(|old| old.is_same_file(&new));
        }
        (before != after).then(|| Edit { path: path.clone(), before, after, all_names, is_ignored })
    };
    paths.into_iter().filter_map(edit).collect()
}
