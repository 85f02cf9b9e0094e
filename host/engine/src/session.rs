//! A session, put together for one job: a run, a shell line or a compaction.
//!
//! All that lasts is in the session's folder, so the next job can have other models and settings.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use deepreef_protocol::{
    AgentId, Answer, CancellationToken, CommandReply, ContextUse, EventKind, Model, Origin,
    Parsers, Task, TestRunners, ToolError, Toolbox, Update, UserMessage, Way, Workbench,
};
use parking_lot::Mutex;
use tokio::sync::mpsc::UnboundedSender;

use crate::agent::{self, Agent, Duty};
use crate::desk::Desk;
use crate::run::{Run, Stop};
use crate::store::{Journal, Mailbox};
use crate::{OpenSession, Settings, StoreError, Stored, workflow};

/// Everything outside the engine that a session needs.
pub struct Parts {
    pub models: Models,
    pub toolbox: Arc<dyn Toolbox>,
    pub parsers: Arc<dyn Parsers>,
    pub test_runners: Arc<dyn TestRunners>,
    pub workbench: Arc<dyn Workbench>,
    pub settings: Settings,
}

pub struct Models {
    pub worker: Arc<dyn Model>,
    pub supervisor: Option<Arc<dyn Model>>,
    /// Takes over from a Worker that keeps failing.
    pub stronger: Option<Arc<dyn Model>>,
}

pub enum Job {
    Run(Task),
    /// A plugin's slash command. If it gives a prompt, that becomes the prompt of `task`.
    Command {
        name: String,
        arguments: String,
        task: Task,
    },
    Shell(String),
    Compact,
}

pub struct Session {
    pub(crate) parts: Parts,
    pub(crate) stored: Stored,
    pub(crate) journal: Journal,
    pub(crate) mailbox: Mailbox,
    pub(crate) approvals: Desk<Answer>,
    pub(crate) questions: Desk<Option<String>>,
    pub(crate) cancel: CancellationToken,
    /// The job has given its last event, and is only tidying up.
    pub(crate) has_finished: AtomicBool,
    /// What the user has said during the run, and no agent has heard yet.
    steering: Mutex<Vec<UserMessage>>,
}

impl Session {
    pub fn new(
        open: &OpenSession,
        parts: Parts,
        updates: UnboundedSender<Update>,
    ) -> Result<Arc<Self>, StoreError> {
        Ok(Arc::new(Self {
            parts,
            mailbox: Mailbox::open(&open.stored)?,
            journal: Journal::new(open, updates)?,
            stored: open.stored.clone(),
            approvals: Desk::new(),
            questions: Desk::new(),
            cancel: CancellationToken::new(),
            has_finished: AtomicBool::new(false),
            steering: Mutex::default(),
        }))
    }

    /// Returns what a command has to say, if it does not start a run.
    pub async fn perform(self: Arc<Self>, mut job: Job) -> Option<Result<String, ToolError>> {
        if let Job::Command { name, arguments, mut task } = job {
            let caller = Arc::new(Run::new(Arc::clone(&self), None)).caller("command");
            match self
                .parts
                .toolbox
                .run_command(&name, &arguments, caller, self.cancel.clone())
                .await
            {
                Ok(CommandReply::Prompt(text)) => task.prompt.get_or_insert_default().text = text,
                Ok(CommandReply::Text(text)) => return Some(Ok(text)),
                Err(error) => return Some(Err(error)),
            }
            job = Job::Run(task);
        }
        let result = match job {
            Job::Run(task) | Job::Command { task, .. } => {
                workflow::perform(Arc::clone(&self), task).await;
                Ok(())
            }
            Job::Shell(line) => self.shell(line).await,
            Job::Compact => async { self.lead_agent()?.compact().await }.await,
        };
        if let Err(stop) = result {
            self.journal.notice(stop.reason);
        }
        self.has_finished.store(true, Ordering::Relaxed);
        self.journal.sync().await;
        None
    }

    pub fn cancel(&self) {
        self.cancel.cancel();
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancel.is_cancelled()
    }

    pub fn has_finished(&self) -> bool {
        self.has_finished.load(Ordering::Relaxed)
    }

    pub fn approve(&self, id: u64, answer: Answer) {
        self.approvals.answer(id, answer);
    }

    pub fn reply(&self, id: u64, text: Option<String>) {
        self.questions.answer(id, text);
    }

    pub fn steer(&self, message: UserMessage) {
        self.steering.lock().push(message);
    }

    pub fn take_steering(&self) -> Vec<UserMessage> {
        std::mem::take(&mut self.steering.lock())
    }

    pub(crate) fn is_steered(&self) -> bool {
        !self.steering.lock().is_empty()
    }

    /// Only reads, so it may be asked during a run.
    pub fn context_use(&self) -> Result<ContextUse, StoreError> {
        let (id, duty, model) = self.lead();
        agent::measure(self, id, duty, model.profile())
    }

    /// The agent whose conversation the user thinks of as theirs.
    fn lead(&self) -> (AgentId, Duty, Arc<dyn Model>) {
        let models = &self.parts.models;
        match (self.parts.settings.way, &models.supervisor) {
            (Way::Subagent, Some(supervisor)) => {
                (AgentId::Supervisor, Duty::Lead, Arc::clone(supervisor))
            }
            (Way::Loop, _) => (AgentId::Worker, Duty::Member, Arc::clone(&models.worker)),
            _ => (AgentId::Worker, Duty::Lead, Arc::clone(&models.worker)),
        }
    }

    fn lead_agent(self: &Arc<Self>) -> Result<Agent, Stop> {
        let (id, duty, model) = self.lead();
        Agent::restore(&Arc::new(Run::new(Arc::clone(self), None)), id, duty, model)
    }

    async fn shell(self: &Arc<Self>, command: String) -> Result<(), Stop> {
        let caller = Arc::new(Run::new(Arc::clone(self), None)).caller("shell");
        let ran = self.parts.workbench.shell(&command, caller, self.cancel.clone()).await;
        self.lead_agent()?.tell_within_room(
            Origin::Note,
            &format!("The user ran this:\n$ {command}\n{}", ran.output),
        );
        let succeeded = ran.status == deepreef_protocol::CheckStatus::Passed;
        self.journal.emit(EventKind::ShellFinished { command, succeeded, output: ran.output });
        Ok(())
    }
}
