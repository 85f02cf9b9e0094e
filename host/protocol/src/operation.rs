//! What a client can ask for.
//!
//! While [`Status::is_busy`](crate::Status), the operations from `Steer` to `Reply`, queries and
//! [`Change::Mode`] take effect at once. Any other is refused.
//!
//! While it is not, each but `Cancel`, `Approve`, `Reply` and `Query` ends in one status that is not
//! busy, with its refusal, if any, before that.

use std::collections::BTreeMap;

use crate::{
    Answer, Budget, Check, Harness, Language, Mode, Role, Secret, Target, TestChoice, Theme,
    Thinking, UserMessage, Way,
};

#[derive(Debug, Clone, PartialEq)]
pub enum Operation {
    /// Starts a run.
    Start(Task),
    /// Adds to the running task at its next step, where it shows as a `message_added` event. If the
    /// run ends first, other than by cancellation, it starts the next.
    Steer(UserMessage),
    Cancel,
    /// Answers the `approval_requested` event with this id.
    Approve {
        id: u64,
        answer: Answer,
    },
    /// Answers the `question_asked` event with this id. `None` says that nobody is there.
    Reply {
        id: u64,
        text: Option<String>,
    },
    /// Runs a shell line for the user. The model is told of it and its output.
    Shell(String),
    /// Summarises the conversation now.
    Compact,
    /// One of [`Status::commands`](crate::Status). It starts a run, or is answered with `Text`.
    Command {
        name: String,
        arguments: String,
    },
    /// With `save`, it is also written to the user's config.
    Configure {
        change: Change,
        save: bool,
    },
    /// Trusts the workspace, from now on.
    Trust,
    Login {
        provider: String,
        key: Secret,
    },
    Goal(GoalChange),
    /// Chooses the folder's tests, or with `None` only asks. A notice says what then holds.
    ChooseTests(Option<TestChoice>),
    /// Asks for a `Preview`. Nothing changes until it is confirmed.
    Propose(Revision),
    /// Carries out the last preview.
    Confirm,
    /// Goes on with a saved session, whose past comes as `History`, or with `None` begins a new one.
    Open(Option<String>),
    /// Gives a new session its id now. Nothing is saved until its first run.
    Reserve,
    /// Replaces the MCP servers that the client adds to those of the config.
    Declare(Vec<ClientServer>),
    Query(Query),
}

/// An MCP server that a client brings. It needs the user's yes, as a project's does.
#[derive(Debug, Clone, PartialEq)]
pub struct ClientServer {
    pub name: String,
    pub target: Target,
    /// Variables for a program, or headers for a server.
    pub secrets: BTreeMap<String, Secret>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Task {
    /// `None` takes up the session's unfinished work.
    pub prompt: Option<UserMessage>,
    /// Beside those of the flags and the config.
    pub checks: Vec<Check>,
    /// With no check, use the project's own tests. The config decides, so a client need not set it.
    pub finds_tests: bool,
    /// Globs of files that must not change.
    pub protect: Vec<String>,
    pub max_steps: Option<u32>,
    /// Make it a goal: keep going until the work is claimed, and shown, to be complete.
    pub persist: bool,
    pub budget: Budget,
    /// Talk with this role alone, and leave the workflow and any goal as they are.
    pub talk_to: Option<Role>,
    /// The program exits after it, which ends the background jobs.
    pub is_last: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Change {
    /// `provider/model`. `None` does without a Supervisor.
    Model(Role, Option<String>),
    Thinking(Role, Thinking),
    Harness(Role, Harness),
    Way(Way),
    Mode(Mode),
    /// Let commands run unasked on this machine's weaker jail.
    AcceptJail,
    /// Drop what the user's answers have allowed, for the session and always.
    ForgetGrants,
    Theme(Theme),
    Language(Language),
}

#[derive(Debug, Clone, PartialEq)]
pub enum GoalChange {
    /// Rewords the objective.
    Edit(String),
    Pause,
    /// Lets runs work on it again. A `Start` without a prompt then does.
    Resume,
    Clear,
    /// Replaces the budget.
    Budget(Budget),
}

/// A change to the real folder that the user makes, after seeing it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Revision {
    Undo,
    Redo,
    /// Of this session's private copy.
    Apply,
}

/// Each is answered by the [`Update`](crate::Update) of the same name.
#[derive(Debug, Clone, PartialEq)]
pub enum Query {
    Providers,
    Models {
        provider: String,
    },
    Sessions,
    /// Those of every folder, answered by `Sessions`.
    AllSessions,
    /// Paths in the workspace that match what was typed.
    Files(String),
    /// What was typed in this folder before.
    Prompts,
    Diff,
    Context,
    Permissions,
    Plugins,
    Config,
}
