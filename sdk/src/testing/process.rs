//! `process` in a test: real programs, once the manifest allows them. There is no jail.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{self, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::state::{failed, with};
use crate::process::{Channel, Command, JobId, JobReport, Output, Program, Readiness, Status};
use crate::{FailureKind, Result};

const HEAD_BYTES: usize = 4 << 10;
const TAIL_BYTES: usize = 12 << 10;
const TICK: Duration = Duration::from_millis(1);

/// A program and its descendants, which end when this is dropped.
#[derive(Debug)]
struct Family(process::Child);

impl Family {
    fn start(program: &Program, [stdin, stdout, stderr]: [Stdio; 3]) -> Result<Self> {
        let argv = match program {
            Program::Shell(line) => &["bash", "-c", line].map(str::to_owned)[..],
            Program::Argv(argv) => argv,
        };
        let (workspace, home) = with(|state| (state.workspace(), state.root.clone()));
        let mut command = process::Command::new(&argv[0]);
        command.args(&argv[1..]).current_dir(workspace).process_group(0);
        command.env_clear().env("HOME", home).envs(std::env::var_os("PATH").map(|it| ("PATH", it)));
        match command.stdin(stdin).stdout(stdout).stderr(stderr).spawn() {
            Ok(child) => Ok(Self(child)),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Err(FailureKind::NotFound.because(format!("There is no program {}.", argv[0])))
            }
            Err(error) => Err(failed(error)),
        }
    }

    /// It is not reaped, so its id stays the group's until the group is ended.
    fn status(&self) -> Status {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let Ok(Some(end)) = waitid(WaitId::Pid(Pid::from_child(&self.0)), options) else {
            return Status::Running;
        };
        let signalled = || Status::Signalled(end.terminating_signal().unwrap_or_default());
        end.exit_status().map_or_else(signalled, Status::Exited)
    }

    fn kill(&self) {
        kill_process_group(Pid::from_child(&self.0), Signal::KILL).ok();
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        self.kill();
        self.0.wait().ok();
    }
}

pub struct Job {
    family: Family,
    /// At the first byte that has not been reported.
    output: File,
    pub is_background: bool,
}

/// Starts a job with an empty standard input. Unless it is a background job, it is stopped when the
/// call ends.
pub fn start(command: &Command, background: bool) -> Result<JobId> {
    with(|state| state.manifest.check_command(command))?;
    let files = || {
        let log = tempfile::NamedTempFile::new()?;
        io::Result::Ok((log.reopen()?, log.as_file().try_clone()?, log.into_file()))
    };
    let (output, stdout, stderr) = files().map_err(failed)?;
    let family = Family::start(&command.program, [Stdio::null(), stdout.into(), stderr.into()])?;
    with(|state| {
        let id = state.next_id();
        state.jobs.insert(id, Job { family, output, is_background: background });
        Ok(id)
    })
}

/// Waits until the job's first process exits, or the time is up.
pub fn wait(job: JobId, timeout_ms: u32) -> Result<JobReport> {
    with_job(job, |job| {
        let status = until(timeout_ms, || Some(job.family.status()).filter(has_ended));
        let mut bytes = Vec::new();
        job.output.read_to_end(&mut bytes).map_err(failed)?;

        let omitted = bytes.len().saturating_sub(HEAD_BYTES + TAIL_BYTES);
        let (head, rest) = bytes.split_at(if omitted > 0 { HEAD_BYTES } else { bytes.len() });
        let [head, tail] = [head, &rest[omitted..]].map(|it| String::from_utf8_lossy(it).into());
        let output = Output { head, omitted: omitted as u64, tail, spill: None };
        Ok(JobReport { status: status.unwrap_or(Status::Running), output, note: None })
    })
}

/// Ends the job and every descendant.
pub fn stop(job: JobId) -> Result<JobReport> {
    with_job(job, |job| {
        job.family.kill();
        Ok(())
    })?;
    wait(job, u32::MAX)
}

