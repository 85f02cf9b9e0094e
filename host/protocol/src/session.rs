//! What a plugin can ask of the session that called it. The engine answers by the caller's role.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{AgentId, AuditItem, BoxFuture, Goal, Profile, ToolError, ToolOutcome};

pub trait SessionAccess: Send + Sync {
    fn goal(&self) -> Option<Goal>;

    /// Notes a claim about the goal, which the host audits when the caller's turn ends.
    fn claim(&self, claim: Claim) -> Result<(), ToolError>;

    fn set_todo(&self, items: Vec<TodoItem>) -> Result<(), ToolError>;

    fn send(&self, to: &str, text: String) -> Result<(), ToolError>;

    /// The latest mail sent to the caller, oldest first.
    fn mail(&self) -> Vec<Mail>;

    /// Waits for the user's answer. With nobody there it is `None`, and the run ends after this step.
    fn ask_user(&self, question: String) -> BoxFuture<'_, Result<Option<String>, ToolError>>;

    /// Runs a subagent on a task until it reports.
    fn delegate(&self, to: Delegate, task: String) -> BoxFuture<'_, Result<Report, ToolError>>;

    /// Calls another tool as the model would, with no more rights than the calling tool.
    fn call_tool(&self, name: String, arguments: String) -> BoxFuture<'_, ToolOutcome>;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Claim {
    Complete(Vec<AuditItem>),
    Blocked(String),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Delegate {
    New(Profile),
    /// With a profile from the catalog.
    Named(String),
    /// One that has reported before, by name. It keeps its context.
    Existing(String),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Report {
    pub agent: AgentId,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TodoItem {
    pub text: String,
    pub done: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Mail {
    /// `None` is the host.
    pub from: Option<AgentId>,
    pub to: AgentId,
    pub kind: MailKind,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MailKind {
    Plan,
    Task,
    Guidance,
    Report,
    Message,
}
