//! Keeps the store under its cap by forgetting the oldest runs.

use std::collections::HashSet;

use super::runs::{self, StoredRun};
use super::{History, Locked};
use crate::Result;
use crate::log::remove_if_present;
use crate::snapshot::Snapshot;

impl History {
    /// From three quarters of the cap down to five eighths. The present files take at most half,
    /// and they and the newest run always stay.
    pub(super) fn trim(&self, state: &mut Locked) -> Result<()> {
        let eighth = self.cap / 8;
        let store = &mut *state.store;
        if store.size() <= (6 * eighth).max(*state.trimmed_to + eighth) {
            return Ok(());
        }
        let present = state.tracker.snapshots().into_iter().filter_map(Snapshot::digest);
        let mut wanted: HashSet<_> = present.collect();
        let length = |digest: &_| store.length_of(*digest).unwrap_or(0);
        let mut size: u64 = wanted.iter().map(length).sum();

        let (mut has_run, mut is_full) = (false, false);
        for (.., path) in runs::list(&self.folder)? {
            let run = StoredRun::read(&path)?;
            let all: HashSet<_> = run.snapshots().filter_map(Snapshot::digest).collect();
            let extra: u64 = all.difference(&wanted).map(length).sum();
            is_full |= has_run && extra > 0 && size + extra > 5 * eighth;
            if is_full {
                remove_if_present(&path)?;
            } else {
                has_run |= !all.is_empty();
                size += extra;
                wanted.extend(all);
            }
        }
        if size + eighth / 2 < store.size() {
            store.retain(&wanted)?;
        }
        *state.trimmed_to = store.size();
        Ok(())
    }
}
