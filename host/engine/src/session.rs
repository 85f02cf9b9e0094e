//! A live session: takes operations, and runs one task at a time.

use std::sync::Arc;

use deepreef_protocol::{
    Answer, CancellationToken, Event, Model, Operation, Task, Toolbox, Workbench,
};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};

use crate::desk::Desk;
use crate::store::{Journal, Mailbox};
use crate::{OpenSession, Settings, StoreError, Stored, workflow};

/// Everything outside the engine that a session needs.
pub struct Parts {
    pub models: Models,
    pub toolbox: Arc<dyn Toolbox>,
    pub workbench: Arc<dyn Workbench>,
    pub settings: Settings,
}

pub struct Models {
    pub worker: Arc<dyn Model>,
    pub supervisor: Option<Arc<dyn Model>>,
    /// Takes over from a Worker that keeps failing.
    pub stronger: Option<Arc<dyn Model>>,
}

pub struct Session {
    pub(crate) parts: Parts,
    pub(crate) stored: Stored,
    pub(crate) journal: Journal,
    pub(crate) mailbox: Mailbox,
    pub(crate) approvals: Desk<Answer>,
    pub(crate) questions: Desk<Option<String>>,
}

impl Session {
    pub fn new(
        open: OpenSession,
        parts: Parts,
        events: UnboundedSender<Event>,
    ) -> Result<Self, StoreError> {
        Ok(Self {
            parts,
            mailbox: Mailbox::open(&open.stored)?,
            journal: Journal::new(&open.stored, open.log, events)?,
            stored: open.stored,
            approvals: Desk::new(),
            questions: Desk::new(),
        })
    }

    /// Serves until the client drops its sender, which also cancels a run in progress.
    pub async fn serve(self, mut operations: UnboundedReceiver<Operation>) {
        let session = Arc::new(self);
        while let Some(operation) = operations.recv().await {
            if let Operation::Start(task) = operation {
                session.attend(task, &mut operations).await;
            }
        }
    }

    async fn attend(self: &Arc<Self>, task: Task, operations: &mut UnboundedReceiver<Operation>) {
        let cancel = CancellationToken::new();
        let listen = async {
            while let Some(operation) = operations.recv().await {
                match operation {
                    Operation::Cancel => cancel.cancel(),
                    Operation::Approve { id, answer } => self.approvals.answer(id, answer),
                    Operation::Reply { id, text } => self.questions.answer(id, text),
                    _ => self.journal.notice("A run is already in progress."),
                }
            }
            cancel.cancel();
            std::future::pending().await
        };
        tokio::select! {
            () = workflow::perform(Arc::clone(self), task, cancel.clone()) => {}
            () = listen => {}
        }
    }
}
