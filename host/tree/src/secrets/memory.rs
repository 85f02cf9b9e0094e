//! Carries the paths of secret files from one process of a session to the next.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use crate::{At, Error, Result, record};

const VERSION: u32 = 1;

pub(super) struct Memory {
    file: PathBuf,
    /// Paths are only ever added, so their number tells whether there are new ones.
    saved: usize,
}

impl Memory {
    pub fn open(file: &Path) -> Result<(Self, BTreeSet<PathBuf>)> {
        let bytes = match fs::read(file).at(file) {
            Err(Error::NotFound(_)) => Vec::new(),
            bytes => bytes?,
        };
        let paths: Option<Vec<OsString>> = record::decode(file, VERSION, &mut bytes.as_slice())?;
        let paths: BTreeSet<_> = paths.into_iter().flatten().map(PathBuf::from).collect();
        Ok((Self { file: file.into(), saved: paths.len() }, paths))
    }

    pub fn save(&mut self, paths: &BTreeSet<PathBuf>) -> Result<()> {
        if paths.len() > self.saved {
            let paths: Vec<_> = paths.iter().map(|path| path.as_os_str()).collect();
            let new = self.file.with_added_extension("new");
            fs::write(&new, record::encode(&new, VERSION, &paths)?).at(&new)?;
            fs::rename(&new, &self.file).at(&self.file)?;
            self.saved = paths.len();
        }
        Ok(())
    }
}
