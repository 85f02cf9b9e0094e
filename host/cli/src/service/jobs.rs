//! Running one job, while still listening to the client.

use std::collections::VecDeque;
use std::pin::pin;
use std::sync::Arc;

use deepreef_engine::{Job, Session};
use deepreef_protocol::{
    Change, Check, CheckSource, Gist, Operation, Role, Task, Update, UserMessage, Way,
};
use tokio::sync::mpsc::UnboundedReceiver;

use super::Service;
use crate::failure::{Exit, Failure, Result};

/// The run for messages that came too late to steer the last one.
pub fn follow_up(messages: Vec<UserMessage>) -> Job {
    let prompt = messages.into_iter().reduce(|mut all, next| {
        all.text = format!("{}\n\n{}", all.text, next.text);
        all.images.extend(next.images);
        all
    });
    Job::Run(Task { prompt, ..Task::default() })
}

impl Service {
    pub(super) async fn work(
        &mut self,
        mut job: Job,
        operations: &mut UnboundedReceiver<Operation>,
    ) -> Result {
        self.is_busy = true;
        self.send_status();
        let result = loop {
            match self.attend(job, operations).await {
                Ok(unheard) if !unheard.is_empty() => job = follow_up(unheard),
                other => break other.map(drop),
            }
        };
        self.is_busy = false;
        self.files.forget();
        result
    }

    /// Returns what the user said to the job that it never heard.
    async fn attend(
        &mut self,
        mut job: Job,
        operations: &mut UnboundedReceiver<Operation>,
    ) -> Result<Vec<UserMessage>> {
        let mut early = VecDeque::new();
        let prepared = tokio::select! {
            prepared = self.prepare(&mut job) => prepared,
            () = until_cancelled(operations, &mut early) => Err(Failure { exit: Exit::Cancelled, message: "cancelled".into() }),
        };
        let session = prepared.inspect_err(|_| {
            self.backlog
                .extend(early.drain(..).filter(|early| !matches!(early, Operation::Steer(_))))
        })?;
        self.session = Some(Arc::clone(&session));
        self.send_status();

        early.into_iter().for_each(|operation| self.during(&session, operation));
        let mut performing = pin!(Arc::clone(&session).perform(job));
        let said = loop {
            tokio::select! {
                said = &mut performing => break said,
                operation = self.next_operation(operations), if !(session.is_cancelled() && operations.is_closed()) => {
                    self.during(&session, operation.unwrap_or(Operation::Cancel));
                }
            }
        };
        said.transpose()?.into_iter().for_each(|text| self.send(Update::Text(text)));
        Ok(if session.is_cancelled() { Vec::new() } else { session.take_steering() })
    }

    async fn prepare(&mut self, job: &mut Job) -> Result<Arc<Session>> {
        let workflow = &self.loaded.config.workflow;
        let way = workflow.way.unwrap_or(Way::Alone);
        let task = match job {
            Job::Run(task) | Job::Command { task, .. } => task,
            Job::Shell(line) => return self.wire(way, &format!("!{line}"), false).await,
            Job::Compact if self.open.is_none() => {
                return Err(Failure::of(Exit::Usage, Gist::NothingToCompact));
            }
            Job::Compact => return self.wire(way, "", false).await,
        };
        let way = match task.talk_to {
            Some(Role::Supervisor) => Way::Subagent,
            Some(Role::Worker | Role::Subagent) => Way::Alone,
            None => {
                let check =
                    |source| move |command: &String| Check { command: command.clone(), source };
                task.checks.extend(workflow.checks.iter().map(check(CheckSource::User)));
                task.checks
                    .extend(self.loaded.project_checks.iter().map(check(CheckSource::Project)));
                task.finds_tests = workflow.find_tests;
                task.protect.extend_from_slice(&workflow.protect);
                way
            }
        };
        let prompt = task.prompt.as_ref();
        self.wire(
            way,
            prompt.map_or("", |prompt| &prompt.text),
            prompt.is_some_and(|prompt| !prompt.images.is_empty()),
        )
        .await
    }

    fn during(&mut self, session: &Session, operation: Operation) {
        match operation {
            Operation::Cancel => session.cancel(),
            Operation::Approve { id, answer } => session.approve(id, answer),
            Operation::Reply { id, text } => session.reply(id, text),
            Operation::Steer(ref message) => {
                self.remember(&operation);
                session.steer(message.clone());
            }
            Operation::Query(query) => {
                let result = self.answer(query);
                self.report(result);
            }
            Operation::Configure {
                change: change @ (Change::Mode(_) | Change::AcceptJail),
                save,
            } => {
                let result = self.configure(change, save);
                self.report(result);
                self.send_status();
            }
            // The job is on its way out, and the user has moved on.
            other if session.is_cancelled() || session.has_finished() => {
                self.backlog.push_back(other)
            }
            _ => self.report(Err(Failure::of(Exit::Usage, Gist::MustWait))),
        }
    }
}

async fn until_cancelled(
    operations: &mut UnboundedReceiver<Operation>,
    others: &mut VecDeque<Operation>,
) {
    while let Some(operation) =
        operations.recv().await.filter(|operation| *operation != Operation::Cancel)
    {
        others.push_back(operation);
    }
}
