//! Changes to a scope's folder that a kill cannot leave half made. Writers hold the data lock.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use deepreef_sdk::{Failure, FailureKind, Result};

/// One name for every write, so that what a killed writer left is found again.
const UNFINISHED: &str = "unfinished";

/// Names the file in an error.
pub fn at<E: Display>(path: &Path) -> impl Fn(E) -> Failure {
    let name = path.strip_prefix("/data").unwrap_or(path).display();
    move |error| FailureKind::Failed.because(format!("Cannot use the memory file {name}: {error}."))
}

/// The files with that extension. A missing folder has none.
pub fn list(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let entries = unless_missing(fs::read_dir(folder)).map_err(at(folder))?;
    let paths = entries.into_iter().flatten().map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>().map_err(at(folder))?;
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    Ok(paths)
}

/// Replaces the file in one step, and returns once that is on disk.
pub fn write(path: &Path, contents: &[u8]) -> Result<()> {
    let write = || {
        if let Some(folder) = path.parent().filter(|folder| !folder.exists()) {
            fs::create_dir(folder)?;
            sync_parent(folder)?;
        }
        let unfinished = path.with_file_name(UNFINISHED);
        let mut file = File::create(&unfinished)?;
        // WASI's streams lose the cause of a failed write.
        file.write_all(contents)
            .map_err(|_| io::Error::other("a write failed, as when the disk is full"))?;
        file.sync_all()?;
        fs::rename(unfinished, path)?;
        sync_parent(path)
    };
    write().map_err(at(path))
}

/// Says whether the file was there.
pub fn remove(path: &Path) -> Result<bool> {
    let removed = fs::remove_file(path).and_then(|()| sync_parent(path));
    Ok(unless_missing(removed).map_err(at(path))?.is_some())
}

/// Removes what a killed writer left, which may hold a copy of any entry, and then the folder if
/// it is empty, since any folder makes the host ask for notes at each prompt.
pub fn tidy(folder: &Path) -> Result<()> {
    remove(&folder.join(UNFINISHED))?;
    fs::remove_dir(folder).ok();
    Ok(())
}

pub fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

fn sync_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), |folder| File::open(folder)?.sync_all())
}
