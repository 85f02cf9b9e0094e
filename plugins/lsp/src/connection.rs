//! Messages to and from the server's process.

use std::time::Instant;

use deepreef_sdk::{Failure, FailureKind, Result, context};
use deepreef_server_pipe::Pipe;
use serde_json::Value;

use crate::frames;

const LAST_WORDS_BYTES: usize = 600;

pub struct Connection {
    pipe: Pipe,
    incoming: Vec<u8>,
    /// Why it is of no more use.
    pub broken: Option<Failure>,
}

impl Connection {
    pub fn start() -> Result<Self> {
        Ok(Self { pipe: Pipe::start(LAST_WORDS_BYTES)?, incoming: Vec::new(), broken: None })
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.pipe.send(&frames::encode(&message));
    }

    /// The next message, or `None` at `deadline`.
    pub fn receive(&mut self, deadline: Instant) -> Result<Option<Value>> {
        while let Some(left) = deadline.checked_duration_since(Instant::now()) {
            if context::is_cancelled() {
                return Err(FailureKind::Failed.because("Cancelled."));
            }
            let message = frames::take(&mut self.incoming).map_err(|what| self.give_up(&what))?;
            if message.is_some() {
                return Ok(message);
            }
            let bytes = self.pipe.receive(left).map_err(|how| self.give_up(&how.to_string()))?;
            self.incoming.extend(bytes);
        }
        Ok(None)
    }

    /// Marks the connection as broken. `what` is what the server did.
    pub fn give_up(&mut self, what: &str) -> Failure {
        let message = format!("The language server {what}.\n{}", self.pipe.last_words());
        self.broken.insert(FailureKind::Failed.because(message.trim_end())).clone()
    }
}
