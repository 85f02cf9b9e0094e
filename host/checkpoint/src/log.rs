//! A file of records that only grows. Its users hold the journal's lock.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{Read, Seek, SeekFrom};
use std::marker::PhantomData;
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use deepreef_tree::{At, Error, Journal, Result, Tree, record};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Of every format in this crate.
pub const VERSION: u32 = 1;

pub struct Log<T> {
    path: PathBuf,
    /// The end of the last whole record. Anything after it was cut short, and is overwritten.
    end: u64,
    records: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> Log<T> {
    pub fn new(path: PathBuf) -> Self {
        Self { path, end: 0, records: PhantomData }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The records that this value has neither read nor written. A missing file has none.
    pub fn read(&mut self) -> Result<Vec<T>> {
        let mut file = match File::open(&self.path).at(&self.path) {
            Err(Error::NotFound(_)) => return Ok(Vec::new()),
            file => file?,
        };
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(self.end)).at(&self.path)?;
        file.read_to_end(&mut bytes).at(&self.path)?;
        let (mut rest, mut records) = (bytes.as_slice(), Vec::new());
        while let Some(record) = record::decode(&self.path, VERSION, &mut rest)? {
            records.push(record);
        }
        self.end += (bytes.len() - rest.len()) as u64;
        Ok(records)
    }

    /// Writes after what has been read. [`Error::NotFound`] if the file has since been taken away.
    pub fn append(&mut self, record: &T) -> Result<()> {
        let bytes = record::encode(&self.path, VERSION, record)?;
        let file = private_file().create(self.end == 0).open(&self.path).at(&self.path)?;
        file.write_all_at(&bytes, self.end).at(&self.path)?;
        self.end += bytes.len() as u64;
        Ok(())
    }
}

pub fn private_file() -> OpenOptions {
    let mut options = File::options();
    options.read(true).write(true).mode(0o600);
    options
}

pub fn make_private_folder(path: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path).at(path)
}

/// Takes the lock that guards `folder` and `tree`, making the folder if need be.
pub fn lock(folder: &Path, tree: &Tree) -> Result<Journal> {
    let acquire = || Journal::acquire(&folder.join("journal"), tree);
    match acquire() {
        Err(Error::NotFound(_)) => make_private_folder(folder).and_then(|()| acquire()),
        journal => journal,
    }
}

pub fn remove_if_present(path: &Path) -> Result<()> {
    match fs::remove_file(path).at(path) {
        Err(Error::NotFound(_)) => Ok(()),
        outcome => outcome,
    }
}
