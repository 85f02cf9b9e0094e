//! The agent's handle on a command and everything that it started.

use std::io;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use rustix::io::Errno;
use rustix::net::{RecvFlags, SendFlags, recv, send};
use tokio::io::Interest;

/// A running command. Dropping it ends nothing: what is left runs until the jail is dropped.
#[derive(Debug)]
pub struct Child {
    /// Comes to hold the wait status, and a byte that is 0 if no other process was left. It is only
    /// ever peeked at, which lets any number of callers wait, and give up, without sharing state.
    report: UnixStream,
    /// A byte written here ends the command. The other end closes when its last process is gone.
    lifeline: UnixStream,
}

impl Child {
    pub(crate) fn new(report: UnixStream, lifeline: UnixStream) -> Self {
        Self { report, lifeline }
    }

    /// How the first process ended, if it has.
    pub fn status(&self) -> Option<ExitStatus> {
        self.peek_status(RecvFlags::DONTWAIT)
    }

    /// Whether any of its processes is left.
    pub fn is_running(&self) -> bool {
        let mut report = [1; 5];
        let _ = recv(&self.report, &mut report, RecvFlags::DONTWAIT | RecvFlags::PEEK);
        report[4] != 0 && self.is_held()
    }

    /// Waits for the first process to end. Cancel-safe.
    pub async fn wait(&self) -> io::Result<ExitStatus> {
        until(&self.report, || self.status()).await
    }

    /// Ends the first process and all its descendants, with TERM and then KILL, and returns once
    /// they are gone. They are ended even if this future is dropped after its first poll.
    pub async fn terminate(&self) -> io::Result<()> {
        // This fails only when nothing is left to end.
        let _ = send(&self.lifeline, &[0], SendFlags::DONTWAIT);
        until(&self.lifeline, || (!self.is_held()).then_some(())).await
    }

    fn is_held(&self) -> bool {
        recv(&self.lifeline, &mut [0], RecvFlags::DONTWAIT) == Err(Errno::AGAIN)
    }

    pub(crate) fn wait_blocking(&self) -> ExitStatus {
        loop {
            if let Some(status) = self.peek_status(RecvFlags::empty()) {
                return status;
            }
        }
    }

    fn peek_status(&self, flags: RecvFlags) -> Option<ExitStatus> {
        let mut status = [0; 4];
        match recv(&self.report, &mut status, flags | RecvFlags::PEEK) {
            Ok((4, _)) => Some(ExitStatus::from_raw(i32::from_ne_bytes(status))),
            Err(Errno::AGAIN | Errno::INTR) => None,
            // The supervisor died without a report, and the helper then kills what it supervised.
            _ => Some(ExitStatus::from_raw(libc::SIGKILL)),
        }
    }
}

/// Tries `check` each time `socket` becomes readable.
async fn until<T>(socket: &UnixStream, check: impl Fn() -> Option<T>) -> io::Result<T> {
    socket.set_nonblocking(true)?;
    let socket = tokio::net::UnixStream::from_std(socket.try_clone()?)?;
    socket.async_io(Interest::READABLE, || check().ok_or(io::ErrorKind::WouldBlock.into())).await
}
