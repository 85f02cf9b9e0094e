//! One model with one context, and the loop that runs it until it has something to say.

mod access;
mod arguments;
mod calls;
mod compaction;
mod gauge;
mod host_steps;
mod menu;
mod progress;
mod prompt;
mod request;
mod witness;

use std::sync::Arc;

use deepreef_protocol::{
    AgentId, Compacted, Compaction, ContextUse, EventKind, Finish, Gist, Harness, Mail, MailKind,
    Message, MessageAdded, Model, ModelErrorKind, ModelProfile, ModelReplied, Moment, Origin, Pins,
    Remark, Role, UserMessage,
};
use serde_json::Value;

pub use arguments::{conform, parse_object};
pub use menu::Duty;
pub use progress::ToolUse;

use crate::context::{Context, tokens};
use crate::run::{Run, Stop};
use crate::{Parts, Session, StoreError};
use gauge::Gauge;
use menu::Menu;
use progress::{Flaw, Progress};

/// How much mail the Supervisor reads at once, and how much of each, however much the Worker sent.
const SUPERVISOR_LETTERS: usize = 4;
const SUPERVISOR_LETTER_TOKENS: u64 = 1000;

pub struct Agent {
    id: AgentId,
    run: Arc<Run>,
    model: Arc<dyn Model>,
    menu: Arc<Menu>,
    system: String,
    context: Context,
    gauge: Gauge,
    progress: Progress,
    /// Its latest. Agents that work side by side draw their numbers from one count.
    step: u32,
    /// How to enlarge the window, until the user has been told.
    window_advice: Option<String>,
    /// Why its latest call failed, if it did.
    last_failure: Option<String>,
}

/// How a turn ended.
pub enum Turn {
    Said(String),
    /// The Supervisor called its reply tool with these arguments.
    Submitted(Value),
    Stalled {
        reason: Remark,
        summary: String,
    },
}

impl Agent {
    /// The agent as the session log left it.
    pub fn restore(
        run: &Arc<Run>,
        id: AgentId,
        duty: Duty,
        model: Arc<dyn Model>,
    ) -> Result<Self, Stop> {
        let (menu, system) = prefix(&run.session.parts, id, duty, model.profile());
        let mut agent = Self {
            id,
            context: run.session.journal.restore(id)?,
            gauge: Gauge::new(model.profile(), tokens::of_prefix(&system, &menu.offered)),
            window_advice: model.profile().window_advice.clone(),
            run: Arc::clone(run),
            model,
            menu: Arc::new(menu),
            system,
            progress: Progress::default(),
            step: 0,
            last_failure: None,
        };
        agent.settle_unfinished_calls();
        Ok(agent)
    }

    pub fn is_new(&self) -> bool {
        self.context.messages().is_empty()
    }

    pub fn is_working_on(&self, request: &str) -> bool {
        self.context.pins().requests.last().is_some_and(|last| !last.done && last.text == request)
    }

    /// How many tokens of text a single message to this agent should stay within.
    pub fn message_room(&self) -> u64 {
        self.gauge.share(3)
    }

    pub fn hear(&mut self, origin: Origin, mut message: UserMessage) {
        message.text = self.run.session.parts.settings.credentials.redact(message.text);
        self.record(EventKind::MessageAdded(MessageAdded { agent: self.id, origin, message }));
    }

    pub fn tell(&mut self, origin: Origin, text: impl Into<String>) {
        self.hear(origin, UserMessage { text: text.into(), images: Vec::new() });
    }

    pub fn tell_within_room(&mut self, origin: Origin, text: &str) {
        self.tell(origin, tokens::clip(text, self.message_room(), ""));
    }

    /// Forgets everything, for a fresh attempt. The log still has it.
    pub fn clear(&mut self) {
        self.replace_context(Compaction::Cleared, Vec::new(), Pins::default());
    }

