//! What each real file was when the copy parted from it, which is what a patch may replace.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use deepreef_tree::{Stat, record};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::log::Log;
use crate::snapshot::Snapshot;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Base {
    #[serde(with = "record::path")]
    pub path: PathBuf,
    pub real: Snapshot,
    /// In a plain copy, the stat of the file as it was copied.
    pub copied: Option<Stat>,
    /// The user's edit of an applied file. Going back from it undoes no apply, so earlier bases lapse.
    pub is_users: bool,
}

impl Base {
    pub fn new(path: &Path, real: Snapshot) -> Self {
        Self { path: path.into(), real, copied: None, is_users: false }
    }
}

pub struct Bases {
    log: Log<Vec<Base>>,
    /// For each path, its first base and then one for each apply.
    pub paths: BTreeMap<PathBuf, Vec<Base>>,
}

impl Bases {
    pub fn new(folder: &Path) -> Self {
        Self { log: Log::new(folder.join("bases")), paths: BTreeMap::new() }
    }

    /// Reads what is on disk and not yet here.
    pub fn catch_up(&mut self) -> Result<()> {
        self.log.read()?.into_iter().for_each(|bases| self.insert(bases));
        Ok(())
    }

    pub fn last(&self, path: &Path) -> Option<&Base> {
        self.paths.get(path)?.last()
    }

    pub fn add(&mut self, bases: Vec<Base>) -> Result<()> {
        if !bases.is_empty() {
            self.log.append(&bases)?;
            self.insert(bases);
        }
        Ok(())
    }

    fn insert(&mut self, bases: Vec<Base>) {
        for base in bases {
            let earlier = self.paths.entry(base.path.clone()).or_default();
            if base.is_users {
                earlier.clear();
            }
            earlier.push(base);
        }
    }
}
