//! One run of the agent as a child process, held to the limits of an attempt.

use std::fs::{self, File};
use std::io::{self, Write};
use std::num::NonZeroU64;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::{Duration, Instant};

use deepreef_protocol::{CancellationToken, Event};
use rustix::process::{Pid, Signal, kill_process};
use tokio::io::{AsyncBufReadExt, BufReader, Split};
use tokio::net::unix::pipe::Receiver;
use tokio::process::{Child, Command};

use crate::configuration::Configuration;
use crate::error::cannot;
use crate::story::{Ending, Limit, Story};
use crate::{EvalError, Host};

/// How long a child has to end in order.
const GRACE: Duration = Duration::from_secs(10);
const USAGE_ERROR: i32 = 2;

pub(crate) struct Job<'a> {
    pub configuration: &'a Configuration,
    pub prompt: &'a str,
    pub workspace: &'a Path,
    pub time_limit: Duration,
    pub token_budget: Option<NonZeroU64>,
    /// The folder for the child's output.
    pub logs: &'a Path,
}

pub(crate) async fn run(
    job: Job<'_>,
    host: &Host,
    cancel: &CancellationToken,
) -> Result<Ending, EvalError> {
    let (events, errors) = (job.logs.join("events.jsonl"), job.logs.join("stderr.txt"));
    let log = File::create(&events).map_err(cannot("write", &events))?;
    let (stdout, reader) = event_pipe().map_err(cannot("run", &host.executable))?;
    let mut follower =
        Follower { lines: BufReader::new(reader).split(b'\n'), log, story: Story::default() };

    let started = Instant::now();
    let mut child = deepreef(host, job.workspace)
        .args(["run", "--json", "--trust", "--mode", "auto"])
        .args(job.configuration.flags())
        .args(["--", job.prompt])
        .stdout(stdout)
        .stderr(File::create(&errors).map_err(cannot("write", &errors))?)
        .spawn()
        .map_err(cannot("run", &host.executable))?;
    let followed = tokio::time::timeout(job.time_limit, follower.follow(job.token_budget));
    let followed = cancel.run_until_cancelled(followed).await;
    let seconds = started.elapsed().as_secs_f64();
    // A child that is ending still prints events, and would block on a full pipe.
    let (exit, rest) = tokio::join!(stop(&mut child), follower.follow(None));
    let exit = exit.map_err(cannot("stop", &host.executable))?;

    let story = follower.story;
    if let Some(session) = &story.session {
        // The log has all that the session had. A failure here leaves only clutter.
        let mut delete = deepreef(host, job.workspace);
        delete.args(["session", "delete", "--force", session]).output().await.ok();
    }
    let limit = followed.ok_or(EvalError::Cancelled)?.unwrap_or(Ok(Some(Limit::Time)));
    let limit = rest.and(limit).map_err(cannot("write", &events))?;
    let complaint = fs::read_to_string(&errors).unwrap_or_default();
    let complaint = complaint.trim().trim_start_matches("deepreef: ");
    if exit.code() == Some(USAGE_ERROR) {
        return Err(EvalError::usage(format!("{}: {complaint}", job.configuration)));
    }
    Ok(story
        .ending(limit, seconds)
        .unwrap_or_else(|| Ending::Prevented(format!("the agent ended with {exit}. {complaint}"))))
}

/// Reads the child's events as they come, and copies them to the log.
struct Follower {
    lines: Split<BufReader<Receiver>>,
    log: File,
    story: Story,
}

impl Follower {
    /// Reads until the child's output ends, or until it goes over `budget`.
    async fn follow(&mut self, budget: Option<NonZeroU64>) -> io::Result<Option<Limit>> {
        while let Some(mut line) = self.lines.next_segment().await? {
            line.push(b'\n');
            self.log.write_all(&line)?;
            // A kill can cut the last line.
            let Ok(Event { kind, .. }) = serde_json::from_slice(&line) else { continue };
            let is_over = budget.is_some_and(|budget| self.story.is_over_budget(&kind, budget));
            self.story.add(kind);
            if is_over {
                return Ok(Some(Limit::Tokens));
            }
        }
        Ok(None)
    }
}

fn event_pipe() -> io::Result<(io::PipeWriter, Receiver)> {
    let (reader, writer) = io::pipe()?;
    Ok((writer, Receiver::from_owned_fd(reader.into())?))
}

fn deepreef(host: &Host, workspace: &Path) -> Command {
    let mut command = Command::new(&host.executable);
    // In a group of its own it misses the terminal's Ctrl+C, and is told once, by `stop`.
    command.env("DEEPREEF_HOME", &host.state).stdin(Stdio::null()).process_group(0);
    command.arg("-C").arg(workspace);
    // An orphan would go on spending, with no time limit.
    #[cfg(target_os = "linux")]
    // SAFETY: the closure makes one system call, and neither allocates nor takes a lock.
    unsafe {
        command
            .pre_exec(|| Ok(rustix::process::set_parent_process_death_signal(Some(Signal::TERM))?));
    }
    command
}

async fn stop(child: &mut Child) -> io::Result<ExitStatus> {
    if let Some(pid) = child.id().and_then(|id| Pid::from_raw(id.cast_signed())) {
        kill_process(pid, Signal::TERM)?;
    }
    if tokio::time::timeout(GRACE, child.wait()).await.is_err() {
        child.start_kill()?;
    }
    child.wait().await
}
