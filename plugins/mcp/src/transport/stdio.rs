//! A server in the jail, with one message on each line of its input and output.

use deepreef_sdk::process::{self, Channel, Child, Interest, Readiness, Status};
use deepreef_sdk::{LastWords, declared};
use serde_json::Value;

use super::lines::Lines;
use super::{Deadline, Transport, messages};
use crate::fault::Fault;

const CHUNK_BYTES: u32 = 64 << 10;
const LAST_WORDS_BYTES: usize = 2000;
/// A server's exit and the end of its output do not come in any set order.
const LINGER_MS: u32 = 200;

pub struct Stdio {
    child: Child,
    /// Kept across requests, so that one given up half way does not garble the next.
    unsent: Vec<u8>,
    lines: Lines,
    /// The end of its stderr, and of whatever on its stdout was not a message.
    printed: LastWords,
}

impl Stdio {
    pub fn start() -> Result<Self, Fault> {
        Ok(Self {
            child: declared::start()?,
            unsent: Vec::new(),
            lines: Lines::default(),
            printed: LastWords::new(LAST_WORDS_BYTES),
        })
    }

    fn wait(&self, events: &[Readiness], millis: u32) -> Option<Readiness> {
        let interest = |&readiness| Interest { child: &self.child, readiness };
        let first = process::poll(&events.iter().map(interest).collect::<Vec<_>>(), millis)?;
        events.get(first as usize).copied()
    }

    /// Writes what fits. The rest goes while receiving, since a server may not read until it is read.
    fn flush(&mut self) -> Result<(), Fault> {
        if !self.unsent.is_empty() {
            let chunk = &self.unsent[..self.unsent.len().min(CHUNK_BYTES as usize)];
            let Ok(written) = self.child.write(chunk) else { return Err(self.ended()) };
            self.unsent.drain(..written as usize);
        }
        Ok(())
    }

    fn ended(&mut self) -> Fault {
        self.wait(&[Readiness::Exit], LINGER_MS);
        self.wait(&[Readiness::Stderr], LINGER_MS);
        let how = match self.child.status() {
            Status::Exited(code) => format!("It exited with status {code}."),
            Status::Signalled(signal) => format!("It was ended by signal {signal}."),
            Status::Running => "It closed its input or output.".to_owned(),
        };
        Fault::Lost(how + &self.last_words())
    }
}

impl Transport for Stdio {
    fn send(&mut self, message: &Value, _: Deadline) -> Result<(), Fault> {
        self.unsent.extend(message.to_string().bytes().chain([b'\n']));
        self.flush()
    }

    fn receive(&mut self, deadline: Deadline) -> Result<Vec<Value>, Fault> {
        let mut events = vec![Readiness::Stdout, Readiness::Exit];
        events.extend(self.printed.is_open().then_some(Readiness::Stderr));
        events.extend((!self.unsent.is_empty()).then_some(Readiness::Stdin));
        // A process that it left behind may hold its output open for ever.
        if self.wait(&events, deadline.millis()) == Some(Readiness::Exit)
            && self.wait(&[Readiness::Stdout], LINGER_MS).is_none()
        {
            return Err(self.ended());
        }

        self.printed.read(&self.child);
        self.flush()?;
        let Some(bytes) = self.child.read(Channel::Stdout, CHUNK_BYTES)? else {
            return Err(self.ended());
        };
        let mut found = Vec::new();
        for line in self.lines.feed(&bytes)? {
            match messages(&line) {
                none if none.is_empty() => self.printed.keep(&[&line, &b"\n"[..]].concat()),
                some => found.extend(some),
            }
        }
        Ok(found)
    }

    fn last_words(&mut self) -> String {
        self.printed.read(&self.child);
        match self.printed.text().as_str() {
            "" => String::new(),
            printed => format!(" It last printed:\n{printed}"),
        }
    }
}
