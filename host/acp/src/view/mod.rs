//! Events as an editor shows them. A saved session goes through the same code as a live one.

mod calls;
mod diff;
mod markdown;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use agent_client_protocol::v1::schema::{
    ContentBlock, ContentChunk, Cost, ImageContent, Meta, Plan, PlanEntry, PlanEntryPriority,
    PlanEntryStatus, SessionUpdate, UsageUpdate,
};
use deepreef_protocol::{
    AgentId, Compaction, Event, EventKind, MessageAdded, Mode, Origin, Role, RunFinished,
    RunStatus, Status, TodoItem, Usage, inert,
};
use serde_json::{Value, json};

use crate::editor::Editor;
use crate::words::worded;
use calls::Call;
pub use markdown::{code, fenced};

pub struct View {
    editor: Editor,
    folder: PathBuf,
    run: Run,
    /// Those that have not ended.
    calls: Vec<Call>,
    /// Counts the calls that no event gives a number.
    own_calls: u64,
    /// The last thing sent was text, which the next text would run into.
    is_in_message: bool,
    /// Spent by the whole session. `None` once a request has had no price.
    dollars: Option<f64>,
    /// Tokens in use, and the window.
    context: Option<(u64, u64)>,
}

#[derive(Default)]
struct Run {
    mode: Option<Mode>,
    models: BTreeMap<Role, String>,
    /// The role that the last heading named.
    speaker: Option<Role>,
    /// What has been shown of the reply in progress.
    has_shown_text: bool,
    has_shown_reasoning: bool,
    last_said: String,
    last_asked: String,
    /// The plan's steps, which stand in for a todo list until there is one.
    steps: Vec<TodoItem>,
    /// An agent that has replied in this phase. What then adds to its request is from the user.
    replied: Option<AgentId>,
    has_recalled_images: bool,
    /// The roles that made a request with no price.
    unpriced: BTreeSet<Role>,
}

/// What the protocol has no field for goes under our name.
pub fn meta(facts: Value) -> Meta {
    Meta::from_iter([("deepreef".to_owned(), facts)])
}

/// Subagents run side by side, so only their calls and their reports are shown.
fn leads(agent: AgentId) -> bool {
    agent.role() != Role::Subagent
}

impl View {
    pub fn new(editor: Editor, folder: PathBuf) -> Self {
        let (run, calls, context) = Default::default();
        let dollars = Some(0.0);
        Self { editor, folder, run, calls, own_calls: 0, is_in_message: false, dollars, context }
    }

    /// Takes in a saved session. It asks nothing of the user.
    pub fn recall(&mut self, events: Vec<Event>, is_shown: bool) {
        for event in events {
            match &event.kind {
                EventKind::UsageRecorded { usage, .. } => self.spend(*usage),
                _ if !is_shown => continue,
                EventKind::RunStarted { prompt: Some(prompt), .. } => self.echo(prompt.into()),
                EventKind::ShellFinished { command, .. } => self.echo(format!("!{command}").into()),
                EventKind::MessageAdded(added) => self.recall_message(added),
                _ => {}
            }
            self.show(&event);
        }
        self.end_turn();
    }

    /// The prompt's text came with the run's first event. Each role is then sent its images.
    fn recall_message(&mut self, MessageAdded { agent, origin, message }: &MessageAdded) {
        let is_steering = *origin == Origin::Constraint && self.run.replied == Some(*agent);
        if is_steering {
            self.echo((&message.text).into());
        }
        if is_steering || !self.run.has_recalled_images {
            for image in &message.images {
                self.run.has_recalled_images = true;
                self.echo(ContentBlock::Image(ImageContent::new(&image.base64, &image.media_type)));
            }
        }
    }

    fn echo(&mut self, content: ContentBlock) {
        self.is_in_message = false;
        self.editor.send(SessionUpdate::UserMessageChunk(ContentChunk::new(content)));
    }

    pub fn show(&mut self, event: &Event) {
        match &event.kind {
            EventKind::RunStarted { mode, models, .. } => {
                self.abandon_calls();
                self.run = Run { mode: Some(*mode), models: models.clone(), ..Run::default() };
            }
            EventKind::StepStarted { agent, .. } if leads(*agent) => self.end_reply(),
            EventKind::ReasoningDelta { agent, text } if leads(*agent) => self.think(*agent, text),
            EventKind::TextDelta { agent, text } if leads(*agent) => self.speak(*agent, text),
            EventKind::ModelReplied(replied) if leads(replied.agent) => {
                self.end_search();
                if !self.run.has_shown_reasoning {
                    self.think(replied.agent, &replied.message.reasoning);
                }
                if !self.run.has_shown_text {
                    self.speak(replied.agent, &replied.message.text);
                }
                self.end_reply();
                self.run.replied = Some(replied.agent);
                if matches!(replied.agent, AgentId::Worker | AgentId::Supervisor) {
                    replied.message.text.trim().clone_into(&mut self.run.last_said);
                }
            }
            EventKind::Retrying { cause, delay_ms, .. } => {
                self.end_reply();
                self.notice(&format!("{cause}. Trying again in {:.1} s.", *delay_ms as f64 / 1e3));
            }
            EventKind::Compacted(compacted) if leads(compacted.agent) => {
                self.notice(match compacted.method {
                    Compaction::DroppedOutput => "Old tool output was dropped to make room.",
                    Compaction::Summarised => "The conversation was summarised.",
                    Compaction::Cleared => "The Worker starts afresh.",
                });
            }
            EventKind::UsageRecorded { agent, usage, .. } if usage.cost.is_none() => {
                self.run.unpriced.insert(agent.role());
            }
            EventKind::PhaseChanged { .. } => self.run.replied = None,
            EventKind::Planned { plan } => {
                self.say(AgentId::Planner, &markdown::plan(plan));
                let item = |step: &String| TodoItem { text: step.clone(), done: false };
                self.run.steps = plan.steps.iter().map(item).collect();
                self.checklist(&self.run.steps);
            }
            EventKind::TodoUpdated(todo) if leads(todo.agent) => {
                self.run.steps.clear();
                self.checklist(&todo.items);
            }
            EventKind::Decided { decision } => {
                self.say(AgentId::Reviewer, &markdown::decision(decision))
            }
            EventKind::QuestionAsked { agent, question, .. } => {
                self.say(*agent, question);
                self.run.last_asked.clone_from(question);
            }
            EventKind::Notice { text } => self.notice(&worded(text)),
            EventKind::RunFinished(finished) => self.finish(event.seq, finished),
            _ => self.show_call(event),
        }
    }

