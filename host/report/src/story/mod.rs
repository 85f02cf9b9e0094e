//! A session's events, gathered into runs, stages and steps. Every report starts from this.

mod gather;
mod summary;

use std::collections::{BTreeMap, HashMap};

use deepreef_protocol::{
    AgentId, Approval, CheckStatus, Effect, Mode, Patch, Role, RunFinished, ToolErrorKind,
};

pub use summary::*;

use crate::bill::Bill;

#[derive(Default)]
pub struct Story {
    pub runs: Vec<Run>,
}

#[derive(Default)]
pub struct Run {
    pub number: u32,
    /// It is no run, but what the user did between two: shell lines and compactions.
    pub is_aside: bool,
    pub time: Span,
    /// `None` if the line was damaged.
    pub start: Option<Start>,
    /// `None` if the process was killed, or is still at work.
    pub finished: Option<RunFinished>,
    pub patches: Vec<Patch>,
    /// The earlier run whose task this one goes on with.
    pub continues: Option<u32>,
    pub steps: Vec<Step>,
    pub checks: Vec<CheckResult>,
    pub deeds: Vec<Deed>,
    pub stages: Vec<Stage>,
    /// Each agent's last entry in `steps`.
    latest: HashMap<AgentId, usize>,
    /// Of requests that have not ended yet.
    retries: HashMap<AgentId, u64>,
    approvals: HashMap<u64, Approval>,
}

/// In milliseconds since the epoch.
#[derive(Clone, Copy, Default)]
pub struct Span {
    pub began: i64,
    pub ended: i64,
}

impl Span {
    fn until(ended: i64, millis: u64) -> Self {
        Self { began: ended.saturating_sub_unsigned(millis), ended }
    }

    /// Nothing, if the clock was set back meanwhile.
    pub fn millis(self) -> u64 {
        self.ended.saturating_sub(self.began).try_into().unwrap_or_default()
    }
}

pub struct Start {
    /// A fork's inherited runs name the original.
    pub session: String,
    pub mode: Mode,
    pub prompt: Option<String>,
    pub models: BTreeMap<Role, String>,
}

/// One request to a model, and the calls that it made.
pub struct Step {
    pub agent: AgentId,
    /// A request for a summary shares it with the step that needed the summary.
    pub number: u32,
    pub model: String,
    pub time: Span,
    pub bill: Bill,
    pub retries: u64,
    /// Why there was no reply.
    pub failure: Option<String>,
    pub text: String,
    pub calls: Vec<Call>,
}

#[derive(Default)]
pub struct Call {
    id: String,
    pub tool: String,
    pub gist: String,
    /// `None` while it has no result.
    pub time: Option<Span>,
    pub error: Option<ToolErrorKind>,
    pub command_failed: bool,
    ran_command: bool,
    /// Of a command or a failure. What was merely read stays out of a report.
    pub output: String,
}

pub struct CheckResult {
    pub command: String,
    pub is_baseline: bool,
    pub status: CheckStatus,
    pub output: String,
    pub time: Span,
}

/// An effect, and what it was for.
pub struct Deed {
    pub cause: String,
    pub effect: Effect,
}

/// A phase of the workflow. Without a Supervisor, a run has just one.
pub struct Stage {
    pub activity: &'static str,
    pub round: Option<u32>,
    pub time: Span,
    pub entries: Vec<Entry>,
}

pub enum Entry {
    /// Its place in the run's list.
    Step(usize),
    Check(usize),
    Note(Note),
}

/// The label of what was added to a request, by the user or as the terms of the work.
pub const TOLD: &str = "told";

pub struct Note {
    pub time: i64,
    pub label: &'static str,
    pub text: String,
}
