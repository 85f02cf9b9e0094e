//! `deepreef run`: a client of operations and events, like any other.

mod input;
mod questions;
mod receipt;
mod render;

use std::io;

use deepreef_protocol::{
    Budget, Event, EventKind, Operation, Receipt, RunFinished, RunStatus, Task,
};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

pub use receipt::bill;
pub use render::Renderer;

use crate::args::RunArgs;
use crate::failure::{Exit, Failure, Result};
use crate::place::Place;
use crate::wiring::{self, Wired};
use crate::{logging, terminal};

pub async fn run(place: &Place, args: RunArgs) -> Result<Exit> {
    let prompt = input::prompt(&args)?;
    let (event_sender, events) = unbounded_channel();
    let title = prompt.as_ref().map_or("", |prompt| &prompt.text);
    let wired = wiring::wire(place, &args, title, !args.image.is_empty(), event_sender).await;
    let Wired { session, checks, protect } = wired.inspect_err(|failure| {
        if args.json && failure.exit != Exit::Usage {
            print_json(&never_started(failure));
        }
    })?;

    let (operations, operation_receiver) = unbounded_channel();
    let task = Task {
        prompt,
        checks,
        protect,
        max_steps: args.max_steps.map(|steps| steps.get()),
        persist: args.goal,
        talk_to: None,
        budget: Budget { tokens: args.token_budget, cost: args.cost_budget },
    };
    operations.send(Operation::Start(task)).ok();
    let (exit, ()) =
        tokio::join!(follow(events, operations, args.json), session.serve(operation_receiver));
    exit
}

/// Shows the run, answers for the user, and turns a signal into a cancellation.
async fn follow(
    mut events: UnboundedReceiver<Event>,
    operations: UnboundedSender<Operation>,
    json: bool,
) -> Result<Exit> {
    let listen = |kind| signal(kind).map_err(Failure::failed);
    let (mut interrupt, mut terminate, mut hangup) = (
        listen(SignalKind::interrupt())?,
        listen(SignalKind::terminate())?,
        listen(SignalKind::hangup())?,
    );
    let mut renderer = Renderer::live();
    let mut is_cancelling = false;
    loop {
        let event = tokio::select! {
            event = events.recv() => Some(event.ok_or_else(|| Failure::failed("the session ended early"))?),
            _ = interrupt.recv() => None,
            _ = terminate.recv() => None,
            _ = hangup.recv() => None,
        };
        let Some(event) = event else {
            if std::mem::replace(&mut is_cancelling, true) {
                // Safe at any moment: the log and the journal are made for a kill, and the jail ends with us.
                std::process::exit(Exit::Cancelled as i32);
            }
            operations.send(Operation::Cancel).ok();
            continue;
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
fn never_started(failure: &Failure) -> Event {
    let finished = RunFinished {
        status: RunStatus::Failed,
        reason: logging::redact(&failure.message),
        outcome: None,
        answer: String::new(),
        receipt: Receipt::default(),
    };
    Event {
        kind: EventKind::RunFinished(finished),
        seq: 1,
        run: 1,
        time: jiff::Timestamp::now().as_millisecond(),
    }
}
