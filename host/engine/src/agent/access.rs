//! The session as one running tool may use it. Roles are enforced here too, for any plugin.

use std::sync::Arc;

use deepreef_protocol::{
    AgentId, AgentProfile, BoxFuture, Claim, Delegate, EventKind, Goal, Harness, Invocation, Mail,
    MailKind, Profile, Report, Role, SessionAccess, TodoItem, ToolError, ToolErrorKind,
    ToolOutcome, ToolSpec, Way,
};
use serde_json::Value;
use tracing::Instrument;

use super::menu::{Menu, Resolved};
use super::witness::Witness;
use super::{Agent, Duty, Turn};
use crate::context::tokens;
use crate::run::{Run, Stop};

const MAIL_SHOWN: usize = 10;
/// A subagent exists to keep its reading out of its parent's context.
const REPORT_TOKENS: u64 = 2000;

#[derive(Clone)]
pub struct Access {
    run: Arc<Run>,
    agent: AgentId,
    menu: Arc<Menu>,
    harness: Harness,
    call_id: String,
    pub witness: Arc<Witness>,
    /// The tool that holds this access is read-only.
    read_only: bool,
    /// How many tools deep the holder is: 1 when the model called it.
    depth: u8,
}

impl Access {
    pub fn new(agent: &Agent, call_id: &str) -> Self {
        Self {
            run: Arc::clone(&agent.run),
            agent: agent.id,
            menu: Arc::clone(&agent.menu),
            harness: agent.harness(),
            call_id: call_id.to_owned(),
            witness: Arc::new(Witness::new(agent.run.caller(call_id))),
            read_only: false,
            depth: 0,
        }
    }

    pub async fn invoke(&self, tool: &ToolSpec, arguments: &Value) -> ToolOutcome {
        let invocation = Invocation {
            tool: tool.name.clone(),
            arguments: arguments.to_string(),
            read_before_edit: self.harness == Harness::Strict,
            cancel: self.run.cancel.clone(),
            caller: Arc::clone(&self.witness) as _,
            session: Some(Arc::new(Self {
                read_only: tool.read_only,
                depth: self.depth + 1,
                ..self.clone()
            })),
        };
        let span = tracing::info_span!("tool", tool = tool.name, call_id = self.call_id);
        self.run.session.parts.toolbox.call(invocation).instrument(span).await
    }

    fn profile(&self, name: &str) -> Result<&AgentProfile, ToolError> {
        let found = self
            .run
            .session
            .parts
            .toolbox
            .catalog()
            .profiles
            .iter()
            .find(|profile| profile.name == name);
        found.ok_or_else(|| {
            ToolErrorKind::NotFound.because(format!(
                "There is no profile named {name}. Leave it out, or to only read, use `explore`."
            ))
        })
    }

    fn subagent(&self, to: &Delegate) -> Result<(AgentId, bool), ToolError> {
        if self.agent.role() == Role::Subagent {
            return Err(denied("A subagent may not start subagents."));
        }
        let (profile, number) = match to {
            Delegate::New(profile) => (*profile, None),
            Delegate::Named(name) => (
                if self.profile(name)?.read_only { Profile::Explore } else { Profile::General },
                None,
            ),
            Delegate::Existing(name) => match name.parse() {
                Ok(AgentId::Subagent(profile, number)) => (profile, Some(number)),
                _ => return Err(no_subagent(name)),
            },
        };
        if self.read_only && !profile.is_read_only() {
            return Err(denied("A read-only tool may start only read-only subagents."));
        }
        let announce = |number| EventKind::SubagentStarted {
            agent: AgentId::Subagent(profile, number),
            parent: self.agent,
        };
        let fresh = || self.run.session.journal.emit_numbered(announce);
        Ok((AgentId::Subagent(profile, number.unwrap_or_else(fresh)), number.is_some()))
    }

    fn post(
        &self,
        from: AgentId,
        to: AgentId,
        kind: MailKind,
        text: String,
    ) -> Result<(), ToolError> {
        let sent = self.run.session.mailbox.send(Mail { from: Some(from), to, kind, text });
        sent.map_err(|error| ToolErrorKind::Failed.because(error.to_string()))
    }
}

impl SessionAccess for Access {
    fn goal(&self) -> Option<Goal> {
        self.run.goal.lock().as_ref().map(|record| record.goal.clone())
    }