    pub async fn turn(&mut self) -> Result<Turn, Stop> {
        self.progress = Progress::default();
        let mut may_nudge = self.harness() != Harness::Loose;
        // The parts of an answer that the output limit split.
        let mut answer = String::new();
        loop {
            self.run.may_ask()?;
            self.take_mail()?;
            self.hear_steering().await;
            if matches!(self.context.messages().last(), Some(Message::Assistant(_))) {
                self.tell(Origin::Note, prompt::GO_ON);
            }
            let step = self.run.next_step();
            self.step = step;
            self.run.emit(EventKind::StepStarted { agent: self.id, step });

            let reply = self.next_reply().await?;
            let flaw = match reply.as_ref().map(|reply| &reply.finish).map_err(|error| error.kind) {
                Err(ModelErrorKind::Repeating) => Some(Flaw::Endless),
                Ok(Finish::Length) => Some(Flaw::CutOff),
                Ok(Finish::StrayCall) => Some(Flaw::StrayCall),
                _ => None,
            };
            let note = match reply {
                Err(error) => {
                    let note = match error.kind {
                        ModelErrorKind::Interrupted if self.progress.may_idle() => {
                            prompt::INTERRUPTED
                        }
                        ModelErrorKind::Repeating => prompt::REPEATING,
                        _ => return Err(self.run.model_failed(error)),
                    };
                    self.run.session.journal.notice(error.message);
                    Some(note)
                }
                Ok(reply) => {
                    let (calls, is_blank) =
                        (reply.message.calls.clone(), reply.message.text.trim().is_empty());
                    answer.push_str(&reply.message.text);
                    if !is_blank || !calls.is_empty() {
                        let replied = ModelReplied { agent: self.id, step, message: reply.message };
                        self.record(EventKind::ModelReplied(replied));
                    }
                    if !calls.is_empty() || reply.finish == Finish::StrayCall {
                        answer.clear();
                    }
                    if let Some(submission) = self.run_calls(&calls).await {
                        return Ok(Turn::Submitted(submission));
                    }
                    match reply.finish {
                        Finish::Length => Some(prompt::CUT_BY_LIMIT),
                        Finish::StrayCall => Some(prompt::STRAY_CALL),
                        Finish::Complete if !calls.is_empty() => None,
                        Finish::Complete
                            if !is_blank
                                && self.is_steerable()
                                && self.run.session.is_steered() =>
                        {
                            answer.clear();
                            continue;
                        }
                        Finish::Complete if !is_blank => return Ok(Turn::Said(answer)),
                        Finish::Complete if std::mem::take(&mut may_nudge) => Some(prompt::EMPTY),
                        Finish::Complete => {
                            let reason = Gist::EmptyReply.into();
                            return Ok(Turn::Stalled { reason, summary: String::new() });
                        }
                    }
                }
            };
            self.run.may_act()?;
            if let Some(note) = note {
                self.tell(Origin::Note, note);
            }
            if let Some(reason) = self.progress.end_step(flaw) {
                let summary = match flaw {
                    // A summary would run on too, and be paid for.
                    Some(Flaw::Endless) => String::new(),
                    _ => self.closing_summary(&reason).await?,
                };
                return Ok(Turn::Stalled { reason, summary });
            }
        }
    }

    /// How its latest turn went with tools.
    pub fn tool_use(&self) -> ToolUse {
        self.progress.tool_use
    }

    fn is_steerable(&self) -> bool {
        matches!(self.id, AgentId::Worker | AgentId::Supervisor)
    }

    async fn hear_steering(&mut self) {
        if self.is_steerable() {
            for message in self.run.session.take_steering() {
                let hooked = self.run.announce(Moment::Prompt(message.text.clone())).await;
                if let Some(refusal) = hooked.refusal {
                    self.run.session.journal.notice(refusal);
                    continue;
                }
                self.run.steering.lock().push(message.text.clone());
                self.hear(Origin::Constraint, message);
                hooked.context.into_iter().for_each(|note| self.tell(Origin::Note, note));
                self.progress = Progress::default();
            }
        }
    }

    fn harness(&self) -> Harness {
        self.model.profile().harness
    }

    /// The one way that a context changes: by an event that the log also gets.
    fn record(&mut self, event: EventKind) {
        self.run.emit(event.clone());
        self.context.apply(event);
    }

    fn replace_context(&mut self, method: Compaction, messages: Vec<Message>, pins: Pins) {
        self.progress.forget_absent(&messages);
        self.record(EventKind::Compacted(Compacted { agent: self.id, method, messages, pins }));
    }

    pub fn take_mail(&mut self) -> Result<(), Stop> {
        let session = Arc::clone(&self.run.session);
        Ok(session.mailbox.deliver(self.id, |waiting| {
            let (most, size) = match self.id.role() {
                Role::Supervisor => (SUPERVISOR_LETTERS, SUPERVISOR_LETTER_TOKENS),
                Role::Worker | Role::Subagent => (usize::MAX, u64::MAX),
            };
            // An earlier report is one that the host has already sent back.
            let last_report = waiting.iter().rposition(|mail| mail.kind == MailKind::Report);
            let current = (0..).zip(waiting).filter(|(index, mail)| {
                mail.kind != MailKind::Report || Some(*index) == last_report
            });
            let waiting: Vec<_> = current.map(|(_, mail)| mail).collect();
            for mail in &waiting[waiting.len().saturating_sub(most)..] {
                self.tell(
                    origin_of(mail),
                    prompt::letter(mail, &tokens::clip(&mail.text, size, "")),
                );
            }
        })?)
    }
}

fn prefix(parts: &Parts, id: AgentId, duty: Duty, profile: &ModelProfile) -> (Menu, String) {
    let menu = Menu::new(id, duty, parts.toolbox.tools(), &parts.settings.pinned_tools);
    let system = prompt::system(id, duty, parts, &menu, profile.harness);
    (menu, system)
}

pub fn measure(
    session: &Session,
    id: AgentId,
    duty: Duty,
    profile: &ModelProfile,
) -> Result<ContextUse, StoreError> {
    let ((menu, system), context) =
        (prefix(&session.parts, id, duty, profile), session.journal.restore(id)?);
    let results =
        context.messages().iter().filter(|message| matches!(message, Message::Tool { .. }));
    let tool_output = results.map(tokens::of_message).sum();
    Ok(ContextUse {
        role: id.role(),
        window: profile.context_window.map(u64::from),
        prefix: tokens::of_prefix(&system, &menu.offered),
        messages: context.weight() - tool_output,
        tool_output,
    })
}

fn origin_of(mail: &Mail) -> Origin {
    match mail.kind {
        MailKind::Task => Origin::Request,
        MailKind::Plan => Origin::Constraint,
        MailKind::Guidance => Origin::Guidance,
        MailKind::Report | MailKind::Message => Origin::Note,
    }
}