fn with_job<T>(id: JobId, visit: impl FnOnce(&mut Job) -> Result<T>) -> Result<T> {
    let unknown = || FailureKind::NotFound.because(format!("There is no job {id}."));
    with(|state| visit(state.jobs.get_mut(&id).ok_or_else(unknown)?))
}

/// A program to talk with. It is ended when this is dropped.
#[derive(Debug)]
pub struct Child {
    family: Family,
    stdin: RefCell<Option<File>>,
    stdout: File,
    stderr: File,
}

/// Starts a program with a pipe on each stream.
pub fn spawn(command: &Command) -> Result<Child> {
    with(|state| state.manifest.check_command(command))?;
    converse(&command.program)
}

pub fn converse(program: &Program) -> Result<Child> {
    let mut family = Family::start(program, [(); 3].map(|()| Stdio::piped()))?;
    let child = &mut family.0;
    let stdin = Some(nonblocking(child.stdin.take())?).into();
    let (stdout, stderr) = (nonblocking(child.stdout.take())?, nonblocking(child.stderr.take())?);
    Ok(Child { family, stdin, stdout, stderr })
}

fn nonblocking(pipe: Option<impl Into<OwnedFd>>) -> Result<File> {
    let pipe = pipe.ok_or_else(|| failed("The program has no pipe."))?.into();
    rustix::io::ioctl_fionbio(&pipe, true).map_err(failed)?;
    Ok(pipe.into())
}

impl Child {
    /// Takes as many bytes as fit without waiting, and says how many.
    pub fn write(&self, bytes: &[u8]) -> Result<u32> {
        let stdin = self.stdin.borrow();
        match stdin.as_ref().ok_or_else(|| failed("Its input is closed."))?.write(bytes) {
            Ok(length) => Ok(length as u32),
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(0),
            Err(error) => Err(failed(error)),
        }
    }

    /// Ends its input.
    pub fn close_stdin(&self) {
        self.stdin.take();
    }

    /// Whatever has arrived, without waiting. `None` at the end of the stream.
    pub fn read(&self, channel: Channel, max: u32) -> Result<Option<Vec<u8>>> {
        let pipe = if channel == Channel::Stdout { &self.stdout } else { &self.stderr };
        let mut bytes = Vec::new();
        match pipe.take(max.into()).read_to_end(&mut bytes) {
            Ok(0) if max > 0 => Ok(None),
            Err(error) if error.kind() != ErrorKind::WouldBlock => Err(failed(error)),
            _ => Ok(Some(bytes)),
        }
    }

    /// How it stands, without waiting.
    pub fn status(&self) -> Status {
        self.family.status()
    }

    fn is_ready(&self, readiness: Readiness) -> bool {
        let has = |pipe: &File, flags| {
            rustix::event::poll(&mut [PollFd::new(pipe, flags)], Some(&Timespec::default()))
                == Ok(1)
        };
        match readiness {
            Readiness::Stdin => {
                self.stdin.borrow().as_ref().is_none_or(|it| has(it, PollFlags::OUT))
            }
            Readiness::Stdout => has(&self.stdout, PollFlags::IN),
            Readiness::Stderr => has(&self.stderr, PollFlags::IN),
            Readiness::Exit => has_ended(&self.status()),
        }
    }
}

/// One thing for [`poll`] to wait on.
#[derive(Debug)]
pub struct Interest<'a> {
    /// Which program.
    pub child: &'a Child,
    /// What of it.
    pub readiness: Readiness,
}

/// Waits for the first of `interests` to be ready, and gives its index; `None` on timeout.
pub fn poll(interests: &[Interest], timeout_ms: u32) -> Option<u32> {
    interests.first()?;
    let ready =
        || interests.iter().position(|interest| interest.child.is_ready(interest.readiness));
    until(timeout_ms, ready).map(|index| index as u32)
}

fn has_ended(status: &Status) -> bool {
    *status != Status::Running
}

fn until<T>(timeout_ms: u32, check: impl Fn() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + Duration::from_millis(timeout_ms.into());
    loop {
        match check() {
            None if Instant::now() < deadline => std::thread::sleep(TICK),
            found => return found,
        }
    }
}
