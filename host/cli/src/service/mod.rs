//! The other end of every client: takes operations, gives updates, and owns one session at a time.

pub mod choices;
mod jobs;
mod queries;
mod revisions;
pub mod rig;
mod settings;
mod wiring;

use std::collections::VecDeque;
use std::sync::Arc;

use deepreef_config::{Loaded, Prompts};
use deepreef_engine::{Job, OpenSession, Session, SessionStore, Stored};
use deepreef_jail::Tier;
use deepreef_protocol::{
    CommandSummary, Gap, Mode, Operation, Refusal, RefusalKind, Remark, Task, Update, first_word,
};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::JoinHandle;

use crate::args::RunArgs;
use crate::failure::{Exit, Failure, Result};
use crate::logging;
use crate::place::Place;
use crate::roster::Roster;
use choices::Choices;
use rig::Rig;
use wiring::Connections;

/// What is worth doing ahead depends on who is served.
#[derive(Clone, Copy, PartialEq)]
pub enum Client {
    Headless,
    /// Offers the plugins' commands.
    Editor,
    /// Also recalls earlier prompts, and asks about a weaker jail before the first command.
    Terminal,
}

type Tried = Result<(Tier, Vec<Gap>), String>;

pub struct Service {
    place: Place,
    updates: UnboundedSender<Update>,
    client: Client,
    choices: Choices,
    /// The config with the choices on top, and the mode that follows.
    loaded: Loaded,
    mode: Mode,
    /// The id that a new session is to have.
    reserved: Option<String>,
    /// Each is made when it is first needed.
    open: Option<OpenSession>,
    rig: Option<Rig>,
    /// One that is no longer wanted, until its hooks have been told.
    retired: Option<Rig>,
    connections: Connections,
    /// The plugins' slash commands.
    commands: Vec<CommandSummary>,
    /// Of the running job, or else the last.
    session: Option<Arc<Session>>,
    is_busy: bool,
    /// The tier and the promises that it cannot keep, or why there is none.
    jail: Option<Tried>,
    /// What will tell that, while it is under way.
    trial: Option<JoinHandle<Tried>>,
    /// Saves the latest prompt to the history.
    remembering: Option<JoinHandle<()>>,
    proposal: Option<revisions::Proposal>,
    files: queries::FileIndex,
    /// Operations that came while one was being prepared.
    backlog: VecDeque<Operation>,
}

impl Service {
    pub fn new(
        place: Place,
        args: &RunArgs,
        client: Client,
    ) -> Result<(Self, UnboundedReceiver<Update>)> {
        let earlier = (args.continue_last || args.resume.is_some())
            .then(|| place.own_session(args.resume.as_deref()));
        let open = earlier.transpose()?.map(Stored::open).transpose()?;
        let choices = Choices::from(&args.terms);
        choices.check_protected(&place, open.as_ref().map(|open| &open.stored))?;
        let (mode, loaded) = choices.settle(&place, open.as_ref().map(|open| &open.stored))?;
        let (updates, receiver) = unbounded_channel();
        let service = Self {
            place,
            updates,
            client,
            choices,
            loaded,
            mode,
            reserved: None,
            open,
            rig: None,
            retired: None,
            commands: Vec::new(),
            connections: Connections::default(),
            session: None,
            is_busy: false,
            jail: None,
            trial: None,
            remembering: None,
            proposal: None,
            files: queries::FileIndex::default(),
            backlog: VecDeque::new(),
        };
        Ok((service, receiver))
    }

    /// Serves until the client drops its sender, which also cancels a job in progress.
    pub async fn serve(mut self, mut operations: UnboundedReceiver<Operation>) {
        if self.client != Client::Headless {
            self.commands = self.plugin_commands();
        }
        self.send_status();
        self.loaded.ignored.iter().for_each(|note| self.notify(note));
        if self.client == Client::Terminal {
            self.report(self.send_history());
            self.try_jail();
        }
        loop {
            let next = match self.backlog.pop_front() {
                Some(operation) => Some(operation),
                None => self.next_operation(&mut operations).await,
            };
            let Some(operation) = next else { break };
            let changes_status = !matches!(
                operation,
                Operation::Query(_)
                    | Operation::Cancel
                    | Operation::Approve { .. }
                    | Operation::Reply { .. }
            );
            let result = self.handle(operation, &mut operations).await;
            self.report(result);
            self.close_retired().await;
            if changes_status {
                self.send_status();
            }
        }
        self.drop_rig();
        self.close_retired().await;
        // The trial has a temp folder to remove.
        finish(self.trial).await;
        finish(self.remembering).await;
    }

    async fn close_retired(&mut self) {
        if let Some(rig) = self.retired.take() {
            rig.toolbox.close().await;
        }
    }

