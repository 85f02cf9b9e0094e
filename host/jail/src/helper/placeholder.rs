//! Stand-ins for read-only paths that do not exist, kept only while a command runs.
//!
//! A mount needs something to sit on, and it vanishes when that is removed. So every command holds
//! a shared lock on the stand-in, in any session, and the last one out removes it. The sticky bit
//! marks a stand-in as ours, so one that a power cut left behind goes with the next command.

use std::fs::{DirBuilder, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt};
use std::path::PathBuf;

use crate::error::Doing;
use crate::wire::Placeholder;

const MARK: u32 = 0o1000;

pub(super) struct Held {
    path: PathBuf,
    text: Option<String>,
    file: File,
}

impl Held {
    /// Makes or joins the stand-in. There is none where the real thing exists, or where a command
    /// could not create it either.
    pub fn take(placeholder: &Placeholder) -> io::Result<Option<Self>> {
        let path = &*placeholder.path;
        let reserving = || format!("reserve {}", path.display());
        // Each further round means that another command removed it just now.
        loop {
            match create(placeholder).map_err(|error| (error.kind(), error)) {
                Ok(()) | Err((ErrorKind::AlreadyExists, _)) => {}
                Err((
                    ErrorKind::PermissionDenied
                    | ErrorKind::ReadOnlyFilesystem
                    | ErrorKind::NotFound,
                    _,
                )) => return Ok(None),
                Err((_, error)) => return Err(error).doing(reserving()),
            }
            if path.symlink_metadata().is_ok_and(|found| found.mode() & MARK == 0) {
                return Ok(None);
            }
            let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
            let file = match File::options().read(true).custom_flags(flags).open(path) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                opened => opened.doing(reserving())?,
            };
            lock_shared(&file).doing(reserving())?;
            let held = Self { path: path.to_owned(), text: placeholder.text.clone(), file };
            if held.is_in_place() {
                return Ok(Some(held));
            }
        }
    }

    /// Removes the stand-in, unless another command holds it or the user has put it to real use.
    pub fn release(&self) {
        if self.file.try_lock().is_ok() && self.is_in_place() {
            let _ = match &self.text {
                None => std::fs::remove_dir(&self.path),
                Some(text) if self.holds(text) => std::fs::remove_file(&self.path),
                Some(_) => Ok(()),
            };
        }
        let _ = self.file.unlock();
    }

    fn is_in_place(&self) -> bool {
        let both =
            self.path.symlink_metadata().and_then(|named| Ok((named, self.file.metadata()?)));
        both.is_ok_and(|(named, held)| named.ino() == held.ino())
    }

    fn holds(&self, text: &str) -> bool {
        let mut found = vec![0; text.len() + 1];
        self.file.read_at(&mut found, 0).is_ok_and(|length| found[..length] == *text.as_bytes())
    }
}

fn create(placeholder: &Placeholder) -> io::Result<()> {
    let path = &*placeholder.path;
    match &placeholder.text {
        None => DirBuilder::new().mode(MARK | 0o755).create(path),
        Some(text) => {
            let mut file =
                File::options().write(true).create_new(true).mode(MARK | 0o644).open(path)?;
            file.write_all(text.as_bytes())
        }
    }
}

/// Waits out a removal, but not a command that has taken the lock to stall the helper.
fn lock_shared(file: &File) -> io::Result<()> {
    for _ in 0..1000 {
        if file.try_lock_shared().is_ok() {
            return Ok(());
        }
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    Ok(file.try_lock_shared()?)
}
