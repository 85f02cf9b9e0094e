//! What the agent needs of whatever keeps track of its changes, in any mode.

use std::path::PathBuf;

use deepreef_tree::{Content, Transaction, unified_diff};

use crate::Result;

pub trait Recorder: Send + Sync {
    /// Ends the run before it. `label` names the run in previews. Call it before a run reads any
    /// file: it also takes back a transaction that a killed process left half done.
    fn begin_run(&self, session: &str, label: &str) -> Result<()>;

    /// Commits a tool's transaction as part of the run.
    fn write(&self, transaction: &Transaction) -> Result<()>;

    /// Whatever has changed until now is not the run's doing. After `Ok`, call
    /// [`Self::after_command`] however the command ends. Commands may overlap.
    fn before_command(&self) -> Result<()>;

    /// The files and links that changed while the command ran, in path order.
    fn after_command(&self) -> Result<Vec<PathBuf>>;

    /// Equal for equal files, within one process.
    fn state(&self) -> Result<u64>;

    /// The files and links that the run has left different, in path order.
    fn changed_paths(&self) -> Vec<PathBuf>;

    /// The same, with their contents.
    fn changes(&self) -> Vec<FileChange>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    pub path: PathBuf,
    pub before: Side,
    pub after: Side,
    /// It changed while a command ran, which is all that says the command changed it.
    pub is_inferred: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Side {
    Absent,
    Kept(Content),
    /// Something was there, but there is no copy of it.
    NotKept,
}

impl Side {
    pub fn content(&self) -> Option<&Content> {
        if let Self::Kept(content) = self { Some(content) } else { None }
    }
}

impl FileChange {
    pub fn diff(&self) -> String {
        if self.before == Side::NotKept || self.after == Side::NotKept {
            return format!("File {:?} changed, and no copy was kept to compare\n", self.path);
        }
        unified_diff(&self.path, self.before.content(), self.after.content())
    }
}
