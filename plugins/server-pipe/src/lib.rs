//! What the `mcp` and `lsp` plugins share: bytes to and from a declared server in the jail.
//!
//! A server may not read until it has been read, so writing never waits. What does not fit goes
//! out while its output is awaited.

use std::fmt;
use std::time::Duration;

use deepreef_sdk::process::{self, Channel, Child, Interest, Readiness, Status};
use deepreef_sdk::{LastWords, Result, declared};

const CHUNK_BYTES: usize = 64 << 10;
/// A server's exit and the end of its output do not come in any set order.
const LINGER: Duration = Duration::from_millis(200);

/// The server ends when this is dropped.
pub struct Pipe {
    child: Child,
    /// Kept across requests, so that one given up half way does not garble the next.
    unsent: Vec<u8>,
    /// It has closed its input.
    is_deaf: bool,
    printed: LastWords,
}

/// How a server came to be of no more use. It reads as the rest of a sentence about the server.
pub struct Ended(Status);

impl Pipe {
    /// Starts the entry's command. That many bytes are kept of the end of its error stream.
    pub fn start(last_words_bytes: usize) -> Result<Self> {
        let (child, printed) = (declared::start()?, LastWords::new(last_words_bytes));
        Ok(Self { child, unsent: Vec::new(), is_deaf: false, printed })
    }

    /// If the server is gone, the next [`Self::receive`] says so.
    pub fn send(&mut self, bytes: &[u8]) {
        self.unsent.extend_from_slice(bytes);
        self.flush();
    }

    /// What has arrived, perhaps nothing. All that the server wrote comes before its end does.
    pub fn receive(&mut self, patience: Duration) -> Result<Vec<u8>, Ended> {
        if !self.is_deaf {
            let mut events = vec![Readiness::Stdout, Readiness::Exit];
            events.extend(self.printed.is_open().then_some(Readiness::Stderr));
            events.extend((!self.unsent.is_empty()).then_some(Readiness::Stdin));
            self.wait(&events, patience);
        }
        self.printed.read(&self.child);
        self.flush();

        // A process that it left behind may hold its output open for ever.
        let is_gone = self.is_deaf || !matches!(self.child.status(), Status::Running);
        if is_gone {
            self.wait(&[Readiness::Stdout], LINGER);
        }
        match self.child.read(Channel::Stdout, CHUNK_BYTES as u32) {
            Ok(Some(bytes)) if !(is_gone && bytes.is_empty()) => Ok(bytes),
            _ => {
                self.wait(&[Readiness::Exit], LINGER);
                self.wait(&[Readiness::Stderr], LINGER);
                Err(Ended(self.child.status()))
            }
        }
    }

    /// Counts a line of its output that was no message among its last words.
    pub fn overhear(&mut self, line: &[u8]) {
        self.printed.keep(&[line, b"\n"].concat());
    }

    pub fn last_words(&mut self) -> String {
        self.printed.read(&self.child);
        self.printed.text()
    }

    fn flush(&mut self) {
        while !self.unsent.is_empty() {
            match self.child.write(&self.unsent[..self.unsent.len().min(CHUNK_BYTES)]) {
                Ok(0) => break,
                Ok(written) => drop(self.unsent.drain(..written as usize)),
                Err(_) => (self.unsent, self.is_deaf) = (Vec::new(), true),
            }
        }
    }

    fn wait(&self, events: &[Readiness], patience: Duration) {
        let interest = |&readiness| Interest { child: &self.child, readiness };
        // Rounded up, so that a caller's last moment is not spent spinning.
        let millis = patience.as_micros().div_ceil(1000).try_into().unwrap_or(u32::MAX);
        process::poll(&Vec::from_iter(events.iter().map(interest)), millis);
    }
}

impl fmt::Display for Ended {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            Status::Exited(code) => write!(f, "exited with status {code}"),
            Status::Signalled(signal) => write!(f, "was ended by signal {signal}"),
            Status::Running => f.write_str("closed its input or output"),
        }
    }
}
