//! The client for editors, over the Agent Client Protocol.
//!
//! It turns an editor's requests into operations, and updates into the editor's notifications. It
//! opens no file and starts no program, and it never asks the editor to.

mod agent;
mod editor;
mod errors;
mod prompt;
mod servers;
mod session;
mod view;
mod wire;
mod words;

use std::path::Path;

use agent_client_protocol::v1::schema::{ClientNotification, ClientRequest};
use agent_client_protocol::v1::{ConnectionTo, Responder};
use agent_client_protocol::{Agent, Channel, Client, on_receive_notification, on_receive_request};
use deepreef_protocol::{CancellationToken, Operation, Refusal, Task, Update};
use futures_util::future::LocalBoxFuture;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use agent::Incoming;

/// A client's end of one service.
pub struct Link {
    pub operations: UnboundedSender<Operation>,
    pub updates: UnboundedReceiver<Update>,
    /// The service itself, which ends once `operations` is dropped.
    pub service: LocalBoxFuture<'static, ()>,
}

/// Makes a service for a folder, or with `None` for the one that the program was started in.
pub type Connect<'a> = &'a dyn Fn(Option<&Path>) -> Result<Link, Refusal>;

/// Serves the editor on stdin and stdout until it closes either, or until `stop`.
/// Each prompt gets the limits of `task`.
pub async fn run(
    connect: Connect<'_>,
    task: &Task,
    stop: CancellationToken,
) -> agent_client_protocol::Result<()> {
    let (ours, theirs) = Channel::duplex();
    let wire = wire::carry(theirs, &ours, stop);
    let (sender, incoming) = unbounded_channel();
    let (requests, notifications) = (sender.clone(), sender.clone());
    let connection = Agent
        .v1()
        .on_receive_request(
            async move |request: ClientRequest, responder: Responder, _: ConnectionTo<Client>| {
                requests.send(Incoming::Request(Box::new(request), responder)).ok();
                Ok(())
            },
            on_receive_request!(),
        )
        .on_receive_notification(
            async move |notification: ClientNotification, _: ConnectionTo<Client>| {
                if let ClientNotification::CancelNotification(cancel) = notification {
                    notifications.send(Incoming::Cancel(cancel.session_id)).ok();
                }
                Ok(())
            },
            on_receive_notification!(),
        )
        .connect_with(ours, async |connection: ConnectionTo<Client>| {
            agent::Agent::new(connect, task, connection, sender).serve(incoming).await;
            Ok(())
        });
    tokio::join!(connection, wire).0
}
