//! `deepreef acp`: the editors' client, with a service for each of its sessions.

use std::path::Path;

use deepreef_acp::Link;
use deepreef_protocol::CancellationToken;
use tokio::sync::mpsc::unbounded_channel;

use crate::args::{RunArgs, Terms};
use crate::failure::{Failure, Result};
use crate::place::Place;
use crate::service::{Client, Service};
use crate::signals::Signals;
use crate::task;

pub async fn run(place: &Place, trusted_by_flag: bool, terms: Terms) -> Result {
    let args = RunArgs { terms, ..RunArgs::default() };
    let connect = |folder: Option<&Path>| {
        let place = Place::new(folder.or(Some(&place.workspace)), trusted_by_flag)?;
        // The flags are for the editor's folders, and a mode among them may not suit this one.
        let args = if folder.is_some() { &args } else { &RunArgs::default() };
        let (service, updates) = Service::new(place, args, Client::Editor)?;
        let (operations, receiver) = unbounded_channel();
        Ok(Link { operations, updates, service: Box::pin(service.serve(receiver)) })
    };
    let (mut signals, stop) = (Signals::listen()?, CancellationToken::new());
    let stopper = stop.clone();
    tokio::spawn(async move {
        loop {
            signals.wait().await;
            stopper.cancel();
        }
    });
    deepreef_acp::run(&connect, &task::limits(&args.terms), stop).await.map_err(Failure::failed)
}
