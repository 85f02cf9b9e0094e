//! The way to a session from the connection, which must never wait for one.

use agent_client_protocol::v1::Responder;
use agent_client_protocol::v1::schema::{ContentBlock, PromptResponse, SetSessionModeResponse};
use deepreef_protocol::{CancellationToken, Mode};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::modes;

pub struct Prompt {
    pub blocks: Vec<ContentBlock>,
    pub cancel: CancellationToken,
    pub responder: Responder<PromptResponse>,
}

pub struct ModeChange {
    pub mode: Mode,
    pub responder: Responder<SetSessionModeResponse>,
}

pub struct Handle {
    prompts: UnboundedSender<Prompt>,
    modes: UnboundedSender<ModeChange>,
    /// Cancels the prompts sent so far, be they running or waiting their turn.
    turns: CancellationToken,
    closing: CancellationToken,
}

/// The session's end. It is dropped last, which is what tells a handle that the session has closed.
pub struct Inbox {
    pub prompts: UnboundedReceiver<Prompt>,
    pub modes: UnboundedReceiver<ModeChange>,
    pub closing: CancellationToken,
}

impl Handle {
    pub fn new(closing: CancellationToken) -> (Self, Inbox) {
        let (prompts, modes) = (unbounded_channel(), unbounded_channel());
        let inbox = Inbox { prompts: prompts.1, modes: modes.1, closing: closing.clone() };
        (Self { prompts: prompts.0, modes: modes.0, turns: closing.child_token(), closing }, inbox)
    }

    pub fn is_open(&self) -> bool {
        !self.closing.is_cancelled()
    }

    pub fn prompt(&self, blocks: Vec<ContentBlock>, responder: Responder<PromptResponse>) {
        self.prompts.send(Prompt { blocks, cancel: self.turns.child_token(), responder }).ok();
    }

    pub fn set_mode(&self, name: &str, responder: Responder<SetSessionModeResponse>) {
        match modes::named(name) {
            Ok(mode) => self.modes.send(ModeChange { mode, responder }).ok(),
            Err(error) => responder.respond_with_error(error).ok(),
        };
    }

    pub fn cancel(&mut self) {
        std::mem::replace(&mut self.turns, self.closing.child_token()).cancel();
    }

    /// The future ends when the session's jail is gone and its log is free.
    pub fn close(&self) -> impl Future<Output = ()> + use<> {
        self.closing.cancel();
        let prompts = self.prompts.clone();
        async move { prompts.closed().await }
    }
}
