//! Whether git tracks a file, read from the index of the repository nearest to it.

use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gix_index::entry::Flags;
use gix_index::hash::Kind as Hash;

use crate::repository::git_folder;
use crate::{Kind, Stat};

/// Each index that was needed, with its stat when it was read.
#[derive(Default)]
pub(super) struct Tracked(HashMap<PathBuf, (Stat, Option<gix_index::File>)>);

impl Tracked {
    /// An index that cannot be read tracks nothing.
    pub fn contains(&mut self, absolute: &Path) -> bool {
        self.flags(absolute).is_some_and(|flags| !flags.contains(Flags::INTENT_TO_ADD))
    }

    fn flags(&mut self, absolute: &Path) -> Option<Flags> {
        let mut folders = absolute.ancestors().skip(1);
        let (top, git) = folders.find_map(|top| Some((top, git_folder(top)?)))?;
        let path = git.join("index");
        let stat = path.metadata().ok().map(Stat::from).filter(|stat| stat.kind == Kind::File)?;
        if self.0.get(&path).is_none_or(|(read, _)| *read != stat) {
            self.0.insert(path.clone(), (stat, read(&path)));
        }
        let name = absolute.strip_prefix(top).ok()?.as_os_str().as_bytes();
        Some(self.0.get(&path)?.1.as_ref()?.entry_by_path(name.into())?.flags)
    }
}

fn read(index: &Path) -> Option<gix_index::File> {
    let options =
        gix_index::decode::Options { alloc_limit_bytes: Some(1 << 30), ..Default::default() };
    // The index does not say which hash it uses, but only the right one matches its checksum.
    let read = |hash| gix_index::File::at(index, hash, false, options).ok();
    read(Hash::Sha1).or_else(|| read(Hash::Sha256))
}
