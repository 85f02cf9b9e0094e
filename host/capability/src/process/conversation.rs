//! A program that a plugin talks with, over streams that never block it.

use std::io;
use std::process::ExitStatus;
use std::sync::Arc;

use deepreef_jail::{Child, Stdio};
use futures_util::FutureExt;
use tokio::net::unix::pipe::{self, Receiver, Sender};
use tokio::runtime::Handle;

use super::Command;
use crate::Call;
use crate::error::{Result, failed};

const READ_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
pub enum Channel {
    Stdout,
    Stderr,
}

#[derive(Clone, Copy)]
pub enum Readiness {
    Stdin,
    Output(Channel),
    Exit,
}

pub struct Conversation {
    child: Arc<Child>,
    stdin: Option<Sender>,
    stdout: Receiver,
    stderr: Receiver,
}

impl Call {
    pub async fn converse(&self, command: Command) -> Result<Conversation> {
        let (stdio, pipes) = Pipes::new().map_err(failed)?;
        Ok(pipes.to(self.launch(&command, stdio, false).await?.0))
    }
}

/// The host's ends of a program's streams.
pub(crate) struct Pipes(Sender, Receiver, Receiver);

impl Pipes {
    pub fn new() -> io::Result<(Stdio, Self)> {
        let ((stdin, its_stdin), (its_stdout, stdout), (its_stderr, stderr)) =
            (pipe::pipe()?, pipe::pipe()?, pipe::pipe()?);
        let stdio = Stdio {
            stdin: its_stdin.into_blocking_fd()?,
            stdout: its_stdout.into_blocking_fd()?,
            stderr: its_stderr.into_blocking_fd()?,
        };
        Ok((stdio, Self(stdin, stdout, stderr)))
    }

    pub fn to(self, child: Arc<Child>) -> Conversation {
        Conversation { child, stdin: Some(self.0), stdout: self.1, stderr: self.2 }
    }
}

/// An instance that is thrown away drops nothing in order, and its server must not stay behind.
impl Drop for Conversation {
    fn drop(&mut self) {
        if Handle::try_current().is_ok() {
            self.child.terminate().now_or_never();
        }
    }
}

impl Conversation {
    pub fn write(&self, bytes: &[u8]) -> Result<usize> {
        let stdin = self.stdin.as_ref().ok_or_else(|| failed("The program's input is closed."))?;
        match stdin.try_write(bytes) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(0),
            written => written.map_err(failed),
        }
    }

    pub fn close_stdin(&mut self) {
        self.stdin = None;
    }

    /// `None` at the end of the stream.
    pub fn read(&self, channel: Channel, max: usize) -> Result<Option<Vec<u8>>> {
        let mut bytes = vec![0; max.min(READ_BYTES)];
        let length = match self.output(channel).try_read(&mut bytes) {
            Ok(0) if max > 0 => return Ok(None),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => 0,
            length => length.map_err(failed)?,
        };
        bytes.truncate(length);
        Ok(Some(bytes))
    }

    pub fn status(&self) -> Option<ExitStatus> {
        self.child.status()
    }

    /// An error counts as ready: the next read or write reports it.
    pub async fn ready(&self, readiness: Readiness) {
        match (readiness, &self.stdin) {
            (Readiness::Stdin, Some(stdin)) => stdin.writable().await.ok(),
            (Readiness::Stdin, None) => None,
            (Readiness::Output(channel), _) => self.output(channel).readable().await.ok(),
            (Readiness::Exit, _) => self.child.wait().await.ok().map(drop),
        };
    }

    pub async fn end(self) {
        if let Err(error) = self.child.terminate().await {
            tracing::warn!(%error, "cannot end a program");
        }
    }

    fn output(&self, channel: Channel) -> &Receiver {
        match channel {
            Channel::Stdout => &self.stdout,
            Channel::Stderr => &self.stderr,
        }
    }
}
