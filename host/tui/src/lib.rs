//! The terminal client. It sends operations, shows updates, and knows nothing else of the host.
//!
//! [`app`] is the state, which keys and updates change. [`transcript`] turns events into finished rows,
//! which go to the terminal's own scrollback once, and [`view`] draws the live area below them.
//! Only [`client`] and [`terminal`] touch the terminal.

mod app;
mod client;
mod code;
mod commands;
mod composer;
mod markdown;
mod pager;
mod panel;
mod reports;
mod terminal;
#[cfg(test)]
mod tests;
mod text;
mod transcript;
mod view;
mod words;

use deepreef_protocol::{Operation, Task, Update};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};

/// Runs until the user leaves. `first` is started once the first-run questions are over.
pub async fn run(
    operations: UnboundedSender<Operation>,
    updates: UnboundedReceiver<Update>,
    first: Option<Task>,
) -> std::io::Result<()> {
    client::Client::new(operations, first)?.run(updates).await
}
