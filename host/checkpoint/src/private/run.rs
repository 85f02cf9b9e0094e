//! What the current task has changed in the copy, logged so that a later run can go on with it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::Result;
use crate::edits::{Author, Edit, Nets};
use crate::log::Log;
use crate::snapshot::Snapshot;

/// It names its task.
type Entry = (u32, Author, Vec<Edit>);

pub struct Run {
    log: Log<Entry>,
    task: u32,
    pub nets: Nets,
    pub commands: usize,
    /// Why a change went unrecorded, if one did.
    pub failure: Option<String>,
}

impl Run {
    pub fn new(folder: &Path, task: u32) -> Self {
        Self {
            log: Log::new(folder.join("edits")),
            task,
            nets: Nets::default(),
            commands: 0,
            failure: None,
        }
    }

    /// Takes in the log's entries for this task.
    pub fn catch_up(&mut self) -> Result<()> {
        for (_, author, edits) in self.log.read()?.iter().filter(|entry| entry.0 == self.task) {
            self.nets.add(edits, *author);
        }
        Ok(())
    }

    /// What each path was last logged to hold, by whichever task.
    pub fn last_states(&self) -> Result<HashMap<PathBuf, Snapshot>> {
        let entries = Log::<Entry>::new(self.log.path().into()).read()?;
        Ok(entries
            .into_iter()
            .flat_map(|entry| entry.2)
            .map(|edit| (edit.path, edit.after))
            .collect())
    }

    pub fn add(&mut self, edits: &[Edit], author: Author) -> Result<()> {
        if !edits.is_empty() {
            self.catch_up()?;
            self.nets.add(edits, author);
            self.log.append(&(self.task, author, edits.to_vec()))?;
        }
        Ok(())
    }
}