    fn claim(&self, claim: Claim) -> Result<(), ToolError> {
        if self.menu.duty != Duty::LeadWithGoal {
            return Err(denied("You have no say over a goal."));
        }
        *self.run.claim.lock() = Some(claim);
        Ok(())
    }

    fn set_todo(&self, items: Vec<TodoItem>) -> Result<(), ToolError> {
        self.run.set_todo(self.agent, items);
        Ok(())
    }

    fn send(&self, to: &str, text: String) -> Result<(), ToolError> {
        let to = match (to.parse(), self.run.session.parts.settings.way) {
            (Ok(AgentId::Supervisor), Way::Loop) => AgentId::Reviewer,
            (Ok(id @ AgentId::Supervisor), Way::Subagent)
            | (Ok(id @ AgentId::Worker), Way::Alone | Way::Loop)
            | (Ok(id @ AgentId::Subagent(..)), _) => id,
            _ => {
                return Err(
                    ToolErrorKind::NotFound.because(format!("No agent here is named {to}."))
                );
            }
        };
        self.post(self.agent, to, MailKind::Message, text)
    }

    fn mail(&self) -> Vec<Mail> {
        self.run.session.mailbox.latest(self.agent, MAIL_SHOWN)
    }

    fn ask_user(&self, question: String) -> BoxFuture<'_, Result<Option<String>, ToolError>> {
        Box::pin(async move {
            if self.menu.duty == Duty::Member {
                return Err(denied(
                    "You do not talk with the user. Put the question in your report.",
                ));
            }
            Ok(self.run.ask_user(self.agent, question).await?)
        })
    }

    fn delegate(&self, to: Delegate, task: String) -> BoxFuture<'_, Result<Report, ToolError>> {
        Box::pin(async move {
            let (id, must_exist) = self.subagent(&to)?;
            let task = match &to {
                Delegate::Named(name) => {
                    format!("{}\n\n# Your task\n{task}", self.profile(name)?.prompt)
                }
                _ => task,
            };
            let model = Arc::clone(&self.run.session.parts.models.worker);
            let mut agent = Agent::restore(&self.run, id, Duty::Member, model)?;
            if must_exist && agent.is_new() {
                return Err(no_subagent(&id.to_string()));
            }
            self.post(self.agent, id, MailKind::Task, task)?;

            let text = match self.run.detach(async move { agent.turn().await }).await?? {
                Turn::Said(text) => text,
                Turn::Submitted(reply) => reply.to_string(),
                Turn::Stalled { reason, summary } => {
                    self.run
                        .session
                        .journal
                        .notice(format!("The subagent {id} stalled: {reason}."));
                    format!("It did not finish: {reason}.\n{summary}")
                }
            };
            Ok(Report { agent: id, text: tokens::clip(&text, REPORT_TOKENS, "").into_owned() })
        })
    }

    fn call_tool(&self, name: String, arguments: String) -> BoxFuture<'_, ToolOutcome> {
        Box::pin(async move {
            let resolved = self.run.may_act().map_err(ToolError::from);
            match resolved.and_then(|()| self.menu.resolve(&name, &arguments)) {
                _ if self.depth > 1 => {
                    Err(denied("A tool that was called by a tool may not call another.")).into()
                }
                Ok(Resolved::Tool(tool, arguments, ignored))
                    if tool.read_only || !self.read_only =>
                {
                    let (access, tool) = (self.clone(), tool.into_owned());
                    let call =
                        self.run.detach(async move { access.invoke(&tool, &arguments).await });
                    let mut outcome =
                        call.await.unwrap_or_else(|stop| Err(ToolError::from(stop)).into());
                    ignored.tell(&mut outcome.text);
                    outcome
                }
                Ok(Resolved::Usage(text)) => {
                    Err(ToolErrorKind::InvalidArguments.because(text)).into()
                }
                Ok(_) => Err(denied("A read-only tool may call only read-only tools.")).into(),
                Err(error) => Err(error).into(),
            }
        })
    }
}

impl From<Stop> for ToolError {
    fn from(stop: Stop) -> Self {
        ToolErrorKind::Failed.because(format!("Stopped: {}", stop.reason))
    }
}

fn denied(message: &str) -> ToolError {
    ToolErrorKind::Denied.because(message)
}

fn no_subagent(name: &str) -> ToolError {
    ToolErrorKind::NotFound.because(format!("No subagent is named {name}."))
}
