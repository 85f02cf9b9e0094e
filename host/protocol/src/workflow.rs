//! What the Supervisor says, and where the work stands.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How the roles share the work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Way {
    /// One model does everything.
    Alone,
    /// The Supervisor talks with the user and hands tasks to Workers.
    Subagent,
    /// The Supervisor plans and judges, and the Worker works.
    Loop,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Idle,
    SupervisorAnalyse,
    WorkerDo,
    WorkerReport,
    SupervisorCheck,
    SupervisorIntervene,
    WaitingUser,
    Completed,
    Blocked,
    Failed,
}

impl Phase {
    /// What is being done in it, unless it is a rest or an ending.
    pub fn activity(self) -> Option<&'static str> {
        match self {
            Self::SupervisorAnalyse => Some("planning"),
            Self::WorkerDo => Some("working"),
            Self::WorkerReport => Some("checking"),
            Self::SupervisorCheck => Some("reviewing"),
            Self::SupervisorIntervene => Some("advising"),
            Self::Idle | Self::WaitingUser | Self::Completed | Self::Blocked | Self::Failed => None,
        }
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Plan {
    pub summary: String,
    pub steps: Vec<String>,
    /// Commands that pass once the work is done.
    #[serde(default)]
    pub checks: Vec<String>,
    /// Globs of files that the Worker may not change.
    #[serde(default)]
    pub protect: Vec<String>,
    /// The request is a question, so the Worker's report is the work.
    #[serde(default)]
    pub answer_only: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Decision {
    pub decision: Verdict,
    pub reason: String,
    #[serde(default)]
    pub audit: Vec<AuditItem>,
    pub guidance: Option<String>,
    pub question: Option<String>,
    /// Replaces the plan's checks, when one of them was at fault.
    #[serde(default)]
    pub checks: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Continue,
    Revise,
    Approve,
    Blocked,
    AskUser,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AuditItem {
    pub requirement: String,
    /// Each a check's command or a changed file's path.
    pub evidence: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Check {
    pub command: String,
    pub source: CheckSource,
}

impl Check {
    /// Whether a shell would run nothing for it, and succeed.
    pub fn is_blank(command: &str) -> bool {
        command.lines().map(str::trim).all(|line| line.is_empty() || line.starts_with('#'))
    }
}

// The one that binds most comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckSource {
    /// `--check` or the user's own config: it needs no approval.
    User,
    /// A trusted project's config, which may name a check but not grant it.
    Project,
    Plan,
    /// The project's own tests, which the host uses when there is no other check.
    Found,
}
