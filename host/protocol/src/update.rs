//! What a client receives: the session's events, and answers to its operations.

use serde::{Deserialize, Serialize};

use crate::{Event, Gap, Goal, Harness, Mode, Remark, Revision, Role, Thinking, Way};

#[derive(Debug, Clone, PartialEq)]
pub enum Update {
    Event(Event),
    /// The first update, and again after each operation that may have changed it.
    Status(Box<Status>),
    Notice(Remark),
    /// An operation was not carried out. A `Start` that is refused has no events.
    Refused(Refusal),
    /// The logged events of the session that was opened.
    History(Vec<Event>),
    /// A unified diff and a summary. It is refused instead if it conflicts or there is nothing to do.
    Preview {
        revision: Revision,
        text: String,
        /// The same in parts, for a client with words of its own.
        diff: String,
        notes: Vec<Remark>,
    },
    /// The result of a command.
    Text(String),
    /// Those that are ready come first, and local servers before the rest.
    Providers(Vec<ProviderChoice>),
    Models {
        provider: String,
        models: Vec<String>,
    },
    /// The last used first.
    Sessions(Vec<SessionSummary>),
    /// The best matches first. A folder ends in `/`.
    Files {
        typed: String,
        paths: Vec<String>,
    },
    /// Oldest first.
    Prompts(Vec<String>),
    /// What the latest task changed, or in locked mode all that is not applied yet.
    Diff(String),
    Context(ContextUse),
    Permissions(Permissions),
    Plugins(Vec<PluginSummary>),
    /// The user's file, and the config in force with secrets redacted.
    Config {
        path: String,
        text: String,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Status {
    pub workspace: String,
    pub trust: Trust,
    /// `None` until the first run, unless it was reserved.
    pub session: Option<String>,
    /// A run, a shell line or a compaction is in progress.
    pub is_busy: bool,
    pub mode: Mode,
    pub way: Way,
    /// `None` until one is chosen.
    pub worker: Option<AgentStatus>,
    pub supervisor: Option<AgentStatus>,
    /// `None` until it has been tried, a moment after the start. The error is why no command can run.
    pub jail: Option<Result<JailStatus, String>>,
    pub goal: Option<Goal>,
    /// Slash commands that plugins add.
    pub commands: Vec<CommandSummary>,
    pub theme: Theme,
    pub language: Language,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    Trusted,
    /// It was trusted, but its plugins, hooks or servers have changed since.
    Changed,
    Unknown,
}

impl Trust {
    /// Why the folder is not trusted, as the rest of a sentence about it.
    pub fn doubt(self) -> Option<&'static str> {
        match self {
            Self::Trusted => None,
            Self::Changed => Some("has changed its plugins, hooks or servers since you trusted it"),
            Self::Unknown => Some("is not trusted"),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct AgentStatus {
    /// `provider/model`.
    pub model: String,
    pub thinking: Thinking,
    /// These two may be unknown until the model has been used.
    pub harness: Option<Harness>,
    pub context_window: Option<u32>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct JailStatus {
    pub tier: String,
    pub gaps: Vec<Gap>,
    /// Commands may run unasked.
    pub is_accepted: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Theme {
    /// As the terminal is.
    #[default]
    Auto,
    Dark,
    Light,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    /// As the locale is.
    #[default]
    Auto,
    En,
    Zh,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Refusal {
    pub kind: RefusalKind,
    pub message: Remark,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RefusalKind {
    /// The operation or the config is wrong.
    Usage,
    NeedsUser,
    Cancelled,
    Failed,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ProviderChoice {
    pub id: String,
    pub kind: ProviderKind,
    /// Where the code goes.
    pub origin: String,
    /// It can be used now: it has the key that it needs, or is a local server that answered.
    pub is_ready: bool,
    pub needs_key: bool,
    /// Those known without asking it, the default first.
    pub models: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ProviderKind {
    Local,
    /// From the user's config.
    Custom,
    Paid,
    /// It may be paid for with the prompts.
    FreeGateway,
}

#[derive(Debug, Clone, PartialEq)]
pub struct SessionSummary {
    pub id: String,
    pub workspace: String,
    pub title: String,
    /// Milliseconds since the Unix epoch.
    pub updated: i64,
}

/// In estimated tokens, for the agent that does the work.
#[derive(Debug, Clone, PartialEq)]
pub struct ContextUse {
    pub role: Role,
    pub window: Option<u64>,
    /// The system prompt, AGENTS.md and the tools.
    pub prefix: u64,
    pub messages: u64,
    pub tool_output: u64,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Permissions {
    pub allow: Vec<String>,
    pub ask: Vec<String>,
    pub deny: Vec<String>,
    /// From the user's answers.
    pub for_session: Vec<String>,
    pub always: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct PluginSummary {
    pub name: String,
    pub version: String,
    pub tools: Vec<String>,
    /// What it may do, in plain words.
    pub rights: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CommandSummary {
    /// Without the slash.
    pub name: String,
    pub description: String,
}
