//! Where the run in progress stands.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use deepreef_protocol::{
    AgentId, Answer, Candidate, Event, EventKind, Mode, Phase, Role, TodoItem,
};

use super::Call;
use super::speech::Speech;

#[derive(Default)]
pub struct Run {
    pub mode: Option<Mode>,
    pub models: BTreeMap<Role, String>,
    pub phase: Option<(Phase, u32)>,
    /// The plan's steps, which stand in for a todo list until there is one.
    pub steps: Vec<TodoItem>,
    pub todo: Vec<TodoItem>,
    /// Who is at work, subagents aside.
    pub agent: Option<AgentId>,
    pub doing: Doing,
    pub thought: Option<Thought>,
    pub speech: Option<Speech>,
    pub calls: Vec<Call>,
    /// The latest of guided work, while that goes on.
    pub candidate: Option<Candidate>,
    /// An agent that has replied in this phase. What then adds to its request is from the user.
    pub(super) replied: Option<AgentId>,
    pub(super) last_said: String,
    pub(super) has_shown_thought: bool,
    /// The role that the last heading named.
    pub(super) speaker: Option<Role>,
    /// Each open approval's call, and when it was asked for.
    asked: BTreeMap<u64, (String, i64)>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Doing {
    #[default]
    Working,
    /// For the first of a reply, since then.
    Waiting(Instant),
    Thinking,
    Writing,
}

pub struct Thought {
    pub agent: AgentId,
    pub since: Instant,
    pub text: String,
}

impl Run {
    pub fn is_team(&self) -> bool {
        self.models.contains_key(&Role::Supervisor)
    }

    pub(super) fn follow(&mut self, event: &Event, now: Instant) {
        let leads = |agent: &AgentId| agent.role() != Role::Subagent;
        match &event.kind {
            EventKind::RunStarted { mode, models, .. } => {
                *self = Self { mode: Some(*mode), models: models.clone(), ..Self::default() };
            }
            EventKind::StepStarted { agent, .. } if leads(agent) => {
                (self.agent, self.doing) = (Some(*agent), Doing::Waiting(now));
            }
            EventKind::ReasoningDelta { agent, text } if leads(agent) => {
                let thought = Thought { agent: *agent, since: now, text: String::new() };
                self.thought.get_or_insert(thought).text.push_str(text);
                self.doing = Doing::Thinking;
            }
            EventKind::TextDelta { agent, .. } if leads(agent) => self.doing = Doing::Writing,
            EventKind::ModelReplied(replied) if leads(&replied.agent) => {
                (self.replied, self.doing) = (Some(replied.agent), Doing::Working);
                self.candidate = None;
            }
            EventKind::CandidateChecked { candidate } => self.candidate = Some(candidate.clone()),
            EventKind::ApprovalRequested { id, call_id, .. } => {
                self.asked.insert(*id, (call_id.clone(), event.time));
            }
            EventKind::ApprovalAnswered { id, answer } => self.answered(*id, answer, event.time),
            EventKind::CheckStarted { .. } => (self.agent, self.doing) = (None, Doing::Working),
            EventKind::PhaseChanged { phase, round } => {
                (self.phase, self.replied) = (Some((*phase, *round)), None)
            }
            EventKind::Planned { plan } => {
                let item = |step: &String| TodoItem { text: step.clone(), done: false };
                self.steps = plan.steps.iter().map(item).collect();
            }
            EventKind::TodoUpdated(todo) if leads(&todo.agent) => self.todo.clone_from(&todo.items),
            _ => {}
        }
    }

    fn answered(&mut self, id: u64, answer: &Answer, time: i64) {
        let Some((call_id, since)) = self.asked.remove(&id) else { return };
        let Some(call) = self.call(&call_id) else { return };
        call.waited += Duration::from_millis(time.saturating_sub(since).max(0).unsigned_abs());
        if let Answer::Refuse { reason } = answer {
            call.refusal = Some(reason.clone().unwrap_or_default());
        }
    }

    /// Ids are unique only to an agent, so the latest call with this one is meant.
    pub(super) fn call(&mut self, id: &str) -> Option<&mut Call> {
        self.calls.iter_mut().rfind(|call| call.id == id)
    }

    pub(super) fn end_call(&mut self, id: &str, agent: Option<AgentId>) -> Option<Call> {
        let index = self.calls.iter().position(|call| call.id == id && call.agent == agent)?;
        Some(self.calls.remove(index))
    }
}
