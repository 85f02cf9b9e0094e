//! The helper: this executable, started again to run commands for the agent.
//!
//! ```text
//! agent ── warden ── spawner ── supervisor ── command
//! ```
//!
//! The warden stays outside the jail and cleans up last. The spawner holds what commands share,
//! and forks a supervisor for each. All three adopt orphans, so killing one only hands its
//! processes to the one before, which kills them.

mod family;
mod placeholder;
#[cfg(target_os = "linux")]
#[path = "linux/mod.rs"]
mod platform;
#[cfg(not(target_os = "linux"))]
#[path = "portable.rs"]
mod platform;
mod spawner;
mod supervisor;

use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

use rustix::process::{Pid, Signal, WaitOptions, kill_process, setsid, waitpid};

use crate::wire::{self, Failure, HELPER_FLAG, Ready, Setup};
use crate::{Tier, temp};
use platform::Confinement;

/// Becomes the jail's helper and never returns, if that is what this process was started for.
/// Call it first in `main`, before any thread exists.
pub fn run_helper_if_asked() {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == HELPER_FLAG) {
        std::process::exit(i32::from(warden().is_err()));
    }
}

fn warden() -> io::Result<()> {
    platform::close_inherited_files();
    let control = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let setup: Setup = wire::receive(&control)?;
    // Leaves the terminal, and the process group that its Ctrl-C goes to.
    setsid()?;
    family::adopt_orphans()?;
    let mut confinement = match Confinement::prepare(&setup) {
        Ok(confinement) => confinement,
        Err(failure) => return wire::send(&control, &Err::<Ready, Failure>(failure)),
    };
    let mut first = true;
    loop {
        let spawner = family::fork(|| spawner::run(&setup, &mut confinement, &control, first))?;
        let killed = was_killed(spawner)?;
        family::end_all();
        // A command can kill the spawner only where that is not the first process of a namespace.
        if !killed || setup.tier == Tier::Namespaces {
            break;
        }
        first = false;
    }
    if setup.owns_temp {
        temp::remove(&setup.temp);
    }
    Ok(())
}

fn was_killed(spawner: Pid) -> io::Result<bool> {
    loop {
        match waitpid(Some(spawner), WaitOptions::UNTRACED)? {
            Some((_, status)) if !status.stopped() => return Ok(status.signaled()),
            _ => kill_process(spawner, Signal::KILL)?,
        }
    }
}
