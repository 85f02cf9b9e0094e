//! One scope's folder of segments.
//!
//! Saves are numbered, and the segment `FIRST-LAST.segment` holds those saves. A merge first writes
//! the wider segment and then removes the ones that it covers, and a covered segment is ignored. So
//! every change takes effect at one rename, and the folder's listing is the only other state.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use deepreef_memory_kit::{files, folder, scopes};
use deepreef_sdk::Result;
use deepreef_sdk::context::{self, DataLock};
use deepreef_sdk::memory::{Entry, Scope};

use crate::segment::{Record, Segment};
use crate::vectors;

const EXTENSION: &str = "segment";
/// No segment grows past this weight, which bounds the time and memory of one merge or forget.
const FULL: usize = 4 << 20;
/// A new segment takes in the one before it unless that is this many times heavier, so there are few.
const RATIO: usize = 8;

pub struct Store {
    pub scope: Scope,
    pub folder: PathBuf,
    /// In the order of their saves.
    pub segments: Vec<Segment>,
    covered: Vec<PathBuf>,
}

impl Store {
    pub fn open(scope: Scope, _: &DataLock) -> Result<Self> {
        let folder = folder(scope);
        let named = |path: PathBuf| Some((saves_in(&path)?, path));
        let mut found: Vec<_> =
            files::list(&folder, EXTENSION)?.into_iter().filter_map(named).collect();
        found.sort_by_key(|(saves, _)| (*saves.start(), Reverse(*saves.end())));

        let mut store = Self { scope, folder, segments: Vec::new(), covered: Vec::new() };
        for (saves, path) in found {
            match *saves.end() < store.next_save() {
                true => store.covered.push(path),
                false => store.segments.push(Segment::open(path)?),
            }
        }
        Ok(store)
    }

    /// For reading. An open segment stays as it is, so the lock is not kept.
    pub fn snapshot(only: Option<Scope>) -> Result<Vec<Self>> {
        let lock = context::lock_data()?;
        scopes(only).map(|scope| Self::open(scope, &lock)).collect()
    }

    pub fn len(&self) -> u64 {
        self.segments.iter().map(|segment| u64::from(segment.len())).sum()
    }

    /// In the order of their saves.
    pub fn ids(&self) -> Result<Vec<u64>> {
        Ok(self.segments.iter().map(Segment::ids).collect::<Result<Vec<_>>>()?.concat())
    }

    /// Those of `ids` that exist, in that order.
    pub fn entries(stores: &[Self], ids: &[u64]) -> Result<Vec<Entry>> {
        let mut found = HashMap::new();
        for store in stores {
            for segment in &store.segments {
                for (index, id) in (0..).zip(segment.ids()?).filter(|(_, id)| ids.contains(id)) {
                    found.insert(id, segment.record(index)?.into_entry(store.scope));
                }
            }
        }
        Ok(ids.iter().filter_map(|id| found.remove(id)).collect())
    }

    /// Leaves out the records that are here already.
    pub fn add(mut self, records: Vec<Record>, _: &DataLock) -> Result<()> {
        if records.is_empty() {
            return Ok(());
        }
        let mut known: HashSet<_> = self.ids()?.into_iter().collect();
        let mut new = records.into_iter().filter(|record| known.insert(record.id)).peekable();
        while new.peek().is_some() {
            let (mut batch, mut weight) = (Vec::new(), 0);
            while let Some(record) = new.next_if(|it| weight == 0 || weight + it.weight() <= FULL) {
                weight += record.weight();
                batch.push(record);
            }
            self.append(batch, weight)?;
        }
        self.remove_covered()
    }

    fn append(&mut self, mut records: Vec<Record>, mut weight: usize) -> Result<()> {
        let last = self.next_save();
        while let Some(earlier) = self.segments.pop_if(|earlier| {
            let other = earlier.header.weight as usize;
            other <= weight * RATIO && other + weight <= FULL
        }) {
            records.splice(..0, earlier.records(0..earlier.len())?);
            weight += earlier.header.weight as usize;
            self.covered.push(earlier.path);
        }
        let path = self.folder.join(format!("{}-{last}.{EXTENSION}", self.next_save()));
        self.segments.push(Segment::create(path, records)?);
        Ok(())
    }

    /// The entry itself goes last, so that after a kill it is either gone or there to forget again.
    pub fn forget(mut self, id: u64, lock: &DataLock) -> Result<bool> {
        self.remove_covered()?;
        files::tidy(&self.folder)?;
        for segment in &self.segments {
            if !segment.ids()?.contains(&id) {
                continue;
            }
            match self.len() {
                1 => vectors::erase_all(&self.folder, lock)?,
                _ => vectors::erase(&self.folder, id, lock)?,
            }
            let mut records = segment.records(0..segment.len())?;
            records.retain(|record| record.id != id);
            if records.is_empty() {
                files::remove(&segment.path)?;
            } else {
                Segment::create(segment.path.clone(), records)?;
            }
            return files::tidy(&self.folder).map(|()| true);
        }
        Ok(false)
    }

    fn remove_covered(&mut self) -> Result<()> {
        self.covered.drain(..).try_for_each(|path| files::remove(&path).map(drop))
    }

    fn next_save(&self) -> u64 {
        self.segments
            .last()
            .and_then(|last| saves_in(&last.path))
            .map_or(0, |saves| saves.end() + 1)
    }
}

fn saves_in(path: &Path) -> Option<RangeInclusive<u64>> {
    let (first, last) = path.file_stem()?.to_str()?.split_once('-')?;
    Some(first.parse().ok()?..=last.parse().ok()?)
}
