//! The helper on systems other than Linux, where it only supervises: a Seatbelt profile is part of
//! the command line.

use std::io;
use std::os::fd::OwnedFd;

use rustix::process::Pid;

use crate::wire::{Failure, Policy, Ready, Setup};

pub(super) struct Confinement;

impl Confinement {
    pub fn prepare(_: &Setup) -> Result<Self, Failure> {
        Ok(Self)
    }

    pub fn enter_session(&mut self, _: &Setup) -> Result<(Ready, Option<OwnedFd>), Failure> {
        Ok((Ready::default(), None))
    }

    pub fn enter_command(&self, _: &Setup, _: &Policy) -> io::Result<()> {
        Ok(())
    }
}

pub(super) fn close_inherited_files() {
    let names = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let fds: Vec<i32> =
        names.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for fd in fds.into_iter().filter(|fd| *fd > 2) {
        // SAFETY: this runs first in the process, so nothing in it owns these descriptors.
        unsafe { libc::close(fd) };
    }
}

/// Orphans cannot be adopted here, so a command's process group is all that is known of it.
pub(super) fn parents() -> Vec<(Pid, Pid)> {
    Vec::new()
}
