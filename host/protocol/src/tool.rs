//! The port through which the engine calls tools.

use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Answer, Approval, BoxFuture, CancellationToken, Catalog, CommandReply, Effect, Hooked, Moment,
    SessionAccess,
};

pub trait Toolbox: Send + Sync {
    /// Every installed tool that the user's rules leave usable, in a stable order.
    fn tools(&self) -> &[ToolSpec];

    /// Runs one call. It never fails: whatever goes wrong is a result for the model to read.
    /// After cancellation it returns promptly, but not in the middle of a write.
    fn call(&self, invocation: Invocation) -> BoxFuture<'_, ToolOutcome>;

    fn catalog(&self) -> &Catalog;

    /// Tells the hooks of a moment.
    fn announce(
        &self,
        moment: Moment,
        caller: Arc<dyn Caller>,
        cancel: CancellationToken,
    ) -> BoxFuture<'_, Hooked>;

    fn run_command<'a>(
        &'a self,
        name: &'a str,
        arguments: &'a str,
        caller: Arc<dyn Caller>,
        cancel: CancellationToken,
    ) -> BoxFuture<'a, Result<CommandReply, ToolError>>;
}

/// Between a family's name and a member's, as in `docs__search`.
pub const FAMILY_SEPARATOR: &str = "__";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// The JSON Schema of the arguments, an object.
    pub parameters: serde_json::Value,
    /// The host refuses such a tool every write, which is what lets it run beside others.
    pub read_only: bool,
    /// It stands for a server's tools, and calling it lists them.
    #[serde(default)]
    pub is_family: bool,
}

pub struct Invocation {
    pub tool: String,
    /// A JSON object.
    pub arguments: String,
    /// Refuse to change a file that the model has not read.
    pub read_before_edit: bool,
    pub cancel: CancellationToken,
    pub caller: Arc<dyn Caller>,
    /// `None` when no agent is calling.
    pub session: Option<Arc<dyn SessionAccess>>,
}

/// Whoever a tool call or a check is running for.
pub trait Caller: Send + Sync {
    /// Puts a question to the user. With nobody to ask, the answer is [`Answer::Nobody`].
    fn ask(&self, approval: Approval) -> BoxFuture<'_, Answer>;

    /// Records something that the host did on the call's behalf.
    fn record(&self, effect: Effect);

    /// Shows the last lines that a running command has printed.
    fn show_output(&self, tail: String);

    /// Tells the user something that the model need not read.
    fn warn(&self, text: String);
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ToolOutcome {
    pub text: String,
    pub error: Option<ToolErrorKind>,
    /// Identifies the contents of the workspace after a call that changed them.
    pub files_state: Option<u64>,
    /// The call waited on a background job that is still alive.
    pub waited: bool,
    /// A command that the call ran ended in failure.
    pub command_failed: bool,
}

impl From<Result<String, ToolError>> for ToolOutcome {
    fn from(result: Result<String, ToolError>) -> Self {
        match result {
            Ok(text) => Self { text, ..Self::default() },
            Err(error) => Self { text: error.message, error: Some(error.kind), ..Self::default() },
        }
    }
}

/// A failure for the model to read. It never ends a run by itself.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct ToolError {
    pub kind: ToolErrorKind,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ToolErrorKind {
    InvalidArguments,
    UnknownTool,
    Denied,
    TimedOut,
    NotFound,
    /// The file is not what the caller expected it to be.
    Conflict,
    TooLarge,
    /// The plugin trapped or could not be loaded.
    Crashed,
    Cancelled,
    /// The step had more calls than may run.
    Skipped,
    Failed,
}

impl fmt::Display for ToolErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl ToolErrorKind {
    pub fn because(self, message: impl Into<String>) -> ToolError {
        ToolError { kind: self, message: message.into() }
    }

    /// Whether the call told the model nothing about the task, only about its own handling of tools.
    pub fn is_control_failure(self) -> bool {
        matches!(self, Self::InvalidArguments | Self::UnknownTool | Self::Denied | Self::TimedOut)
    }
}
