//! What the agent needs of whatever keeps track of its changes, in any mode.

use std::path::{Path, PathBuf};

use deepreef_protocol::{ChangeKind, ChangedFile};
use deepreef_tree::{Content, Transaction, unified_diff};
use serde::{Deserialize, Serialize};

use crate::edits::Author;
use crate::{Notice, Result};

/// One piece of work. It can take several runs, each of which is undone by itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    pub session: String,
    /// Tells it from the session's other tasks.
    pub number: u32,
    /// Names it in previews.
    pub label: String,
}

pub type IsRunning = Box<dyn Fn() -> bool + Send>;

/// The background jobs that were running at the last look, or have started since.
#[derive(Default)]
pub(crate) struct Jobs(Vec<IsRunning>);

impl Jobs {
    pub fn add(&mut self, job: IsRunning) {
        self.0.push(job);
    }

    pub fn any(&self) -> bool {
        !self.0.is_empty()
    }

    /// Call it just before a look: whose doing it will find, if the agent's.
    pub fn author(&mut self, is_command_going: bool) -> Option<Author> {
        let job = self.any().then_some(Author::Job);
        self.0.retain(|is_running| is_running());
        if is_command_going { Some(Author::Command) } else { job }
    }
}

pub trait Recorder: Send + Sync {
    /// Ends the run before it. Call it before a run reads any file: it also takes back a
    /// transaction that a killed process left half done.
    fn begin_run(&self, task: &Task) -> Result<()>;

    /// Brings a copy up to date with what the user has made of the files that were applied. The
    /// real folder needs nothing.
    fn follow_user(&self, _may_read: &dyn Fn(&Path, &Content) -> bool) -> Result<()> {
        Ok(())
    }

    /// Counts what the task changed in earlier runs among its changes. It follows `begin_run`.
    fn recall_earlier_runs(&self) -> Result<()>;

    /// Fails if one of the run's changes could not be recorded. Gives the changed files that are
    /// ignored and so will never reach the real folder.
    fn end_run(&self) -> Result<Vec<PathBuf>>;

    /// Takes back what the task has done, in this run and earlier ones. What may as well be the
    /// user's work is left, and still counts among the task's changes.
    fn start_over(&self) -> Result<()>;

    /// What was undone or redone of a session's runs since this was last asked, oldest first.
    fn take_notices(&self, session: &str) -> Result<Vec<Notice>>;

    /// True once in a run, when it has turned out that another agent is changing the same files.
    /// It never waits.
    fn has_just_met_another(&self) -> bool;

    /// Commits a tool's transaction as part of the run.
    fn write(&self, transaction: &Transaction) -> Result<()>;

    /// Whatever has changed until now is not the run's doing. After `Ok`, call
    /// [`Self::after_command`] however the command ends. Commands may overlap.
    fn before_command(&self) -> Result<()>;

    /// The files and links, not ignored, that changed while the command ran, in path order.
    fn after_command(&self) -> Result<Vec<PathBuf>>;

    /// As [`Self::before_command`], for a background job. [`Self::follow_job`] comes next.
    fn before_job(&self) -> Result<()>;

    /// What changes while the job runs counts among the task's changes, but undo leaves it.
    fn follow_job(&self, is_running: IsRunning);

    /// Equal for equal files, within one process.
    fn state(&self) -> Result<u64>;

    /// The files and links that the task has left different, in path order.
    fn changed_files(&self) -> Vec<ChangedFile>;

    /// Those of them that undo cannot take back.
    fn not_covered(&self) -> Vec<PathBuf>;

    /// The changed files with their contents, without the ignored ones that only commands changed.
    fn changes(&self) -> Vec<FileChange>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    pub path: PathBuf,
    pub before: Side,
    pub after: Side,
    /// It changed while a command ran, which is all that says the command changed it.
    pub is_inferred: bool,
    /// Equal for equal contents.
    pub mark_before: u64,
    pub mark_after: u64,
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

pub(crate) fn changed_file(path: &Path, existed: bool, exists: bool) -> ChangedFile {
    let change = match (existed, exists) {
        (false, _) => ChangeKind::Added,
        (true, true) => ChangeKind::Modified,
        (true, false) => ChangeKind::Deleted,
    };
    ChangedFile { path: path.to_string_lossy().into_owned(), change }
}

impl FileChange {
    pub fn file(&self) -> ChangedFile {
        changed_file(&self.path, self.before != Side::Absent, self.after != Side::Absent)
    }

    pub fn diff(&self) -> String {
        if self.before == Side::NotKept || self.after == Side::NotKept {
            return format!("File {:?} changed, and no copy was kept to compare\n", self.path);
        }
        unified_diff(&self.path, self.before.content(), self.after.content())
    }
}
