//! Sketches of the files that scans have read, so that a later scan reads only those that may match.
//!
//! Nothing here is trusted on its own: a scan still lists every folder, and a sketch counts only
//! while its file's `Stat` is what it was at rest. The index lasts for the session, in memory.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::thread;

use deepreef_tree::{Stat, Tree};
use parking_lot::Mutex;

use super::scan::text_of;
use super::sketch::{Sketch, Sought};

/// Opening a file costs as much as reading this many bytes of it.
const OPENING: u64 = 4 << 10;
/// A scan that reads less is quick as it is.
const WORTH_SKETCHING: u64 = 8 << 20;
/// Enough for about 1.5 GB of source code. Further files are read by every scan.
const MAX_BYTES: usize = 64 << 20;
/// How many files' sketches come into use at once.
const BATCH: usize = 512;

#[derive(Default)]
pub struct Index {
    /// Each scan takes the present ones, so it never waits for those being made.
    sketches: Mutex<Arc<Sketches>>,
    is_learning: AtomicBool,
}

#[derive(Clone, Default)]
pub struct Sketches {
    by_inode: HashMap<u64, Arc<Entry>>,
    bytes: usize,
}

struct Entry {
    stat: Stat,
    sketch: Sketch,
}

/// The files that a scan read with no sketch to go by.
#[derive(Default)]
pub struct Unsketched {
    paths: Vec<PathBuf>,
    cost: u64,
}

impl Unsketched {
    pub fn add(&mut self, path: PathBuf, stat: &Stat) {
        self.paths.push(path);
        self.cost += OPENING + stat.size;
    }

    pub fn append(&mut self, other: &mut Self) {
        self.paths.append(&mut other.paths);
        self.cost += other.cost;
    }
}

impl Sketches {
    pub fn is_empty(&self) -> bool {
        self.by_inode.is_empty()
    }

    pub fn rule_out(&self, file: &Stat, sought: &Sought) -> bool {
        self.of(file).is_some_and(|sketch| !sketch.may_hold(sought))
    }

    pub fn of(&self, file: &Stat) -> Option<&Sketch> {
        let entry = self.by_inode.get(&file.inode).filter(|entry| entry.stat == *file)?;
        Some(&entry.sketch)
    }

    fn add(&mut self, entry: Entry) {
        let bytes = |entry: &Entry| size_of::<Entry>() + entry.sketch.bytes();
        self.bytes += bytes(&entry);
        self.bytes -=
            self.by_inode.insert(entry.stat.inode, entry.into()).as_deref().map_or(0, bytes);
    }
}

impl Index {
    pub fn sketches(&self) -> Arc<Sketches> {
        Arc::clone(&self.sketches.lock())
    }

    /// Sketches `files` on a thread of its own, while the model reads the scan's result.
    pub fn learn(self: &Arc<Self>, tree: &Tree, files: Unsketched) {
        if files.cost < WORTH_SKETCHING
            || !tree.knows_rest()
            || self.is_learning.swap(true, Ordering::Relaxed)
        {
            return;
        }
        let (index, tree) = (Arc::downgrade(self), tree.clone());
        thread::spawn(move || {
            // Only Linux knows rest, and there this is the thread's own priority.
            rustix::process::nice(19).ok();
            let sketched = sketch_all(&index, &tree, &files.paths);
            if let Some(index) = index.upgrade() {
                index.is_learning.store(false, Ordering::Relaxed);
                tracing::debug!(files = sketched, "sketched");
            }
        });
    }
}

/// Stops when the index is full or its session is over.
fn sketch_all(index: &Weak<Index>, tree: &Tree, paths: &[PathBuf]) -> usize {
    let entry = |path: &PathBuf| {
        let (file, stat) = tree.open_at_rest(path)?;
        let mut scratch = [0; 1 << 10];
        let text = text_of(file, &stat, &mut scratch).ok()?;
        Some(Entry { stat, sketch: Sketch::of(text, stat.size).ok()? })
    };
    let mut sketched = 0;
    for batch in paths.chunks(BATCH) {
        let Some(index) = index.upgrade().filter(|index| index.sketches().bytes < MAX_BYTES) else {
            break;
        };
        let entries: Vec<_> = batch.iter().filter_map(entry).collect();
        sketched += entries.len();
        let mut sketches = index.sketches.lock();
        let sketches = Arc::make_mut(&mut sketches);
        entries.into_iter().for_each(|entry| sketches.add(entry));
    }
    sketched
}
