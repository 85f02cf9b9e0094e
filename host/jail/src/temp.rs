//! The session's private folder, and the removal of those that dead sessions left.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

/// The part that is `TMPDIR`.
pub(crate) const SHARED: &str = "tmp";
/// The part that no command can reach by its path, and the scratch layer's two folders in it.
pub(crate) const SCRATCH: &str = "scratch";
pub(crate) const UPPER: &str = "upper";
pub(crate) const WORK: &str = "work";

/// A folder that counts as in use for as long as its lock is held.
pub(crate) struct SessionFolder {
    pub path: PathBuf,
    _lock: File,
}

impl SessionFolder {
    pub fn create(parent: &Path) -> io::Result<Self> {
        create_private(parent)?;
        // Keeps another agent from taking the new folder for a stale one before it is locked.
        let turn = File::open(parent)?;
        turn.lock()?;
        for entry in fs::read_dir(parent)?.flatten() {
            if File::open(entry.path()).is_ok_and(|folder| folder.try_lock().is_ok()) {
                remove(&entry.path());
            }
        }
        let path = tempfile::Builder::new().prefix("").tempdir_in(parent)?.keep();
        let lock = File::open(&path)?;
        lock.lock()?;
        create_private(&path.join(SHARED))?;
        create_private(&path.join(SCRATCH))?;
        Ok(Self { path, _lock: lock })
    }
}

impl Drop for SessionFolder {
    fn drop(&mut self) {
        remove(&self.path);
    }
}

pub(crate) fn create_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Removes a tree as far as possible, even where a command made folders read-only.
pub fn remove(folder: &Path) {
    if fs::remove_dir_all(folder).is_err() {
        unlock(folder);
        let _ = fs::remove_dir_all(folder);
    }
}

fn unlock(folder: &Path) {
    if folder.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
        let _ = fs::set_permissions(folder, Permissions::from_mode(0o700));
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            unlock(&entry.path());
        }
    }
}
