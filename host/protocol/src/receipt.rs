//! How a run ended, and what the host itself saw.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Check, Role, Usage};

const PATHS_NAMED: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    Completed,
    Failed,
    Stalled,
    Blocked,
    NeedsUser,
    StepLimit,
    BudgetLimited,
    UsageLimited,
    Cancelled,
}

/// How much a completed run proved.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// A check of the user's passes, or a planned one went from failing to passing.
    Verified,
    /// The Supervisor approved on less than that.
    Reviewed,
    /// Only the model's word.
    Unchecked,
}

impl fmt::Display for RunStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Receipt {
    pub files: Vec<ChangedFile>,
    /// The paths among `files` that undo cannot take back.
    #[serde(default)]
    pub not_covered: Vec<String>,
    pub checks: Vec<CheckRecord>,
    pub usage: BTreeMap<Role, Usage>,
    pub steps: u32,
    pub duration_ms: u64,
}

impl Receipt {
    /// The first of [`Self::not_covered`], on one line.
    pub fn not_covered_in_short(&self) -> Option<String> {
        let (named, rest) = self.not_covered.split_at(self.not_covered.len().min(PATHS_NAMED));
        let more = if rest.is_empty() { String::new() } else { format!(", +{}", rest.len()) };
        (!named.is_empty()).then(|| named.join(", ").replace('\n', "\\n") + &more)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ChangedFile {
    pub path: String,
    pub change: ChangeKind,
}

/// How one file differs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Patch {
    #[serde(flatten)]
    pub file: ChangedFile,
    /// Unified, with git's headers. `None` for a secret file, or one that tools may not read.
    pub diff: Option<String>,
    /// Lines of the whole diff, however much of it was kept.
    pub added: usize,
    pub removed: usize,
    /// Lines cut from the end of `diff`, for their size.
    pub omitted: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Added,
    Modified,
    Deleted,
}

impl fmt::Display for ChangeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CheckRecord {
    #[serde(flatten)]
    pub check: Check,
    /// Before the work began.
    pub before: Option<CheckStatus>,
    /// On the files as they are now; `None` when it has not run on them.
    pub after: Option<CheckStatus>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckStatus {
    Passed,
    Failed,
    /// The permission gate did not let it run.
    Refused,
}

impl CheckStatus {
    /// One side of a [`CheckRecord`], in words.
    pub fn word(status: Option<Self>) -> String {
        status.map_or("not run".to_owned(), |status| status.to_string())
    }
}

impl fmt::Display for CheckStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
