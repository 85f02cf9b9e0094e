//! File contents by digest, each once, all in one file: 50,000 small sources cost a few large
//! writes. The file is a row of batches, each a record that lists its blobs followed by their
//! bytes. Its users hold the journal's lock.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use deepreef_tree::{At, Content, Digest, Result, record};

use crate::log::{VERSION, private_file, remove_if_present};
use crate::snapshot::Snapshot;

const BATCH: usize = 1 << 20;

type Listing = Vec<(Digest, u64)>;

pub struct Store {
    path: PathBuf,
    cap: u64,
    file: File,
    end: u64,
    /// Offset and length.
    blobs: HashMap<Digest, (u64, u64)>,
    /// Not written yet: lengths and bytes, in the same order.
    listing: Listing,
    bytes: Vec<u8>,
}

impl Store {
    /// Opens the store in `slot`, or catches up with what other processes have done to it.
    pub fn current<'a>(
        slot: &'a mut Option<Self>,
        folder: &Path,
        cap: u64,
    ) -> Result<&'a mut Self> {
        let store = match slot.take().filter(Self::is_in_place) {
            Some(store) => store,
            None => Self::open(folder.join("objects"), cap)?,
        };
        let store = slot.insert(store);
        store.catch_up()?;
        Ok(store)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn size(&self) -> u64 {
        self.end + self.bytes.len() as u64
    }

    pub fn length_of(&self, digest: Digest) -> Option<u64> {
        self.blobs.get(&digest).map(|(_, length)| *length)
    }

    pub fn has(&self, snapshot: Snapshot) -> bool {
        snapshot.digest().is_some_and(|digest| self.blobs.contains_key(&digest))
    }

    /// Whether [`Self::get`] has all that it needs.
    pub fn can_give(&self, snapshot: Snapshot) -> bool {
        self.has(snapshot) || snapshot.digest() == Some(Digest::of(&[]))
    }

    /// `None` if it was never kept, has been dropped, or is damaged.
    pub fn get(&self, snapshot: Snapshot) -> Option<Content> {
        let Snapshot::Known(version) = snapshot else { return None };
        let is_empty = version.digest == Digest::of(&[]);
        let bytes = if is_empty { Vec::new() } else { self.blob(version.digest)? };
        Some(Content { form: version.form, bytes })
    }

    /// Keeps `content` if the cap allows. It can be read after [`Self::flush`].
    pub fn offer(&mut self, snapshot: Snapshot, content: Option<&Content>) -> Result<()> {
        match (snapshot.digest(), content) {
            (Some(digest), Some(it)) if self.size() + it.bytes.len() as u64 <= self.cap => {
                self.put(digest, &it.bytes)
            }
            _ => Ok(()),
        }
    }

    /// Keeps `bytes` whatever the cap.
    pub fn put(&mut self, digest: Digest, bytes: &[u8]) -> Result<()> {
        if self.blobs.contains_key(&digest) {
            return Ok(());
        }
        if bytes.len() >= BATCH {
            // A batch by itself, and so not worth a copy.
            self.flush()?;
            let listing = vec![(digest, bytes.len() as u64)];
            let start = self.write(&listing, bytes)?;
            self.register(start, listing);
            return Ok(());
        }
        self.blobs.insert(digest, (u64::MAX, bytes.len() as u64));
        self.listing.push((digest, bytes.len() as u64));
        self.bytes.extend_from_slice(bytes);
        if self.bytes.len() >= BATCH { self.flush() } else { Ok(()) }
    }

    pub fn flush(&mut self) -> Result<()> {
        if self.listing.is_empty() {
            return Ok(());
        }
        let start = self.write(&self.listing, &self.bytes)?;
        self.bytes.clear();
        let listing = std::mem::take(&mut self.listing);
        self.register(start, listing);
        Ok(())
    }

    pub fn sync(&mut self) -> Result<()> {
        self.flush()?;
        self.file.sync_data().at(&self.path)
    }

    /// Replaces the file with one that holds only `wanted`.
    pub fn retain(&mut self, wanted: &HashSet<Digest>) -> Result<()> {
        let path = self.path.with_extension("new");
        remove_if_present(&path)?;
        let mut next = Self::open(path, self.cap)?;
        let mut kept: Vec<_> = wanted.iter().copied().collect();
        kept.sort_by_cached_key(|digest| self.blobs.get(digest));
        for digest in kept {
            if let Some(bytes) = self.blob(digest) {
                next.put(digest, &bytes)?;
            }
        }
        next.sync()?;
        fs::rename(&next.path, &self.path).at(&self.path)?;
        *self = Self { path: self.path.clone(), ..next };
        Ok(())
    }

    /// Appends a batch, and gives where its bytes start.
    fn write(&self, listing: &Listing, bytes: &[u8]) -> Result<u64> {
        let header = record::encode(&self.path, VERSION, listing)?;
        let start = self.end + header.len() as u64;
        let written = self.file.write_all_at(&header, self.end);
        let written = written.and_then(|()| self.file.write_all_at(bytes, start));
        // Half a batch is no use, and may have taken the last of the disk.
        written.inspect_err(|_| drop(self.file.set_len(self.end))).at(&self.path)?;
        Ok(start)
    }

    fn open(path: PathBuf, cap: u64) -> Result<Self> {
        let file = private_file().create(true).open(&path).at(&path)?;
        let (blobs, listing, bytes) = Default::default();
        Ok(Self { path, cap, file, end: 0, blobs, listing, bytes })
    }

    /// False after another process has replaced the file, or after a failed write.
    fn is_in_place(&self) -> bool {
        self.listing.is_empty() && self.file.metadata().is_ok_and(|it| it.nlink() > 0)
    }

    fn catch_up(&mut self) -> Result<()> {
        let size = self.file.metadata().at(&self.path)?.len();
        while self.end < size {
            match self.next_batch(size)? {
                Some((start, listing)) => self.register(start, listing),
                // A kill cut it short.
                None => return self.file.set_len(self.end).at(&self.path),
            }
        }
        Ok(())
    }

    fn next_batch(&self, size: u64) -> Result<Option<(u64, Listing)>> {
        let mut header = [0; record::HEADER];
        self.file.read_at(&mut header, self.end).at(&self.path)?;
        let start = self.end.saturating_add(record::size(&header));
        if start > size {
            return Ok(None);
        }
        let mut bytes = vec![0; (start - self.end) as usize];
        self.file.read_exact_at(&mut bytes, self.end).at(&self.path)?;
        let listing: Option<Listing> = record::decode(&self.path, VERSION, &mut bytes.as_slice())?;
        let is_whole = |all: &Listing| start + all.iter().map(|it| it.1).sum::<u64>() <= size;
        Ok(listing.filter(is_whole).map(|listing| (start, listing)))
    }

    fn register(&mut self, start: u64, listing: Listing) {
        self.end = start;
        for (digest, length) in listing {
            self.blobs.insert(digest, (self.end, length));
            self.end += length;
        }
    }

    fn blob(&self, digest: Digest) -> Option<Vec<u8>> {
        let &(offset, length) = self.blobs.get(&digest)?;
        let mut bytes = vec![0; length as usize];
        self.file.read_exact_at(&mut bytes, offset).ok()?;
        (Digest::of(&bytes) == digest).then_some(bytes)
    }
}
