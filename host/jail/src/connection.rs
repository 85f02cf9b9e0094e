//! The agent's end of one helper process.

use std::io;
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{self, Command};

use crate::wire::{self, Failure, HELPER_FLAG, Ready, Request, Setup};
use crate::{Child, JailError, Stdio};

/// The helper ends every command when `control` closes, however the agent ends.
pub(crate) struct Connection {
    control: UnixStream,
    process: process::Child,
    pub ready: Ready,
    pub view: Option<OwnedFd>,
}

impl Connection {
    pub fn open(setup: &Setup) -> Result<Self, JailError> {
        let (control, theirs) = UnixStream::pair()?;
        let process = Command::new(this_executable()?)
            .arg0("deepreef")
            .arg(HELPER_FLAG)
            .env_clear()
            .current_dir("/")
            .stdin(OwnedFd::from(theirs))
            .stdout(process::Stdio::null())
            .stderr(process::Stdio::null())
            .spawn()?;
        let mut connection = Self { control, process, ready: Ready::default(), view: None };
        wire::send(&connection.control, setup)?;
        connection.ready = wire::receive::<Result<Ready, Failure>>(&connection.control)??;
        if matches!(setup.view, Some(wire::Source::Overlay { .. })) {
            connection.view = wire::receive_fds(&connection.control)?.and_then(|mut fds| fds.pop());
        }
        Ok(connection)
    }

    pub fn spawn(&self, request: &Request, stdio: Stdio) -> Result<Child, JailError> {
        let (report, their_report) = UnixStream::pair()?;
        let (lifeline, their_lifeline) = UnixStream::pair()?;
        let fds: [OwnedFd; wire::COMMAND_FDS] =
            [stdio.stdin, stdio.stdout, stdio.stderr, their_report.into(), their_lifeline.into()];
        wire::send_fds(&self.control, &fds.each_ref().map(AsFd::as_fd))?;
        drop(fds);
        wire::send(&report, request)?;
        match wire::receive::<Result<(), Failure>>(&report) {
            Ok(started) => started?,
            // The command killed its supervisor before that could answer. `Child` reports it.
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {}
            Err(error) => return Err(error.into()),
        }
        Ok(Child::new(report, lifeline))
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let _ = self.control.shutdown(Shutdown::Both);
        let _ = self.process.wait();
    }
}

/// The program to start as a helper of this one.
pub fn this_executable() -> io::Result<PathBuf> {
    // The link still names this very build after an upgrade has replaced the file.
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}
