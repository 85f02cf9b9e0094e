//! The signals that ask a program to end. The first cancels the work, so that its ending is logged.

use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::failure::{Exit, Failure, Result};

pub struct Signals {
    interrupt: Signal,
    terminate: Signal,
    hangup: Signal,
    has_come: bool,
}

impl Signals {
    pub fn listen() -> Result<Self> {
        let listen = |kind| signal(kind).map_err(Failure::failed);
        Ok(Self {
            interrupt: listen(SignalKind::interrupt())?,
            terminate: listen(SignalKind::terminate())?,
            hangup: listen(SignalKind::hangup())?,
            has_come: false,
        })
    }

    /// Returns at the first. A second ends the process.
    pub async fn wait(&mut self) {
        tokio::select! {
            _ = self.interrupt.recv() => {}
            _ = self.terminate.recv() => {}
            _ = self.hangup.recv() => {}
        }
        if std::mem::replace(&mut self.has_come, true) {
            // Safe at any moment: the log and the journal are made for a kill, and the jail ends with us.
            std::process::exit(Exit::Cancelled as i32);
        }
    }
}
