//! The process that starts one command and stays until all its descendants are gone.

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::fs::{Access, access};
use rustix::process::{Pid, getppid};

use super::family::{self, Watch};
use super::placeholder::Held;
use super::platform::Confinement;
use crate::Stdio;
use crate::wire::{self, Failure, Request, Setup};

/// What belongs to a command for as long as any of its processes lives.
pub(super) struct Channels {
    pub report: UnixStream,
    pub lifeline: UnixStream,
    pub placeholders: Vec<Held>,
}

impl Channels {
    pub fn release(&self) {
        self.placeholders.iter().for_each(Held::release);
    }
}

pub(super) fn run(
    setup: &Setup,
    confinement: &Confinement,
    request: &Request,
    stdio: Stdio,
    channels: &Channels,
) -> io::Result<()> {
    let spawner = getppid();
    family::adopt_orphans()?;
    let watch = Watch::new()?;
    // Mounts, Landlock, seccomp and capabilities all belong to a thread. So one thread enters the
    // jail and starts the program, which needs no second fork, and this one stays outside.
    let launched = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().spawn_scoped(scope, || {
            let entered = confinement.enter_command(setup, &request.policy);
            entered.map_err(|error| Failure::Launch(error.to_string()))?;
            launch(&setup.workspace, request, stdio)
        })?;
        thread.join().unwrap_or_else(|_| Err(Failure::Launch("the launcher panicked".into())))
    });
    if launched.is_err() {
        channels.release();
    }
    // The agent may have stopped listening, which changes nothing here.
    let _ = wire::send(&channels.report, &launched.as_ref().map(drop));
    let Ok(first) = launched else { return Ok(()) };

    let remain = || {
        let mut exit = None;
        let children = family::reap(|pid, status| {
            if pid == first && !status.stopped() {
                exit = Some(status);
            }
        });
        let remain = children || family::group_lingers(first);
        if !remain {
            channels.release();
        }
        if let Some(status) = exit {
            let _ = (&channels.report)
                .write_all(&[&status.as_raw().to_ne_bytes()[..], &[remain.into()]].concat());
        }
        remain
    };
    let mut lifeline = Some(&channels.lifeline);
    while remain() {
        let mut ordered = false;
        if watch.sleep(lifeline.map(AsFd::as_fd))? {
            // A lifeline that closes without a byte means only that the agent dropped its handle.
            ordered = matches!((&channels.lifeline).read(&mut [0]), Ok(1));
            lifeline = None;
        }
        if ordered || getppid() != spawner {
            family::end(Some(first), remain);
        }
    }
    Ok(())
}

fn launch(workspace: &Path, request: &Request, stdio: Stdio) -> Result<Pid, Failure> {
    let name = request.program.to_string_lossy();
    let failed = |error: io::Error| Failure::Launch(format!("{name}: {error}"));
    std::env::set_current_dir(workspace).map_err(failed)?;
    let program = find(request).ok_or_else(|| Failure::NotFound(name.to_string()))?;
    let child = Command::new(program)
        .arg0(&request.program)
        .args(&request.arguments)
        .env_clear()
        .envs(request.environment.iter().map(|(name, value)| (name, value)))
        .process_group(0)
        .stdin(stdio.stdin)
        .stdout(stdio.stdout)
        .stderr(stdio.stderr)
        .spawn()
        .map_err(failed)?;
    Ok(Pid::from_child(&child))
}

/// Searches the command's own `PATH`. Left to `Command`, that would cost a full fork.
fn find(request: &Request) -> Option<PathBuf> {
    let program = Path::new(&request.program);
    if request.program.as_encoded_bytes().contains(&b'/') {
        return program.exists().then(|| program.to_owned());
    }
    let (_, path) = request.environment.iter().find(|(name, _)| name == OsStr::new("PATH"))?;
    std::env::split_paths(path)
        .map(|folder| Path::new(".").join(folder).join(program))
        .find(|file| file.is_file() && access(file, Access::EXEC_OK).is_ok())
}