    fn plugin_commands(&self) -> Vec<CommandSummary> {
        let plugins =
            Roster::new(&self.place).enabled(&self.loaded.config, drop).unwrap_or_default();
        plugins.into_iter().flat_map(|plugin| plugin.descriptor.catalog.commands).collect()
    }

    /// A prompt that starts with a plugin's slash command is that command.
    fn job_of(&self, task: Task) -> Job {
        let typed = task.prompt.as_ref().and_then(|it| it.text.strip_prefix('/')).map(first_word);
        match typed
            .filter(|(name, _)| self.plugin_commands().iter().any(|command| command.name == *name))
        {
            Some((name, arguments)) => {
                Job::Command { name: name.to_owned(), arguments: arguments.to_owned(), task }
            }
            None => Job::Run(task),
        }
    }

    async fn handle(
        &mut self,
        operation: Operation,
        operations: &mut UnboundedReceiver<Operation>,
    ) -> Result {
        self.remember(&operation);
        match operation {
            Operation::Start(task) => self.work(self.job_of(task), operations).await,
            Operation::Steer(message) => {
                self.work(jobs::follow_up(vec![message]), operations).await
            }
            Operation::Shell(line) => self.work(Job::Shell(line), operations).await,
            Operation::Compact => self.work(Job::Compact, operations).await,
            // Whatever they were for has ended meanwhile.
            Operation::Cancel | Operation::Approve { .. } | Operation::Reply { .. } => Ok(()),
            Operation::Command { name, arguments } => {
                self.work(Job::Command { name, arguments, task: Task::default() }, operations).await
            }
            Operation::Configure { change, save } => self.configure(change, save),
            Operation::Trust => self.trust(),
            Operation::Login { provider, key } => self.login(&provider, &key),
            Operation::Goal(change) => self.change_goal(change),
            Operation::ChooseTests(choice) => {
                crate::commands::check::choose(&self.place, choice).map(|gist| self.notify(gist))
            }
            Operation::Propose(revision) => self.propose(revision),
            Operation::Confirm => self.confirm().await,
            Operation::Open(id) => self.open_session(id.as_deref()),
            Operation::Reserve => {
                self.reserved.get_or_insert_with(SessionStore::new_id);
                Ok(())
            }
            Operation::Declare(servers) => self.declare(&servers),
            Operation::Query(query) => self.answer(query),
        }
    }

    /// On the side and in order, since it syncs twice and the request need not wait for that.
    fn remember(&mut self, operation: &Operation) {
        let typed = match operation {
            Operation::Start(task) => task.prompt.as_ref().map(|prompt| prompt.text.clone()),
            Operation::Steer(message) => Some(message.text.clone()),
            Operation::Shell(line) => Some(format!("!{line}")),
            _ => None,
        };
        let Some(typed) = typed.filter(|_| self.client == Client::Terminal) else { return };
        let (prompts, earlier) = (self.prompts(), self.remembering.take());
        self.remembering = Some(tokio::spawn(async move {
            finish(earlier).await;
            if let Ok(Err(error)) = tokio::task::spawn_blocking(move || prompts.add(&typed)).await {
                tracing::warn!(%error, "cannot remember the prompt");
            }
        }));
    }

    fn prompts(&self) -> Prompts {
        Prompts::in_folder(&self.place.project_state())
    }

    /// A client that has gone has also closed the operations, which ends the service.
    fn send(&self, update: Update) {
        self.updates.send(update).ok();
    }

    fn notify(&self, text: impl Into<Remark>) {
        self.send(Update::Notice(text.into()));
    }

    fn report(&self, result: Result) {
        if let Err(failure) = result {
            self.send(failure.into());
        }
    }
}

impl From<Failure> for Update {
    fn from(failure: Failure) -> Self {
        Self::Refused(failure.into())
    }
}

impl From<Failure> for Refusal {
    fn from(Failure { exit, message }: Failure) -> Self {
        let kind = match exit {
            Exit::Usage => RefusalKind::Usage,
            Exit::NeedsUser => RefusalKind::NeedsUser,
            Exit::Cancelled => RefusalKind::Cancelled,
            _ => RefusalKind::Failed,
        };
        Self { kind, message: redacted(message) }
    }
}

impl From<Refusal> for Failure {
    fn from(Refusal { kind, message }: Refusal) -> Self {
        let exit = match kind {
            RefusalKind::Usage => Exit::Usage,
            RefusalKind::NeedsUser => Exit::NeedsUser,
            RefusalKind::Cancelled => Exit::Cancelled,
            RefusalKind::Failed => Exit::Failed,
        };
        Self { exit, message }
    }
}

async fn finish<T>(task: Option<JoinHandle<T>>) {
    if let Some(task) = task {
        task.await.ok();
    }
}

fn redacted(message: Remark) -> Remark {
    let text = logging::redact(&message);
    if text == *message { message } else { text.into() }
}
