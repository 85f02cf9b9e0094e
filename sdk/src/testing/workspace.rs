//! `workspace` in a test: real files, held to the manifest by their real paths.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs::{self, Metadata, Permissions};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use super::state::{failed, with};
pub use super::walk::{file_paths, scan, scan_for, walk};
use crate::workspace::{Change, Digest, Entry, EntryKind};
use crate::{Failure, FailureKind, Result};

/// A regular file, read from front to back.
#[derive(Debug)]
pub struct File {
    contents: Vec<u8>,
    position: Cell<usize>,
}

impl File {
    /// The size when it was opened.
    pub fn size(&self) -> u64 {
        self.contents.len() as u64
    }

    /// The next bytes, at most `max`. Empty at the end.
    pub fn read(&self, max: u32) -> Result<Vec<u8>> {
        let end = self.contents.len().min(self.position.get().saturating_add(max as usize));
        Ok(self.contents[self.position.replace(end)..end].to_vec())
    }

    /// Reads whatever is left, and gives the digest of exactly the bytes that were read.
    pub fn digest(&self) -> Result<Digest> {
        self.position.set(self.contents.len());
        Ok(digest(&self.contents))
    }
}

/// What `path` leads to, under its real path.
pub fn stat(path: &str) -> Result<Entry> {
    let real = readable(path)?;
    Ok(entry(&real, &root().join(&real).metadata().map_err(at(&real))?))
}

/// Opens a regular file.
pub fn open(path: &str) -> Result<File> {
    let real = readable(path)?;
    Ok(File { contents: fs::read(root().join(&real)).map_err(at(&real))?, position: Cell::new(0) })
}

/// Notes that the model has been shown this version of the file.
pub fn mark_seen(path: &str, digest: &[u8]) -> Result<()> {
    let real = resolve(path)?;
    with(|state| state.seen.insert(real, digest.to_vec()));
    Ok(())
}

/// The version that the model last saw. `apply` moves it forward, unless it was already stale.
pub fn last_seen(path: &str) -> Result<Option<Digest>> {
    let real = resolve(path)?;
    Ok(with(|state| state.seen.get(&real).cloned()))
}

/// Makes every change or none. A file whose digest is not the expected one is a conflict.
pub fn apply(changes: &[Change]) -> Result<()> {
    with(|state| state.check_may_change("files"))?;
    let mut plan = Plan::default();
    for change in changes.iter().cloned() {
        match change {
            Change::Create(new) => plan.create(&new.path, (new.contents, None))?,
            Change::Replace(new) => {
                let (_, mode) = plan.take(resolve(&new.path)?, &new.expected)?;
                plan.create(&new.path, (new.contents, mode))?;
            }
            Change::Delete(old) => drop(plan.take(resolve_name(&old.path)?, &old.expected)?),
            Change::Move(moved) => {
                let (old, mode) = plan.take(resolve_name(&moved.source)?, &moved.expected)?;
                plan.create(&moved.destination, (moved.contents.unwrap_or(old), mode))?;
            }
        }
    }
    plan.0.into_iter().try_for_each(|(real, after)| commit(&real, after).map_err(at(&real)))
}

type Version = (Vec<u8>, Option<Permissions>);

/// What each path will hold, once all of the changes have been checked.
#[derive(Default)]
struct Plan(BTreeMap<PathBuf, Option<Version>>);

impl Plan {
    fn slot(&mut self, real: &Path) -> Result<&mut Option<Version>> {
        with(|state| state.manifest.check_write(real))?;
        let path = root().join(real);
        let now = match fs::read(&path) {
            Ok(contents) => Some((contents, path.metadata().ok().map(|it| it.permissions()))),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(at(real)(error)),
        };
        Ok(self.0.entry(real.to_owned()).or_insert(now))
    }

    fn create(&mut self, path: &str, version: Version) -> Result<()> {
        match self.slot(&resolve(path)?)?.replace(version) {
            Some(_) => Err(FailureKind::Conflict.because(format!("{path} already exists."))),
            None => Ok(()),
        }
    }

    fn take(&mut self, real: PathBuf, expected: &[u8]) -> Result<Version> {
        let changed = format!("{} is not as it was read.", real.display());
        let version = self.slot(&real)?.take().filter(|(contents, _)| digest(contents) == expected);
        version.ok_or_else(|| FailureKind::Conflict.because(changed))
    }
}

fn commit(real: &Path, after: Option<Version>) -> io::Result<()> {
    let path = root().join(real);
    let before = fs::read(&path).ok().map(|contents| digest(&contents));
    let Some((contents, mode)) = after else {
        with(|state| state.seen.remove(real));
        return before.map_or(Ok(()), |_| fs::remove_file(path));
    };
    with(|state| {
        if before.is_none() || state.seen.get(real) == before.as_ref() {
            state.seen.insert(real.to_owned(), digest(&contents));
        }
    });
    put(&path, &contents)?;
    mode.map_or(Ok(()), |mode| fs::set_permissions(path, mode))
}

pub fn put(path: &Path, contents: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, contents)
}

pub fn root() -> PathBuf {
    with(|state| state.workspace())
}

/// The manifest comes before "not found", so that a refusal does not tell what exists.
pub fn readable(path: &str) -> Result<PathBuf> {
    let real = resolve(path)?;
    with(|state| state.manifest.check_read(&real))?;
    root().join(&real).metadata().map_err(at(&real))?;
    Ok(real)
}

/// The real path, from the workspace. Its last parts need not exist.
fn resolve(path: &str) -> Result<PathBuf> {
    let mut real = root();
    for part in Path::new(path).components() {
        match part {
            Component::ParentDir => drop(real.pop()),
            part => real.push(part),
        }
        real = real.canonicalize().unwrap_or(real);
    }
    match real.strip_prefix(root()) {
        Ok(inside) if inside == Path::new("") => Ok(".".into()),
        Ok(inside) if !real.is_symlink() => Ok(inside.to_owned()),
        _ => Err(FailureKind::Denied.because(format!("{path} is outside the workspace."))),
    }
}

/// As [`resolve`], but a link at the end is not followed.
fn resolve_name(path: &str) -> Result<PathBuf> {
    match path.rsplit_once('/') {
        Some((folder, name)) if name != ".." => {
            let real = resolve(&format!("{folder}/"))?.join(name);
            Ok(real.strip_prefix(".").unwrap_or(&real).to_owned())
        }
        None if path != ".." => Ok(path.into()),
        _ => resolve(path),
    }
}

pub fn entry(real: &Path, metadata: &Metadata) -> Entry {
    let kind = match metadata.file_type() {
        kind if kind.is_file() => EntryKind::File,
        kind if kind.is_dir() => EntryKind::Directory,
        kind if kind.is_symlink() => EntryKind::Link,
        _ => EntryKind::Other,
    };
    Entry { path: real.to_string_lossy().into_owned(), kind, size: metadata.len() }
}

fn digest(contents: &[u8]) -> Digest {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(contents).to_le_bytes().into()
}

fn at(real: &Path) -> impl FnOnce(io::Error) -> Failure {
    move |error| match error.kind() {
        ErrorKind::NotFound => {
            FailureKind::NotFound.because(format!("{} does not exist.", real.display()))
        }
        _ => failed(format!("Cannot use {}: {error}.", real.display())),
    }
}
