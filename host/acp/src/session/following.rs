//! Following one operation to its end, while the editor answers questions, changes the mode or cancels.

use agent_client_protocol::Result;
use agent_client_protocol::v1::schema::{CurrentModeUpdate, SessionUpdate, SetSessionModeResponse};
use deepreef_protocol::{
    Change, Event, EventKind, Gist, Mode, Operation, Query, RunFinished, Status, Trust, Update,
    inert,
};
use futures_util::StreamExt;
use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;

use super::Session;
use super::handle::ModeChange;
use crate::errors::{ended, invalid, refused};
use crate::words::worded;

/// What an operation gave, beside all that was shown.
#[derive(Default)]
pub struct Done {
    pub run: Option<RunFinished>,
    pub preview: String,
    /// The task whose changes the preview is of.
    pub task: Option<String>,
}

/// Questions before the user. `None` is the answer of one who has cancelled.
type Asking = FuturesUnordered<LocalBoxFuture<'static, Option<Operation>>>;

impl Session<'_> {
    fn send(&self, operation: Operation) {
        self.operations.send(operation).ok();
    }

    pub(super) async fn perform(&mut self, operation: Operation) -> Result<Done> {
        self.send(operation);
        let (mut done, mut asking) = (Done::default(), Asking::new());
        let (mut refusal, mut ending, mut changing) = (None, None, None::<ModeChange>);
        let mut is_cancelling = false;
        loop {
            let update = tokio::select! {
                biased;
                () = self.cancel.cancelled(), if !is_cancelling => {
                    is_cancelling = true;
                    self.send(Operation::Cancel);
                    continue;
                }
                Some(answer) = asking.next() => {
                    answer.map_or_else(|| self.cancel.cancel(), |answer| self.send(answer));
                    continue;
                }
                Some(change) = self.inbox.modes.recv(), if self.status.is_busy && changing.is_none() => {
                    changing = self.begin(change);
                    continue;
                }
                update = self.updates.recv() => update.ok_or_else(ended)?,
            };
            match update {
                Update::Event(event) => {
                    asking.extend(self.hear(&event));
                    if let EventKind::RunFinished(run) = event.kind {
                        done.run = Some(run);
                    }
                }
                Update::Notice(text) => self.view.notice(&worded(&text)),
                Update::Text(text) => self.view.verbatim(&text),
                Update::Preview { text, notes, .. } => {
                    done.preview = text;
                    done.task = notes.iter().find_map(|note| match note.gist()? {
                        Gist::OfTask { label } => Some(label.clone()),
                        _ => None,
                    });
                }
                Update::Refused(why) => refusal = Some(refused(why)),
                // A refusal belongs to the status after it. The first idle one ends the operation,
                // and any other may answer a change of mode.
                Update::Status(status) => {
                    self.adopt(status);
                    let result = refusal.take().map_or(Ok(()), Err);
                    if !self.status.is_busy && ending.is_none() {
                        ending = Some(result);
                    } else if let Some(change) = changing
                        .take_if(|change| result.is_err() || change.mode == self.status.mode)
                    {
                        settle(change, result);
                    }
                    if let Some(ending) = ending.take_if(|_| changing.is_none()) {
                        return ending.map(|()| done);
                    }
                }
                _ => {}
            }
        }
    }

    /// Shows an event, and puts any question in it to the user.
    fn hear(&mut self, event: &Event) -> Option<LocalBoxFuture<'static, Option<Operation>>> {
        self.view.show(event);
        match event.kind {
            EventKind::UsageRecorded { agent, usage, .. } => {
                self.view.show_usage(agent, usage, &self.status);
                None
            }
            EventKind::ApprovalRequested { id, ref call_id, ref approval } => {
                let call = self.view.approval(event.seq, id, call_id, approval);
                let scopes = approval.scopes.iter().map(|&scope| (scope, format!("Allow {scope}")));
                let answer = self.editor.permit(call, scopes.collect());
                Some(Box::pin(
                    async move { Some(Operation::Approve { id, answer: answer.await? }) },
                ))
            }
            EventKind::QuestionAsked { id, ref question, .. } => {
                let reply = self.editor.question(id, &inert(question));
                Some(Box::pin(async move { Some(reply.await) }))
            }
            _ => None,
        }
    }

    fn adopt(&mut self, status: Box<Status>) {
        if status.mode != self.status.mode {
            let update = CurrentModeUpdate::new(status.mode.name());
            self.editor.send(SessionUpdate::CurrentModeUpdate(update));
        }
        self.status = status;
    }

    /// What the latest task changed, or all that is not applied yet.
    pub(super) async fn diff(&mut self) -> Result<String> {
        self.send(Operation::Query(Query::Diff));
        loop {
            match self.updates.recv().await.ok_or_else(ended)? {
                Update::Diff(diff) => return Ok(diff),
                Update::Refused(why) => return Err(refused(why)),
                Update::Event(event) => self.view.show(&event),
                _ => {}
            }
        }
    }

    /// Between runs.
    pub(super) async fn set_mode(&mut self, change: ModeChange) {
        let result = self.switch_to(change.mode).await;
        settle(change, result);
    }

    pub(super) async fn switch_to(&mut self, mode: Mode) -> Result<()> {
        self.perform(self.mode_change(mode)?).await.map(drop)
    }

    /// During a run. Gives the change back if it waits for the service's answer.
    fn begin(&self, change: ModeChange) -> Option<ModeChange> {
        match self.mode_change(change.mode) {
            Ok(operation) if change.mode != self.status.mode => {
                self.send(operation);
                return Some(change);
            }
            other => settle(change, other.map(drop)),
        }
        None
    }

    /// The service would refuse this too, but with advice that is meant for a terminal.
    fn mode_change(&self, mode: Mode) -> Result<Operation> {
        if mode != Mode::Locked && self.status.trust != Trust::Trusted {
            return Err(invalid(format!("the mode {mode} needs a trusted folder: send /trust")));
        }
        Ok(Operation::Configure { change: Change::Mode(mode), save: false })
    }
}

fn settle(change: ModeChange, result: Result<()>) {
    change.responder.respond_with_result(result.map(|()| SetSessionModeResponse::new())).ok();
}
