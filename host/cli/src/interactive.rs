//! `deepreef` on a terminal: the TUI, as a client of the service.

use tokio::sync::mpsc::unbounded_channel;

use crate::args::RunArgs;
use crate::failure::{Exit, Failure, Result};
use crate::place::Place;
use crate::service::{Client, Service};
use crate::task;

pub async fn run(place: Place, args: &RunArgs) -> Result<Exit> {
    let first = Some(task::from(args)?).filter(|task| task.prompt.is_some());
    let (service, updates) = Service::new(place, args, Client::Terminal)?;
    let (operations, receiver) = unbounded_channel();
    let (result, ()) =
        tokio::join!(deepreef_tui::run(operations, updates, first), service.serve(receiver));
    result.map(|()| Exit::Completed).map_err(Failure::failed)
}