    /// The context is that of the agent that does the work, and the cost is everyone's.
    pub fn show_usage(&mut self, agent: AgentId, usage: Usage, status: &Status) {
        self.spend(usage);
        let model = match agent {
            AgentId::Worker => &status.worker,
            AgentId::Supervisor => &status.supervisor,
            AgentId::Planner | AgentId::Reviewer | AgentId::Subagent(..) => &None,
        };
        let window = model.as_ref().and_then(|model| model.context_window);
        let used = usage.input_tokens + usage.output_tokens;
        self.context = window.map(|window| (used, window.into())).or(self.context);
        if let Some((used, size)) = self.context {
            let cost = self.dollars.map(|dollars| Cost::new(dollars, "USD"));
            self.editor.send(SessionUpdate::UsageUpdate(UsageUpdate::new(used, size).cost(cost)));
        }
    }

    fn spend(&mut self, usage: Usage) {
        self.dollars = self.dollars.zip(usage.cost).map(|(spent, cost)| spent + cost);
    }

    pub fn end_turn(&mut self) {
        self.abandon_calls();
        (self.run, self.is_in_message) = Default::default();
    }

    pub fn notice(&mut self, text: &str) {
        self.paragraph(&markdown::quoted(text));
    }

    /// For text that is not Markdown.
    pub fn verbatim(&mut self, text: &str) {
        self.paragraph(&markdown::output(text));
    }

    pub fn paragraph(&mut self, text: &str) {
        self.run.has_shown_text = false;
        self.write(None, text, true);
    }

    fn say(&mut self, agent: AgentId, text: &str) {
        self.introduce(agent);
        self.write(Some(agent), text, true);
    }

    fn speak(&mut self, agent: AgentId, text: &str) {
        if self.run.has_shown_text || !text.trim().is_empty() {
            self.introduce(agent);
            let is_first = !std::mem::replace(&mut self.run.has_shown_text, true);
            self.write(Some(agent), text, is_first);
        }
    }

    fn think(&mut self, agent: AgentId, text: &str) {
        if !text.is_empty() {
            self.introduce(agent);
            (self.run.has_shown_reasoning, self.is_in_message) = (true, false);
            self.editor.send(SessionUpdate::AgentThoughtChunk(chunk(Some(agent), text)));
        }
    }

    fn end_reply(&mut self) {
        (self.run.has_shown_text, self.run.has_shown_reasoning) = (false, false);
    }

    fn write(&mut self, agent: Option<AgentId>, text: &str, is_new_paragraph: bool) {
        let was_in_message = std::mem::replace(&mut self.is_in_message, true);
        let gap = if was_in_message && is_new_paragraph { "\n\n" } else { "" };
        self.editor.send(SessionUpdate::AgentMessageChunk(chunk(agent, &format!("{gap}{text}"))));
    }

    /// Where there are two roles, a heading names each as it takes over.
    fn introduce(&mut self, agent: AgentId) {
        let (role, run) = (agent.role(), &mut self.run);
        let is_team = run.models.contains_key(&Role::Supervisor);
        if leads(agent) && is_team && run.speaker.replace(role) != Some(role) {
            let heading = markdown::heading(role, run.models.get(&role).map_or("", String::as_str));
            self.write(Some(agent), &heading, true);
        }
    }

    /// The first item that is not done is the one in progress.
    fn checklist(&self, items: &[TodoItem]) {
        let current = items.iter().position(|item| !item.done);
        let entry = |(index, item): (usize, &TodoItem)| {
            let status = match item.done {
                true => PlanEntryStatus::Completed,
                false if current == Some(index) => PlanEntryStatus::InProgress,
                false => PlanEntryStatus::Pending,
            };
            PlanEntry::new(inert(&item.text).into_owned(), PlanEntryPriority::Medium, status)
        };
        self.editor
            .send(SessionUpdate::Plan(Plan::new(items.iter().enumerate().map(entry).collect())));
    }

    fn finish(&mut self, seq: u64, finished: &RunFinished) {
        self.abandon_calls();
        let (answer, said) = (finished.answer.trim(), &self.run.last_said);
        // The summary of a stall is not streamed.
        if !answer.is_empty() && (said.is_empty() || !answer.ends_with(said)) {
            self.say(AgentId::Worker, answer);
        }
        if finished.status == RunStatus::Completed && !self.run.steps.is_empty() {
            self.run.steps.iter_mut().for_each(|step| step.done = true);
            self.checklist(&self.run.steps);
        }
        self.receipt(seq, finished);
    }
}

fn chunk(agent: Option<AgentId>, text: &str) -> ContentChunk {
    ContentChunk::new(inert(text).into_owned().into())
        .meta(agent.map(|agent| meta(json!({ "agent": agent }))))
}
