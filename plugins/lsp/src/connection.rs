//! Messages to and from the server's process. Writing never waits, so neither side can block the other.

use std::time::Instant;

use deepreef_sdk::process::{self, Channel, Child, Interest, Readiness, Status};
use deepreef_sdk::{Failure, FailureKind, LastWords, Result, context, declared};
use serde_json::Value;

use crate::frames;

const CHUNK: u32 = 64 << 10;
const LAST_WORDS_BYTES: usize = 600;
/// For a process that has closed its output to exit, and say why.
const EXIT_MS: u32 = 200;

pub struct Connection {
    child: Child,
    outgoing: Vec<u8>,
    incoming: Vec<u8>,
    last_words: LastWords,
    /// Why it is of no more use.
    pub broken: Option<Failure>,
}

impl Connection {
    pub fn start() -> Result<Self> {
        let (outgoing, incoming) = Default::default();
        let last_words = LastWords::new(LAST_WORDS_BYTES);
        let child = declared::start()?;
        Ok(Self { child, outgoing, incoming, last_words, broken: None })
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.outgoing.extend(frames::encode(&message));
        self.write();
    }

    /// The next message, or `None` at `deadline`.
    pub fn receive(&mut self, deadline: Instant) -> Result<Option<Value>> {
        while let Some(left) = deadline.checked_duration_since(Instant::now()) {
            if context::is_cancelled() {
                return Err(FailureKind::Failed.because("Cancelled."));
            }
            self.write();
            match frames::take(&mut self.incoming) {
                Ok(None) => self.read(left.as_millis() as u32 + 1)?,
                Ok(message) => return Ok(message),
                Err(what) => return Err(self.give_up(&what)),
            }
        }
        Ok(None)
    }

    /// Marks the connection as broken. `what` is what the server did.
    pub fn give_up(&mut self, what: &str) -> Failure {
        let message = format!("The language server {what}.\n{}", self.last_words.text());
        self.broken.insert(FailureKind::Failed.because(message.trim_end())).clone()
    }

    fn write(&mut self) {
        while !self.outgoing.is_empty() {
            match self.child.write(&self.outgoing[..self.outgoing.len().min(CHUNK as usize)]) {
                Ok(0) => break,
                Ok(written) => drop(self.outgoing.drain(..written as usize)),
                // It has stopped, and reading will tell how.
                Err(_) => self.outgoing.clear(),
            }
        }
    }

    fn read(&mut self, timeout_ms: u32) -> Result<()> {
        let wanted = [
            Some(Readiness::Stdout),
            Some(Readiness::Exit),
            self.last_words.is_open().then_some(Readiness::Stderr),
            (!self.outgoing.is_empty()).then_some(Readiness::Stdin),
        ];
        self.wait(wanted.into_iter().flatten(), timeout_ms);
        self.last_words.read(&self.child);
        match self.child.read(Channel::Stdout, CHUNK)? {
            Some(bytes) if !bytes.is_empty() => self.incoming.extend(bytes),
            Some(_) if matches!(self.child.status(), Status::Running) => {}
            _ => return Err(self.ended()),
        }
        Ok(())
    }

    fn ended(&mut self) -> Failure {
        self.wait([Readiness::Exit], EXIT_MS);
        self.last_words.read(&self.child);
        self.give_up(&match self.child.status() {
            Status::Exited(status) => format!("exited with status {status}"),
            Status::Signalled(signal) => format!("was ended by signal {signal}"),
            Status::Running => "closed its output".to_owned(),
        })
    }

    fn wait(&self, wanted: impl IntoIterator<Item = Readiness>, timeout_ms: u32) {
        let interest = |readiness| Interest { child: &self.child, readiness };
        process::poll(&Vec::from_iter(wanted.into_iter().map(interest)), timeout_ms);
    }
}
