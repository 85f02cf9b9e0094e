//! The connection's side: answers what concerns no session, and hands the rest to its session.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::schema::{
    AgentCapabilities, ClientRequest, CloseSessionResponse, Implementation, InitializeResponse,
    ListSessionsResponse, McpCapabilities, McpServer, PromptCapabilities, SessionCapabilities,
    SessionCloseCapabilities, SessionId, SessionInfo, SessionListCapabilities,
    SessionResumeCapabilities,
};
use agent_client_protocol::v1::{ConnectionTo, Responder};
use agent_client_protocol::{Client, Error, Result};
use deepreef_protocol::{CancellationToken, Operation, Query, SessionSummary, Task, Update};
use futures_util::StreamExt;
use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};

use crate::errors::{ended, invalid, not_open, refused};
use crate::session::{self, Handle, Opening, Start};
use crate::{Connect, Link, servers};

pub enum Incoming {
    Request(Box<ClientRequest>, Responder),
    Cancel(SessionId),
    /// A new session has learned its id.
    Named(SessionId, Handle),
}

pub struct Agent<'a> {
    connect: Connect<'a>,
    task: &'a Task,
    connection: ConnectionTo<Client>,
    sender: UnboundedSender<Incoming>,
    has_forms: bool,
    sessions: HashMap<SessionId, Handle>,
    /// The sessions, and the requests that take a while.
    running: FuturesUnordered<LocalBoxFuture<'a, ()>>,
    closing: CancellationToken,
}

impl<'a> Agent<'a> {
    pub fn new(
        connect: Connect<'a>,
        task: &'a Task,
        connection: ConnectionTo<Client>,
        sender: UnboundedSender<Incoming>,
    ) -> Self {
        let (sessions, running, closing) = Default::default();
        Self { connect, task, connection, sender, has_forms: false, sessions, running, closing }
    }

    /// When the input ends, each session cancels its run and closes as it would for the editor.
    pub async fn serve(mut self, mut incoming: UnboundedReceiver<Incoming>) {
        loop {
            tokio::select! {
                biased;
                Some(message) = incoming.recv() => self.receive(message),
                () = self.connection.incoming_closed() => break,
                Some(()) = self.running.next() => {}
            }
        }
        self.closing.cancel();
        while self.running.next().await.is_some() {}
    }

    fn receive(&mut self, message: Incoming) {
        match message {
            Incoming::Request(request, responder) => self.answer(*request, responder),
            Incoming::Cancel(id) => self.sessions.get_mut(&id).into_iter().for_each(Handle::cancel),
            Incoming::Named(id, handle) => drop(self.sessions.insert(id, handle)),
        }
    }

    fn answer(&mut self, request: ClientRequest, responder: Responder) {
        match request {
            ClientRequest::InitializeRequest(request) => {
                let elicitation = request.client_capabilities.elicitation;
                self.has_forms = elicitation.is_some_and(|kinds| kinds.form.is_some());
                responder.cast().respond(introduction()).ok();
            }
            ClientRequest::NewSessionRequest(request) => {
                self.open(Start::New, request.cwd, request.mcp_servers, responder);
            }
            ClientRequest::LoadSessionRequest(request) => {
                self.open(
                    Start::Load(request.session_id),
                    request.cwd,
                    request.mcp_servers,
                    responder,
                );
            }
            ClientRequest::ResumeSessionRequest(request) => {
                self.open(
                    Start::Resume(request.session_id),
                    request.cwd,
                    request.mcp_servers,
                    responder,
                );
            }
            ClientRequest::ListSessionsRequest(request) => {
                let connect = self.connect;
                self.running.push(Box::pin(async move {
                    responder.cast().respond_with_result(list(connect, request.cwd).await).ok();
                }));
            }
            ClientRequest::PromptRequest(request) => {
                if let Some((session, responder)) = self.session(&request.session_id, responder) {
                    session.prompt(request.prompt, responder.cast());
                }
            }
            ClientRequest::SetSessionModeRequest(request) => {
                if let Some((session, responder)) = self.session(&request.session_id, responder) {
                    session.set_mode(&request.mode_id.0, responder.cast());
                }
            }
            ClientRequest::CloseSessionRequest(request) => {
                if let Some((session, responder)) = self.session(&request.session_id, responder) {
                    let closed = session.close();
                    self.running.push(Box::pin(async move {
                        closed.await;
                        responder.cast().respond(CloseSessionResponse::new()).ok();
                    }));
                }
            }
            _ => drop(responder.respond_with_error(Error::method_not_found())),
        }
    }

