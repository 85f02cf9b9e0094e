//! `deepreef run`: a client of operations and events, like any other.

mod questions;
mod receipt;
mod render;

use std::io;

use deepreef_protocol::{
    Event, EventKind, Mode, Operation, Outcome, Receipt, RunFinished, RunStatus, Task, Trust,
    Update,
};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

pub use questions::approve;
pub use receipt::bill;
pub use render::Renderer;

use crate::args::RunArgs;
use crate::failure::{Exit, Failure, Result};
use crate::place::Place;
use crate::service::{Client, Service};
use crate::signals::Signals;
use crate::{task, terminal};

pub async fn run(place: Place, args: &RunArgs) -> Result<Exit> {
    let task = Task { is_last: true, ..task::from(args)? };
    if task.prompt.is_none() && !args.continue_last && args.resume.is_none() {
        return Err(Failure::usage(
            "give a task, as in: deepreef run \"make the failing test pass\"",
        ));
    }
    let distrust = (place.trust != Trust::Trusted && args.terms.mode != Some(Mode::Locked))
        .then(|| place.distrust());
    let result = async {
        let (service, updates) = Service::new(place, args, Client::Headless)?;
        distrust.inspect(|why| {
            terminal::note(format_args!("Working locked, on a private copy. {why}."))
        });
        let (operations, receiver) = unbounded_channel();
        operations.send(Operation::Start(task)).ok();
        tokio::join!(follow(updates, operations, args.json), service.serve(receiver)).0
    };
    result.await.inspect_err(|failure| {
        if args.json && failure.exit != Exit::Usage {
            let status = if failure.exit == Exit::Cancelled {
                RunStatus::Cancelled
            } else {
                RunStatus::Failed
            };
            print_json(&ending_without_run(status, &failure.message, String::new()));
        }
    })
}

/// Shows the run, answers for the user, and turns a signal into a cancellation.
async fn follow(
    mut updates: UnboundedReceiver<Update>,
    operations: UnboundedSender<Operation>,
    json: bool,
) -> Result<Exit> {
    let mut signals = Signals::listen()?;
    let mut renderer = Renderer::live();
    loop {
        let update = tokio::select! {
            update = updates.recv() => Some(update.ok_or_else(|| Failure::failed("the session ended early"))?),
            () = signals.wait() => None,
        };
        let Some(update) = update else {
            operations.send(Operation::Cancel).ok();
            continue;
        };

        let event = match update {
            Update::Event(event) => event,
            Update::Refused(refusal) => return Err(refusal.into()),
            Update::Text(text) if json => {
                print_json(&ending_without_run(
                    RunStatus::Completed,
                    "the command has answered",
                    text,
                ));
                return Ok(Exit::Completed);
            }
            Update::Text(text) => {
                terminal::say(text);
                return Ok(Exit::Completed);
            }
            Update::Notice(text) => {
                terminal::note(text);
                continue;
            }
            _ => continue,
        };
        if json {
            print_json(&event)
        } else {
            renderer.show(&event.kind)
        }
        match event.kind {
            EventKind::RunFinished(finished) => return Ok(finished.status.into()),
            other => questions::answer(other, &operations),
        }
    }
}

pub fn print_json(event: &Event) {
    if let Ok(line) = serde_json::to_string(event) {
        terminal::write(io::stdout(), &terminal::inert(&(line + "\n")));
    }
}

/// So that a reader of `--json` always gets an ending.
fn ending_without_run(status: RunStatus, reason: &str, answer: String) -> Event {
    let outcome = (status == RunStatus::Completed).then_some(Outcome::Unchecked);
    let finished =
        RunFinished { status, reason: reason.into(), outcome, answer, receipt: Receipt::default() };
    Event {
        kind: EventKind::RunFinished(finished),
        seq: 1,
        run: 1,
        time: jiff::Timestamp::now().as_millisecond(),
    }
}
