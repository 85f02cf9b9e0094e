//! What git tracks, read from its index.

use std::collections::HashMap;
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gix_index::Entry;
use gix_index::entry::Flags;
use gix_index::hash::Kind as Hash;
use parking_lot::Mutex;

use crate::repository::{git_folder, uses_sha256};
use crate::{Kind, Stat};

/// What the clones of a tree have learnt of git's files.
#[derive(Default)]
pub(crate) struct Indexes {
    /// Each index that was needed, with its stat when it was read.
    known: Mutex<HashMap<PathBuf, (Stat, Option<Index>)>>,
}

/// Its paths are relative to the top of the working tree.
#[derive(Clone)]
pub(crate) struct Index(Arc<gix_index::File>);

impl Indexes {
    /// `None` if it cannot be read.
    pub fn of(&self, git_folder: &Path) -> Option<Index> {
        let path = git_folder.join("index");
        let stat = path.metadata().ok().map(Stat::from).filter(|stat| stat.kind == Kind::File)?;
        let mut known = self.known.lock();
        if known.get(&path).is_none_or(|(read, _)| *read != stat) {
            known.insert(path.clone(), (stat, Index::read(&path, uses_sha256(git_folder))));
        }
        known.get(&path)?.1.clone()
    }

    /// Whether the nearest repository has been given the file's contents.
    pub fn have_contents_of(&self, absolute: &Path) -> bool {
        let flags = || {
            let mut folders = absolute.ancestors().skip(1);
            let (top, git) = folders.find_map(|top| Some((top, git_folder(top)?)))?;
            Some(self.of(&git)?.entry(absolute.strip_prefix(top).ok()?)?.flags)
        };
        flags().is_some_and(|flags| !flags.contains(Flags::INTENT_TO_ADD))
    }
}

impl fmt::Debug for Indexes {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Indexes").finish_non_exhaustive()
    }
}

impl Index {
    /// Whether `path` is tracked, or is a folder that holds something tracked.
    pub fn tracks(&self, path: &Path, is_folder: bool) -> bool {
        let holds_any = || {
            let prefix = [path.as_os_str().as_bytes(), b"/"].concat();
            self.first_from(&prefix).is_some_and(|entry| self.name(entry).starts_with(&prefix))
        };
        self.entry(path).is_some() || (is_folder && holds_any())
    }

    fn entry(&self, path: &Path) -> Option<&Entry> {
        let name = path.as_os_str().as_bytes();
        self.first_from(name).filter(|entry| self.name(entry) == name)
    }

    fn first_from(&self, name: &[u8]) -> Option<&Entry> {
        let entries = self.0.entries();
        entries.get(entries.partition_point(|entry| self.name(entry) < name))
    }

    fn name(&self, entry: &Entry) -> &[u8] {
        entry.path(&self.0)
    }

    /// Like git, this skips the checksum, which would cost more than all the rest.
    fn read(path: &Path, uses_sha256: bool) -> Option<Self> {
        let options = gix_index::decode::Options {
            alloc_limit_bytes: Some(1 << 30),
            thread_limit: Some(1),
            ..Default::default()
        };
        let hash = if uses_sha256 { Hash::Sha256 } else { Hash::Sha1 };
        gix_index::File::at(path, hash, true, options).ok().map(|file| Self(file.into()))
    }
}
