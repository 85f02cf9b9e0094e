//! The agent's hold on a running module. Dropping it ends the process.

use std::io;
use std::process::Stdio;

use serde::Serialize;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};

use crate::wire::{self, MAX_FRAME, Message, RUNNER_FLAG};
use crate::{ExtismError, Job, Request, Response};

pub struct Guest {
    stdin: ChildStdin,
    stdout: ChildStdout,
    _process: Child,
}

pub enum Step {
    Log(String),
    /// It waits for [`Guest::answer`].
    Http(Request),
    Done(String),
}

impl Guest {
    /// Returns once the module is compiled, when its own code is about to run.
    pub async fn start(job: &Job) -> Result<Self, ExtismError> {
        crate::ensure_built_in()?;
        let spawn = || {
            // The crate has variables that write dumps and let a module print.
            let mut process = Command::new(deepreef_jail::this_executable()?)
                .arg(RUNNER_FLAG)
                .env_clear()
                .current_dir("/")
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .kill_on_drop(true)
                .spawn()?;
            let pipes = process.stdin.take().zip(process.stdout.take());
            let (stdin, stdout) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
            Ok(Self { stdin, stdout, _process: process })
        };
        let mut guest = spawn().map_err(ExtismError::NoProcess)?;
        guest.send(job).await?;
        match guest.receive().await? {
            Message::Compiled => Ok(guest),
            _ => Err(ExtismError::Crashed),
        }
    }

    pub async fn step(&mut self) -> Result<Step, ExtismError> {
        match self.receive().await? {
            Message::Log(line) => Ok(Step::Log(line)),
            Message::Http(request) => Ok(Step::Http(request)),
            Message::Done(output) => Ok(Step::Done(output)),
            Message::Compiled | Message::Failed(_) => Err(ExtismError::Crashed),
        }
    }

    pub async fn answer(&mut self, response: &Response) -> Result<(), ExtismError> {
        self.send(response).await
    }

    async fn send(&mut self, value: &impl Serialize) -> Result<(), ExtismError> {
        let frame = wire::frame(value).map_err(|error| ExtismError::Failed(error.to_string()))?;
        self.stdin.write_all(&frame).await.map_err(|_| ExtismError::Crashed)
    }

    async fn receive(&mut self) -> Result<Message, ExtismError> {
        let read = async {
            let length = self.stdout.read_u32().await.ok().filter(|length| *length <= MAX_FRAME)?;
            let mut bytes = vec![0; length as usize];
            self.stdout.read_exact(&mut bytes).await.ok()?;
            postcard::from_bytes(&bytes).ok()
        };
        match read.await.ok_or(ExtismError::Crashed)? {
            Message::Failed(why) => Err(ExtismError::Failed(why)),
            message => Ok(message),
        }
    }
}
