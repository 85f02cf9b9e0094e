//! The one description of file access that every tier enforces in its own way.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::wire::WirePath;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Access {
    Hide,
    Read,
    Write,
}

/// Access by absolute path, with no links on the way. The deepest rule above a path decides, and
/// a path under no rule is hidden.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Rules(BTreeMap<WirePath, Access>);

impl Rules {
    pub fn set(&mut self, path: impl Into<PathBuf>, access: Access) {
        self.0.insert(WirePath(path.into()), access);
    }

    /// Hides `path`, whatever was granted below it.
    pub fn hide(&mut self, path: &Path) {
        let below: Vec<_> = self.below(path).map(|(path, _)| path.to_owned()).collect();
        for path in below {
            self.0.remove(path.as_path());
        }
        self.set(path, Access::Hide);
    }

    /// The rule for exactly this path.
    pub fn get(&self, path: &Path) -> Option<Access> {
        self.0.get(path).copied()
    }

    pub fn access(&self, path: &Path) -> Access {
        path.ancestors().find_map(|above| self.get(above)).unwrap_or(Access::Hide)
    }

    /// Every rule, each before those below it.
    pub fn iter(&self) -> impl Iterator<Item = (&Path, Access)> {
        self.0.iter().map(|(path, access)| (&**path, *access))
    }

    /// The rules strictly below `folder`.
    pub fn below<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = (&'a Path, Access)> {
        self.0
            .range::<Path, _>((Bound::Excluded(folder), Bound::Unbounded))
            .map(|(path, access)| (&**path, *access))
            .take_while(move |(path, _)| path.starts_with(folder))
    }

    /// The writable folders that must not be renamed, because a restricted path would move with
    /// them and be unrestricted for the next command.
    pub fn pinned(&self) -> BTreeSet<&Path> {
        self.iter()
            .filter(|(_, access)| *access != Access::Write)
            .flat_map(|(path, _)| path.ancestors().skip(1).take_while(|up| self.get(up).is_none()))
            .filter(|folder| self.access(folder) == Access::Write)
            .collect()
    }

    /// These rules with `newer` laid over them.
    pub fn with(&self, newer: &Self) -> Self {
        let mut merged = self.clone();
        merged.0.extend(newer.0.clone());
        merged
    }
}
