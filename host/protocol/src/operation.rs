//! What a client can ask of a session.

use crate::{Answer, Budget, Check, UserMessage};

#[derive(Debug, Clone, PartialEq)]
pub enum Operation {
    /// Starts a run. One runs at a time.
    Start(Task),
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
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Task {
    /// `None` takes up the session's unfinished work.
    pub prompt: Option<UserMessage>,
    pub checks: Vec<Check>,
    /// Globs of files that must not change.
    pub protect: Vec<String>,
    pub max_steps: Option<u32>,
    /// Keep going until the model claims, and the host confirms, that the work is complete.
    pub persist: bool,
    pub budget: Budget,
}
