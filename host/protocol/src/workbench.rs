//! The port through which the engine learns, first hand, what happened to the files.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use crate::{
    BoxFuture, Caller, CancellationToken, ChangedFile, Check, CheckStatus, FolderTests, Remark,
};

/// All but [`Workbench::check`] may block on the disk.
pub trait Workbench: Send + Sync {
    /// Opens a checkpoint for a task, which is known by the run that it began in. A `resumed` one
    /// keeps its first.
    fn begin_run(&self, task: u32, label: &str, resumed: bool) -> Result<(), WorkbenchError>;

    /// Fails if the workspace is no longer there, or one of its ignore files could not be read.
    /// Gives a warning for the user, each once.
    fn inspect(&self) -> Result<Option<String>, WorkbenchError>;

    /// What the model should know of changes behind its back, such as an undo. Each is given once.
    fn take_news(&self) -> Result<Option<String>, WorkbenchError>;

    /// Closes the checkpoint. Returns what the user should know about where the changes are.
    fn end_run(&self) -> Result<Option<Remark>, WorkbenchError>;

    /// Undoes everything since the checkpoint, recoverably, and opens a new one.
    fn start_over(&self) -> Result<(), WorkbenchError>;

    /// Identifies the contents of the workspace right now, whoever changed them.
    fn files_state(&self) -> Result<u64, WorkbenchError>;

    /// The files that differ from the checkpoint.
    fn changed_files(&self) -> Vec<ChangedFile>;

    /// Those of them that undo cannot take back.
    fn not_covered(&self) -> Vec<String>;

    /// How each differs, apart from the ignored files that only commands changed.
    fn diffs(&self) -> Vec<FileDiff>;

    /// Refuses tools the files that match `globs` for the rest of the run, and gives their digests.
    fn protect(&self, globs: &[String]) -> Result<BTreeMap<String, String>, WorkbenchError>;

    /// The files that are not ignored and that tools may read, in path order.
    fn list_files(&self) -> Vec<ListedFile>;

    /// A file's text with `\n` line endings. `None` if it is large, is not text, or may not be read unasked.
    fn read_text(&self, path: &str) -> Option<String>;

    fn folder_tests(&self) -> Result<FolderTests, WorkbenchError>;

    /// Keeps the test command that works in this folder, and whether it is slow.
    fn remember_tests(&self, command: &str, is_slow: bool) -> Result<(), WorkbenchError>;

    /// Deletes the scratch copy that checks have run on, so that the next starts from the workspace.
    fn discard_scratch(&self);

    /// Ends the background jobs, and says whether there were any.
    fn end_jobs(&self) -> BoxFuture<'_, bool>;

    /// Runs a line that the user typed: outside the jail where the mode allows, and not to be undone.
    fn shell(
        &self,
        line: &str,
        caller: Arc<dyn Caller>,
        cancel: CancellationToken,
    ) -> BoxFuture<'static, CheckRun>;

    /// Runs a check in the jail. A failure anywhere in a pipeline fails it.
    fn check(
        &self,
        check: &Check,
        options: CheckOptions,
        caller: Arc<dyn Caller>,
        cancel: CancellationToken,
    ) -> BoxFuture<'static, CheckRun>;
}

#[derive(Debug, Clone, PartialEq)]
pub struct FileDiff {
    pub file: ChangedFile,
    /// Unified. Empty for a file that tools may not read.
    pub diff: String,
    /// The text that it held, if it has a diff and was small.
    pub before: String,
    /// Of its contents on either side: equal for equal ones, in any process.
    pub mark_before: u64,
    pub mark_after: u64,
    /// A rule may let a model read it, but the diff is still kept out of the log.
    pub is_secret: bool,
}

/// A file of the workspace.
#[derive(Debug, Clone, PartialEq)]
pub struct ListedFile {
    pub path: String,
    /// The task protects it, or a rule denies writing it.
    pub is_read_only: bool,
}

/// How one run of a check goes.
#[derive(Debug, Clone, PartialEq)]
pub struct CheckOptions {
    /// Runs in the check's place, as a narrowed form of it does.
    pub variant: Option<String>,
    pub files: CheckedFiles,
    pub time_limit: Duration,
    /// It is stopped once it has printed nothing for this long.
    pub silence_limit: Option<Duration>,
}

impl Default for CheckOptions {
    fn default() -> Self {
        Self {
            variant: None,
            files: CheckedFiles::Workspace,
            time_limit: Duration::from_secs(30 * 60),
            silence_limit: None,
        }
    }
}

/// What a check runs on. All but the workspace is a scratch copy, whose changes reach nobody.
#[derive(Debug, Clone, PartialEq)]
pub enum CheckedFiles {
    Workspace,
    /// The workspace without the task's changes.
    BeforeWork,
    /// The workspace with these texts, by path.
    With(BTreeMap<String, String>),
}

/// How a check or a shell line ended.
#[derive(Debug, Clone, PartialEq)]
pub struct CheckRun {
    pub status: CheckStatus,
    /// Its head and tail, and a last line that says how it ended.
    pub output: String,
    /// What it printed, for a test runner's plugin to read.
    pub full_output: String,
    /// It was stopped at one of its limits.
    pub timed_out: bool,
    /// Without any wait for approval.
    pub duration: Duration,
}

impl CheckRun {
    /// For one that did not run.
    pub fn without_running(status: CheckStatus, why: String) -> Self {
        let (full_output, duration) = (String::new(), Duration::ZERO);
        Self { status, output: why, full_output, timed_out: false, duration }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct WorkbenchError(pub String);
