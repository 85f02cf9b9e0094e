//! A server in the jail, with one message on each line of its input and output.

use deepreef_server_pipe::Pipe;
use serde_json::Value;

use super::lines::Lines;
use super::{Deadline, Transport, messages};
use crate::fault::Fault;

const LAST_WORDS_BYTES: usize = 2000;

pub struct Stdio {
    pipe: Pipe,
    lines: Lines,
}

impl Stdio {
    pub fn start() -> Result<Self, Fault> {
        Ok(Self { pipe: Pipe::start(LAST_WORDS_BYTES)?, lines: Lines::default() })
    }
}

impl Transport for Stdio {
    fn send(&mut self, message: &Value, _: Deadline) -> Result<(), Fault> {
        self.pipe.send(format!("{message}\n").as_bytes());
        Ok(())
    }

    fn receive(&mut self, deadline: Deadline) -> Result<Vec<Value>, Fault> {
        let bytes = self.pipe.receive(deadline.left());
        let bytes = bytes.map_err(|how| Fault::Lost(format!("It {how}.{}", self.last_words())))?;
        let mut found = Vec::new();
        for line in self.lines.feed(&bytes)? {
            match messages(&line) {
                none if none.is_empty() => self.pipe.overhear(&line),
                some => found.extend(some),
            }
        }
        Ok(found)
    }

    fn last_words(&mut self) -> String {
        match self.pipe.last_words().as_str() {
            "" => String::new(),
            printed => format!(" It last printed:\n{printed}"),
        }
    }
}
