//! Facts about a session, in order. Clients show them; the session log is those that last.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    AgentId, Answer, Approval, AssistantMessage, CheckStatus, Decision, Effect, Goal, Message,
    Mode, Outcome, Phase, Plan, Receipt, Role, RunStatus, TodoItem, ToolErrorKind, Usage,
    UserMessage,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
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
        status: CheckStatus,
        output: String,
        files_state: String,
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
        text: String,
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MessageAdded {
    pub agent: AgentId,
    pub origin: Origin,
    pub message: UserMessage,
}

/// What a message is to its reader, which decides whether it outlives a compaction.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModelReplied {
    pub agent: AgentId,
    pub step: u32,
    pub message: AssistantMessage,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolStarted {
    pub agent: AgentId,
    pub call_id: String,
    pub tool: String,
    /// After any repair.
    pub arguments: serde_json::Value,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolFinished {
    pub agent: AgentId,
    pub call_id: String,
    pub tool: String,
    /// As the model reads it.
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<ToolErrorKind>,
    /// Identifies the workspace's contents, after a call that may have changed them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub files_state: Option<String>,
    pub duration_ms: u64,
}

/// Replaces an agent's whole context, so nothing before it is needed to resume.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Compacted {
    pub agent: AgentId,
    pub method: Compaction,
    pub messages: Vec<Message>,
    pub pins: Pins,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Compaction {
    DroppedOutput,
    Summarised,
    /// For a fresh attempt.
    Cleared,
}

/// What a summary may not reword.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Pins {
    /// The last is the current one.
    pub requests: Vec<PinnedRequest>,
    pub guidance: Option<String>,
    pub todo: Vec<TodoItem>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PinnedRequest {
    pub text: String,
    pub done: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TodoUpdated {
    pub agent: AgentId,
    pub items: Vec<TodoItem>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunFinished {
    pub status: RunStatus,
    pub reason: String,
    /// Present when completed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    /// The last word of whoever did the work: its answer, or its account of why it stopped.
    pub answer: String,
    pub receipt: Receipt,
}
