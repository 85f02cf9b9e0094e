//! What one command is, and what it is granted.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, PipeReader};
use std::os::fd::OwnedFd;
use std::path::PathBuf;

/// A command and its grant. It starts in the workspace. The default grants nothing.
#[derive(Clone, Debug, Default)]
pub struct Spec {
    pub argv: Vec<OsString>,
    /// Variables of its own, on top of those that every command gets.
    pub env: Vec<(OsString, OsString)>,
    /// Readable paths, relative to the workspace; `.` is all of it.
    pub read: Vec<PathBuf>,
    /// Writable paths, likewise. A path that does not exist grants nothing.
    pub write: Vec<PathBuf>,
    /// Secret files and folders, relative to the workspace. They cannot be read, changed or moved,
    /// and the folders above them cannot be renamed.
    pub hide: Vec<PathBuf>,
    /// More paths to keep read-only, such as the `.git` of each nested repository.
    pub protect: Vec<PathBuf>,
    /// Use the host's network in place of the session's loopback.
    pub network: bool,
    /// Let git record history. Its config and hooks stay read-only.
    pub git_write: bool,
    /// See the workspace under [`Jail::scratch_layer`](crate::Jail::scratch_layer), which also
    /// takes every change. One such command may run at a time.
    pub on_scratch_layer: bool,
    /// Leave the jail. The environment is still scrubbed and the processes still supervised.
    pub unconfined: bool,
}

/// A command's standard streams.
#[derive(Debug)]
pub struct Stdio {
    pub stdin: OwnedFd,
    pub stdout: OwnedFd,
    pub stderr: OwnedFd,
}

impl Stdio {
    /// No input, and both outputs into one pipe, whose other end comes with it.
    pub fn collected() -> io::Result<(Self, PipeReader)> {
        let (stdin, (reader, writer)) = (File::open("/dev/null")?.into(), io::pipe()?);
        Ok((Self { stdin, stdout: writer.try_clone()?.into(), stderr: writer.into() }, reader))
    }
}
