//! Gets records to the disk soon after they are written, without making a step wait for it.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// A written record survives a kill at once. This bounds what a power cut can take.
const INTERVAL: Duration = Duration::from_secs(1);
/// A file, and the folders above it that may be as new as it is.
const LEVELS: usize = 4;

#[derive(Default)]
pub struct Syncer(Option<(Sender<Vec<PathBuf>>, JoinHandle<()>)>);

impl Syncer {
    pub fn soon(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        let (sender, _) = self.0.get_or_insert_with(|| {
            let (sender, receiver) = mpsc::channel();
            (sender, thread::spawn(move || keep_syncing(&receiver)))
        });
        sender.send(Vec::from_iter(paths)).ok();
    }

    /// Returns once all of it is on disk.
    pub fn finish(&mut self) {
        if let Some((sender, thread)) = self.0.take() {
            drop(sender);
            thread.join().ok();
        }
    }
}

impl Drop for Syncer {
    fn drop(&mut self) {
        self.finish();
    }
}

fn keep_syncing(receiver: &Receiver<Vec<PathBuf>>) {
    for first in receiver {
        let (mut paths, due) = (BTreeSet::from_iter(first), Instant::now() + INTERVAL);
        while let Ok(more) = receiver.recv_timeout(due.saturating_duration_since(Instant::now())) {
            paths.extend(more);
        }
        let all: BTreeSet<&Path> =
            paths.iter().flat_map(|it| it.ancestors().take(LEVELS)).collect();
        for path in all {
            // It may have been moved or removed since, and some file systems cannot sync a folder.
            File::open(path).and_then(|file| file.sync_all()).ok();
        }
    }
}
