//! The two ways that messages travel.

mod events;
mod http;
mod lines;
mod stdio;

use std::time::{Duration, Instant};

use deepreef_sdk::context;
use serde_json::Value;

pub use http::Http;
pub use stdio::Stdio;

use crate::fault::Fault;

pub const MESSAGE_BYTES: usize = 8 << 20;

pub trait Transport {
    fn send(&mut self, message: &Value, deadline: Deadline) -> Result<(), Fault>;

    /// Messages that have arrived, perhaps none. It waits no later than `deadline`.
    fn receive(&mut self, deadline: Deadline) -> Result<Vec<Value>, Fault>;

    /// The handshake has settled on this version of the protocol.
    fn agree(&mut self, _version: &str) {}

    /// The handshake is over, so the server may speak unasked.
    fn listen(&mut self) {}

    /// Whether what the server says unasked has stopped arriving since [`Self::listen`].
    fn has_stopped_listening(&self) -> bool {
        false
    }

    /// The last request's answer is no longer awaited.
    fn settle(&mut self) {}

    /// What the server has printed apart from messages, as a sentence to append.
    fn last_words(&mut self) -> String {
        String::new()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Deadline(Instant);

impl Deadline {
    pub fn after(wait: Duration) -> Self {
        Self(Instant::now() + wait)
    }

    /// Fails once the time is up, or the user has cancelled.
    pub fn check(self) -> Result<(), Fault> {
        if self.millis() == 0 || context::is_cancelled() { Err(Fault::Abandoned) } else { Ok(()) }
    }

    fn left(self) -> Duration {
        self.0.saturating_duration_since(Instant::now())
    }

    fn millis(self) -> u32 {
        self.left().as_millis().try_into().unwrap_or(u32::MAX)
    }
}

/// The messages in a line, an event or a body: one, a batch, or none if it is something else.
fn messages(bytes: &[u8]) -> Vec<Value> {
    let mut all = match serde_json::from_str(&String::from_utf8_lossy(bytes)) {
        Ok(Value::Array(batch)) => batch,
        other => Vec::from_iter(other),
    };
    all.retain(|message| message.get("jsonrpc").is_some());
    all
}
