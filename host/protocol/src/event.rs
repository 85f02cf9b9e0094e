//! Facts about a session, in order. Clients show them; the session log is those that last.

use std::collections::BTreeMap;
use std::ops::Not;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};

use crate::{
    AgentId, Answer, Approval, AssistantMessage, Candidate, CheckStatus, Decision, Effect, Focus,
    Goal, Message, Mode, Outcome, Patch, Phase, Plan, Receipt, Remark, Role, RunStatus, TodoItem,
    ToolErrorKind, Usage, UserMessage,
};

/// One line of `deepreef run --json`, or of a session's log.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Event {
    #[serde(flatten)]
    pub kind: EventKind,
    /// Rises by one with each event.
    pub seq: u64,
    /// The run that it belongs to, from 1.
    pub run: u32,
    /// Milliseconds since the Unix epoch.
    pub time: i64,
}

impl Event {
    /// The JSON Schema of events as they are written.
    pub fn schema() -> Schema {
        let settings = SchemaSettings::draft2020_12().for_serialize();
        settings.into_generator().into_root_schema_for::<Self>()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum EventKind {
    /// `format` is the version of the events that follow.
    RunStarted {
        format: u32,
        session: String,
        mode: Mode,
        prompt: Option<String>,
        models: BTreeMap<Role, String>,
    },
    MessageAdded(MessageAdded),
    StepStarted {
        agent: AgentId,
        step: u32,
    },
    TextDelta {
        agent: AgentId,
        text: String,
    },
    ReasoningDelta {
        agent: AgentId,
        text: String,
    },
    Waiting {
        agent: AgentId,
        seconds: u64,
    },
    Retrying {
        agent: AgentId,
        attempt: u32,
        delay_ms: u64,
        cause: String,
    },
    ModelReplied(ModelReplied),
    /// What one request cost, be it for a step or for a summary.
    UsageRecorded {
        agent: AgentId,
        step: u32,
        model: String,
        usage: Usage,
        /// The server reported no usage, so the tokens are a guess and cache hits are unknown.
        #[serde(default, skip_serializing_if = "Not::not")]
        estimated: bool,
        duration_ms: u64,
    },
    /// A request gave no reply, after any retries. The run may still go on.
    RequestFailed {
        agent: AgentId,
        step: u32,
        model: String,
        cause: String,
        duration_ms: u64,
    },
    ToolStarted(ToolStarted),
    ApprovalRequested {
        id: u64,
        call_id: String,
        approval: Approval,
    },
    ApprovalAnswered {
        id: u64,
        answer: Answer,
    },
    Effect {
        call_id: String,
        effect: Effect,
    },
    /// The last lines that a running command has printed. Each replaces the one before.
    ToolOutput {
        call_id: String,
        tail: String,
    },
    ToolFinished(ToolFinished),
    Compacted(Compacted),
    TodoUpdated(TodoUpdated),
    SubagentStarted {
        agent: AgentId,
        parent: AgentId,
    },
    QuestionAsked {
        id: u64,
        agent: AgentId,
        question: String,
    },
    PhaseChanged {
        phase: Phase,
        round: u32,
    },
    Planned {
        plan: Plan,
    },
    Decided {
        decision: Decision,
    },
    CheckStarted {
        command: String,
    },
    CheckFinished {
        command: String,
        /// It ran before the work, to show what the work changes.
        #[serde(default, skip_serializing_if = "Not::not")]
        baseline: bool,
        status: CheckStatus,
        output: String,
        files_state: String,
    },
    /// Guided work has turned to other code.
    FocusChanged {
        focus: Focus,
    },
    CandidateChecked {
        candidate: Candidate,
    },
    /// How the run leaves the files, whether tools or commands changed them. Absent if none differs.
    FilesChanged {
        /// The run at whose start the files are compared: an earlier one, if this goes on with its task.
        since_run: u32,
        patches: Vec<Patch>,
    },
    /// The user's own shell line has ended. While it runs, its `call_id` is `shell`, and a check's is `check`.
    ShellFinished {
        command: String,
        succeeded: bool,
        output: String,
    },
    GoalUpdated {
        goal: Goal,
    },
    Notice {
        #[schemars(with = "String")]
        text: Remark,
    },
    RunFinished(RunFinished),
}

impl EventKind {
    /// Whether it only shows progress, and a later event says all that it did. These are not logged.
    pub fn is_passing(&self) -> bool {
        matches!(
            self,
            Self::StepStarted { .. }
                | Self::TextDelta { .. }
                | Self::ReasoningDelta { .. }
                | Self::Waiting { .. }
                | Self::ToolOutput { .. }
                | Self::CheckStarted { .. }
        )
    }
}

// In the events that make up a context `agent` comes first, so that resuming can pick out one
// agent's lines without parsing the rest.

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MessageAdded {
    pub agent: AgentId,
    pub origin: Origin,
    pub message: UserMessage,
}

/// What a message is to its reader, which decides whether it outlives a compaction.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// A new request. Kept word for word.
    Request,
    /// Adds to the current request. Kept with it.
    Constraint,
    /// The latest advice or brief. Kept until the next.
    Guidance,
    Note,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ModelReplied {
    pub agent: AgentId,
    pub step: u32,
    pub message: AssistantMessage,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolStarted {
    pub agent: AgentId,
    pub call_id: String,
    pub tool: String,
    /// After any repair.
    pub arguments: serde_json::Value,
}

impl ToolStarted {
    /// The argument that says most about the call.
    pub fn gist(&self) -> String {
        let keys = [
            "command", "pattern", "glob", "path", "task", "question", "url", "query", "id", "name",
        ];
        let text = |value: &serde_json::Value| {
            value.as_str().map_or_else(|| value.to_string(), str::to_owned)
        };
        let given =
            keys.iter().filter_map(|key| self.arguments.get(key)).filter(|it| !it.is_null());
        let mut texts = given.map(|value| match value.as_array() {
            Some(argv) => argv.iter().map(text).collect::<Vec<_>>().join(" "),
            None => text(value),
        });
        texts.find(|text| !text.trim().is_empty()).unwrap_or_default()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolFinished {
    pub agent: AgentId,
    pub call_id: String,
    pub tool: String,
    /// As the model reads it.
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<ToolErrorKind>,
    /// A command that the call ran ended in failure, which is no error of the call's.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub command_failed: bool,
    /// Identifies the workspace's contents, after a call that may have changed them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub files_state: Option<String>,
    /// Without the time that the user took to approve it.
    pub duration_ms: u64,
}

/// Replaces an agent's whole context, so nothing before it is needed to resume.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Compacted {
    pub agent: AgentId,
    pub method: Compaction,
    pub messages: Vec<Message>,
    pub pins: Pins,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Compaction {
    DroppedOutput,
    Summarised,
    /// For a fresh attempt.
    Cleared,
}

/// What a summary may not reword.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Pins {
    /// The last is the current one.
    pub requests: Vec<PinnedRequest>,
    pub guidance: Option<String>,
    pub todo: Vec<TodoItem>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PinnedRequest {
    pub text: String,
    pub done: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TodoUpdated {
    pub agent: AgentId,
    pub items: Vec<TodoItem>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunFinished {
    pub status: RunStatus,
    #[schemars(with = "String")]
    pub reason: Remark,
    /// Present when completed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    /// The last word of whoever did the work: its answer, or its account of why it stopped.
    pub answer: String,
    pub receipt: Receipt,
}

impl RunFinished {
    /// The outcome or else the status, behind its mark.
    pub fn headline(&self) -> String {
        match self.outcome {
            Some(Outcome::Verified) if self.passed_before_too() => {
                "✓ verified (passed before too)".to_owned()
            }
            Some(Outcome::Verified) => "✓ verified".to_owned(),
            Some(Outcome::Reviewed) => "~ reviewed".to_owned(),
            Some(Outcome::Unchecked) => "? unchecked".to_owned(),
            None => format!("✗ {}", self.status.to_string().replace('_', " ")),
        }
    }

    /// It is verified by checks that say only that the work broke nothing.
    pub fn passed_before_too(&self) -> bool {
        let any_began = |status| self.receipt.checks.iter().any(|it| it.before == Some(status));
        self.outcome == Some(Outcome::Verified)
            && any_began(CheckStatus::Passed)
            && !any_began(CheckStatus::Failed)
    }
}
