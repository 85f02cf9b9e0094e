//! One session of the editor's: a client of its own service, which takes one prompt at a time.

mod commands;
mod following;
mod handle;
mod modes;
mod turn;

use std::path::PathBuf;

use agent_client_protocol::v1::schema::{
    LoadSessionResponse, NewSessionResponse, ResumeSessionResponse, SessionId,
};
use agent_client_protocol::v1::{ConnectionTo, Responder};
use agent_client_protocol::{Client, Result};
use deepreef_protocol::{CancellationToken, ClientServer, Event, Operation, Status, Task, Update};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};

use crate::Link;
use crate::agent::Incoming;
use crate::editor::Editor;
use crate::errors::{ended, invalid, refused};
use crate::view::View;
pub use handle::Handle;
use handle::Inbox;

pub enum Start {
    New,
    Load(SessionId),
    /// As `Load`, but the editor has the past already.
    Resume(SessionId),
}

impl Start {
    pub fn id(&self) -> Option<&SessionId> {
        match self {
            Self::New => None,
            Self::Load(id) | Self::Resume(id) => Some(id),
        }
    }
}

pub struct Opening {
    pub start: Start,
    /// As the editor spells it.
    pub folder: PathBuf,
    pub servers: Vec<ClientServer>,
    pub task: Task,
    pub connection: ConnectionTo<Client>,
    pub has_forms: bool,
    pub agent: UnboundedSender<Incoming>,
    pub closing: CancellationToken,
}

struct Session<'a> {
    operations: UnboundedSender<Operation>,
    updates: UnboundedReceiver<Update>,
    inbox: &'a mut Inbox,
    editor: Editor,
    view: View,
    status: Box<Status>,
    folder: PathBuf,
    task: Task,
    /// From the start. An editor shows only what is said in a turn, so they wait for the first.
    notices: Vec<String>,
    /// Of the turn in progress, if there is one.
    cancel: CancellationToken,
}

/// Opens a session, answers the request for it, and serves it until it is closed.
pub async fn run(opening: Opening, link: Link, responder: Responder) {
    let Link { operations, mut updates, service } = link;
    let Opening { start, folder, servers, task, connection, has_forms, agent, closing } = opening;
    let (handle, mut inbox) = Handle::new(closing);
    let client = async {
        let (id, status, past) = match open(&start, servers, &operations, &mut updates).await {
            Ok(opened) => opened,
            Err(error) => return drop(responder.respond_with_error(error)),
        };
        agent.send(Incoming::Named(id.clone(), handle)).ok();
        let editor = Editor { connection, session: id.clone(), has_forms };
        let mut view = View::new(editor.clone(), folder.clone());
        view.recall(past.events, matches!(start, Start::Load(_)));
        let modes = modes::state(status.mode);
        let sent = match start {
            Start::New => responder.cast().respond(NewSessionResponse::new(id).modes(modes)),
            Start::Load(_) => responder.cast().respond(LoadSessionResponse::new().modes(modes)),
            Start::Resume(_) => responder.cast().respond(ResumeSessionResponse::new().modes(modes)),
        };
        sent.ok();
        editor.send(commands::offered(&status));

        let notices = distrust(&status).into_iter().chain(past.notices).collect();
        let (inbox, cancel) = (&mut inbox, CancellationToken::new());
        Session { operations, updates, inbox, editor, view, status, folder, task, notices, cancel }
            .serve()
            .await;
    };
    tokio::join!(client, service);
}

/// What the service said while it opened the session.
#[derive(Default)]
struct Past {
    events: Vec<Event>,
    notices: Vec<String>,
}

async fn open(
    start: &Start,
    servers: Vec<ClientServer>,
    operations: &UnboundedSender<Operation>,
    updates: &mut UnboundedReceiver<Update>,
) -> Result<(SessionId, Box<Status>, Past)> {
    let mut past = Past::default();
    let mut carry_out = async |operation| {
        operations.send(operation).ok();
        loop {
            match updates.recv().await.ok_or_else(ended)? {
                Update::Status(status) => match status.session.clone() {
                    Some(id) => return Ok((SessionId::new(id), status)),
                    None => continue,
                },
                Update::Refused(refusal) => return Err(refused(refusal)),
                Update::History(events) => past.events = events,
                Update::Notice(text) => past.notices.push(text.into()),
                _ => {}
            }
        }
    };
    let wanted = start.id();
    let first = wanted.map_or(Operation::Reserve, |id| Operation::Open(Some(id.to_string())));
    let (id, mut status) = carry_out(first).await?;
    // The service also takes the start of an id, but the editor goes on calling it by what it sent.
    if let Some(wanted) = wanted.filter(|wanted| **wanted != id) {
        return Err(invalid(format!("no session has the id {wanted}")));
    }
    if !servers.is_empty() {
        status = carry_out(Operation::Declare(servers)).await?.1;
    }
    Ok((id, status, past))
}

/// The terminal client asks about this. An editor may be set to say yes to everything, so it is only told.
fn distrust(status: &Status) -> Option<String> {
    let why = status.trust.doubt()?;
    Some(format!(
        "This folder {why}, so the work is on a private copy. /apply keeps the changes, and /trust trusts the folder."
    ))
}

impl Session<'_> {
    async fn serve(mut self) {
        loop {
            tokio::select! {
                biased;
                Some(change) = self.inbox.modes.recv() => self.set_mode(change).await,
                Some(prompt) = self.inbox.prompts.recv() => self.take_turn(prompt).await,
                () = self.inbox.closing.cancelled() => return,
            }
        }
    }
}
