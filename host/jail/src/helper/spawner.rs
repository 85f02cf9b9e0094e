//! The process that lasts for the session and forks a supervisor for each command.

use std::collections::HashMap;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::process::{Pid, Signal, kill_process};

use super::family::{self, Watch};
use super::placeholder::Held;
use super::platform::Confinement;
use super::supervisor::{self, Channels};
use crate::Stdio;
use crate::wire::{self, Failure, Ready, Request, Setup};

/// Serves the agent until it closes `control`. Only the `first` spawner has a set-up to answer.
pub(super) fn run(
    setup: &Setup,
    confinement: &mut Confinement,
    control: &UnixStream,
    first: bool,
) -> io::Result<()> {
    family::adopt_orphans()?;
    let (ready, view) = match confinement.enter_session(setup) {
        Ok(entered) => entered,
        Err(failure) => return wire::send(control, &Err::<Ready, Failure>(failure)),
    };
    if first {
        wire::send(control, &Ok::<Ready, Failure>(ready))?;
    }
    if let Some(view) = view {
        wire::send_fds(control, &[view.as_fd()])?;
    }
    let mut spawner = Spawner { setup, confinement, commands: HashMap::new() };
    let outcome = spawner.serve(control);
    spawner.finish();
    outcome
}

struct Spawner<'a> {
    setup: &'a Setup,
    confinement: &'a Confinement,
    /// By supervisor. The copies kept here outlast one that is killed, so the agent hears of the
    /// end, and placeholders go, only once its processes are gone.
    commands: HashMap<Pid, Channels>,
}

impl Spawner<'_> {
    fn serve(&mut self, control: &UnixStream) -> io::Result<()> {
        let watch = Watch::new()?;
        loop {
            if watch.sleep(Some(control.as_fd()))? {
                let Some(fds) = wire::receive_fds(control)? else { return Ok(()) };
                self.start(fds);
            }
            self.collect();
        }
    }

    fn start(&mut self, fds: Vec<OwnedFd>) {
        let Ok([stdin, stdout, stderr, report, lifeline]) = <[_; wire::COMMAND_FDS]>::try_from(fds)
        else {
            return;
        };
        let mut channels =
            Channels { report: report.into(), lifeline: lifeline.into(), placeholders: Vec::new() };
        match self.fork_supervisor(&mut channels, Stdio { stdin, stdout, stderr }) {
            Ok(supervisor) => drop(self.commands.insert(supervisor, channels)),
            Err(error) => {
                channels.release();
                let _ =
                    wire::send(&channels.report, &Err::<(), _>(Failure::Launch(error.to_string())));
            }
        }
    }

    fn fork_supervisor(&mut self, channels: &mut Channels, stdio: Stdio) -> io::Result<Pid> {
        let request: Request = wire::receive(&channels.report)?;
        for placeholder in &request.policy.placeholders {
            channels.placeholders.extend(Held::take(placeholder)?);
        }
        family::fork(|| {
            // Another command's sockets must close when that command ends.
            self.commands.clear();
            supervisor::run(self.setup, self.confinement, &request, stdio, channels)
        })
    }

    fn collect(&mut self) {
        let mut ended = Vec::new();
        let mut strays = false;
        loop {
            family::reap(|pid, status| {
                if status.stopped() {
                    // A stopped supervisor could not end its command.
                    let _ = kill_process(pid, Signal::KILL);
                } else if let Some(channels) = self.commands.remove(&pid) {
                    strays |= status.exit_status() != Some(0);
                    ended.push(channels);
                }
            });
            if !strays || !family::kill_strays(|pid| self.commands.contains_key(&pid)) {
                break;
            }
        }
        ended.iter().for_each(Channels::release);
    }

    fn finish(self) {
        // Elsewhere only a supervisor can find its command, and ends it once this process is gone.
        if cfg!(target_os = "linux") {
            family::end_all();
        }
        self.commands.values().for_each(Channels::release);
    }
}