    /// Answers with an error if there is no such session.
    fn session(&self, id: &SessionId, responder: Responder) -> Option<(&Handle, Responder)> {
        match self.sessions.get(id).filter(|session| session.is_open()) {
            Some(session) => Some((session, responder)),
            None => responder.respond_with_error(not_open(id)).ok().and(None),
        }
    }

    fn open(
        &mut self,
        start: Start,
        folder: PathBuf,
        servers: Vec<McpServer>,
        responder: Responder,
    ) {
        let servers = servers.into_iter().map(servers::declared).collect::<Result<Vec<_>>>();
        let (servers, link) =
            match servers.and_then(|servers| Ok((servers, link(self.connect, Some(&folder))?))) {
                Ok(parts) => parts,
                Err(error) => return drop(responder.respond_with_error(error)),
            };
        // A session has one writer, so one that is loaded again is closed first.
        let earlier = start.id().and_then(|id| self.sessions.get(id)).map(Handle::close);
        let opening = Opening {
            start,
            folder,
            servers,
            task: self.task.clone(),
            connection: self.connection.clone(),
            has_forms: self.has_forms,
            agent: self.sender.clone(),
            closing: self.closing.child_token(),
        };
        self.running.push(Box::pin(async move {
            if let Some(closed) = earlier {
                closed.await;
            }
            session::run(opening, link, responder).await;
        }));
    }
}

fn introduction() -> InitializeResponse {
    let sessions = SessionCapabilities::new()
        .list(SessionListCapabilities::new())
        .resume(SessionResumeCapabilities::new())
        .close(SessionCloseCapabilities::new());
    let capabilities = AgentCapabilities::new()
        .load_session(true)
        .prompt_capabilities(PromptCapabilities::new().image(true).embedded_context(true))
        .mcp_capabilities(McpCapabilities::new().http(true))
        .session_capabilities(sessions);
    InitializeResponse::new(ProtocolVersion::V1)
        .agent_capabilities(capabilities)
        .agent_info(Implementation::new("deepreef", env!("CARGO_PKG_VERSION")))
}

fn link(connect: Connect, folder: Option<&Path>) -> Result<Link> {
    if let Some(folder) = folder.filter(|folder| folder.is_relative()) {
        return Err(invalid(format!("cwd must be an absolute path, and {folder:?} is not")));
    }
    connect(folder).map_err(refused)
}

async fn list(connect: Connect<'_>, folder: Option<PathBuf>) -> Result<ListSessionsResponse> {
    let Link { operations, mut updates, service } = link(connect, folder.as_deref())?;
    let query = if folder.is_some() { Query::Sessions } else { Query::AllSessions };
    operations.send(Operation::Query(query)).ok();
    drop(operations);
    service.await;

    let info = |session: SessionSummary| {
        let updated = jiff::Timestamp::from_millisecond(session.updated).ok();
        // The editor knows the folder by the name that it asked with, which may be a link.
        SessionInfo::new(session.id, folder.clone().unwrap_or(session.workspace.into()))
            .title(session.title)
            .updated_at(updated.map(|time| time.to_string()))
    };
    while let Ok(update) = updates.try_recv() {
        match update {
            Update::Sessions(all) => {
                return Ok(ListSessionsResponse::new(all.into_iter().map(info).collect()));
            }
            Update::Refused(refusal) => return Err(refused(refusal)),
            _ => {}
        }
    }
    Err(ended())
}
