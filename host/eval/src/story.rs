//! What the events of one run of the agent say about it.

use std::num::NonZeroU64;

use deepreef_protocol::{EventKind, Outcome, RunFinished, RunStatus, Usage};
use serde::{Deserialize, Serialize};

/// A run that says something about the model.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Effort {
    /// `None` when the time limit ended it, and `BudgetLimited` when the token budget did.
    pub status: Option<RunStatus>,
    pub outcome: Option<Outcome>,
    /// Its cost is `None` unless every request had a price.
    pub usage: Usage,
    pub seconds: f64,
}

pub(crate) enum Ending {
    Tried(Effort),
    /// The provider or the machine failed, for this reason.
    Prevented(String),
}

/// The limit of an attempt for which the eval stopped the agent.
#[derive(Clone, Copy)]
pub(crate) enum Limit {
    Time,
    Tokens,
}

/// A summary of the events so far.
#[derive(Default)]
pub(crate) struct Story {
    pub session: Option<String>,
    usage: Usage,
    has_unpriced_request: bool,
    has_reply: bool,
    /// The last request to a model has had no reply.
    is_waiting: bool,
    /// Why that request is being sent again.
    retrying: Option<String>,
    finished: Option<RunFinished>,
}

impl Story {
    /// Whether `event` is part of a request made after `budget` was spent. Stopping there, and not
    /// at the reply that spent it, lets that reply's calls finish, so the files do not depend on timing.
    pub fn is_over_budget(&self, event: &EventKind, budget: NonZeroU64) -> bool {
        self.usage.output_tokens >= budget.get()
            && matches!(event, EventKind::StepStarted { .. } | EventKind::UsageRecorded { .. })
    }

    pub fn add(&mut self, event: EventKind) {
        match event {
            EventKind::RunStarted { session, .. } => self.session = Some(session),
            EventKind::StepStarted { .. } | EventKind::Compacted(_) => self.is_waiting = true,
            EventKind::Retrying { cause, .. } => self.retrying = Some(cause),
            EventKind::TextDelta { .. } | EventKind::ReasoningDelta { .. } => {
                (self.has_reply, self.retrying) = (true, None);
            }
            EventKind::UsageRecorded { usage, .. } => {
                self.usage += usage;
                self.has_unpriced_request |= usage.cost.is_none();
                (self.has_reply, self.is_waiting, self.retrying) = (true, false, None);
            }
            EventKind::RunFinished(finished) => self.finished = Some(finished),
            _ => {}
        }
    }

    /// `None` when the child died without a word.
    pub fn ending(self, limit: Option<Limit>, seconds: f64) -> Option<Ending> {
        let cost = self.usage.cost.filter(|_| !self.has_unpriced_request);
        let usage = Usage { cost, ..self.usage };
        let tried = |status, outcome| Ending::Tried(Effort { status, outcome, usage, seconds });
        match limit {
            Some(Limit::Tokens) => return Some(tried(Some(RunStatus::BudgetLimited), None)),
            Some(Limit::Time) => {
                return Some(match self.retrying {
                    Some(cause) => Ending::Prevented(cause),
                    None if self.has_reply => tried(None, None),
                    None => {
                        Ending::Prevented("the model said nothing within the time limit".into())
                    }
                });
            }
            None => {}
        }
        let RunFinished { status, outcome, reason, .. } = self.finished?;
        Some(match status {
            RunStatus::Failed if self.is_waiting || !self.has_reply => {
                Ending::Prevented(reason.into())
            }
            RunStatus::UsageLimited | RunStatus::Cancelled => Ending::Prevented(reason.into()),
            status => tried(Some(status), outcome),
        })
    }
}
