//! One run of the agent as a child process, and what its events say about it.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::{Duration, Instant};

use deepreef_protocol::{
    CancellationToken, Event, EventKind, Outcome, RunFinished, RunStatus, Usage,
};
use rustix::process::{Pid, Signal, kill_process};
use serde::{Deserialize, Serialize};
use tokio::process::{Child, Command};

use crate::configuration::Configuration;
use crate::error::cannot;
use crate::{EvalError, Host};

/// How long a child has to end in order.
const GRACE: Duration = Duration::from_secs(10);
const USAGE_ERROR: i32 = 2;

pub(crate) struct Job<'a> {
    pub configuration: &'a Configuration,
    pub prompt: &'a str,
    pub workspace: &'a Path,
    pub time_limit: Duration,
    /// The folder for the child's output.
    pub logs: &'a Path,
}

/// A run that says something about the model.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Effort {
    /// `None` when the time limit ended it.
    pub status: Option<RunStatus>,
    pub outcome: Option<Outcome>,
    /// Its cost is `None` unless every request had a price.
    pub usage: Usage,
    pub seconds: f64,
}

pub(crate) enum Ending {
    Tried(Effort),
    /// The provider or the machine failed, for this reason.
    Prevented(String),
}

pub(crate) async fn run(
    job: Job<'_>,
    host: &Host,
    cancel: &CancellationToken,
) -> Result<Ending, EvalError> {
    let (events, errors) = (job.logs.join("events.jsonl"), job.logs.join("stderr.txt"));
    let mut command = deepreef(host, job.workspace);
    command
        .args(["run", "--json", "--trust", "--mode", "auto"])
        .args(job.configuration.flags())
        .args(["--", job.prompt])
        .stdout(File::create(&events).map_err(cannot("write", &events))?)
        .stderr(File::create(&errors).map_err(cannot("write", &errors))?);

    let started = Instant::now();
    let mut child = command.spawn().map_err(cannot("run", &host.executable))?;
    let waited = tokio::time::timeout(job.time_limit, child.wait());
    let waited = cancel.run_until_cancelled(waited).await;
    let seconds = started.elapsed().as_secs_f64();
    let exit = stop(&mut child).await.map_err(cannot("stop", &host.executable))?;

    let story = Story::read(&events).map_err(cannot("read", &events))?;
    if let Some(session) = &story.session {
        // The log has all that the session had. A failure here leaves only clutter.
        let mut delete = deepreef(host, job.workspace);
        delete.args(["session", "delete", "--force", session]).output().await.ok();
    }
    let is_late = waited.ok_or(EvalError::Cancelled)?.is_err();
    let complaint = fs::read_to_string(&errors).unwrap_or_default();
    let complaint = complaint.trim().trim_start_matches("deepreef: ");
    if exit.code() == Some(USAGE_ERROR) {
        return Err(EvalError::usage(format!("{}: {complaint}", job.configuration)));
    }
    Ok(story
        .ending(is_late, seconds)
        .unwrap_or_else(|| Ending::Prevented(format!("the agent ended with {exit}. {complaint}"))))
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

#[derive(Default)]
struct Story {
    session: Option<String>,
    usage: Usage,
    has_unpriced_request: bool,
    has_reply: bool,
    /// The last request to a model has had no reply.
    is_waiting: bool,
    /// Why that request is being sent again.
    retrying: Option<String>,
    finished: Option<RunFinished>,
}

impl Story {
    fn read(events: &Path) -> io::Result<Self> {
        let mut story = Self::default();
        for line in BufReader::new(File::open(events)?).split(b'\n') {
            // A kill can cut the last line.
            if let Ok(Event { kind, .. }) = serde_json::from_slice(&line?) {
                story.add(kind);
            }
        }
        Ok(story)
    }

    fn add(&mut self, event: EventKind) {
        match event {
            EventKind::RunStarted { session, .. } => self.session = Some(session),
            EventKind::StepStarted { .. } | EventKind::Compacted(_) => self.is_waiting = true,
            EventKind::Retrying { cause, .. } => self.retrying = Some(cause),
            EventKind::TextDelta { .. } | EventKind::ReasoningDelta { .. } => {
                (self.has_reply, self.retrying) = (true, None);
            }
            EventKind::UsageRecorded { usage, .. } => {
                self.usage += usage;
                self.has_unpriced_request |= usage.cost.is_none();
                (self.has_reply, self.is_waiting, self.retrying) = (true, false, None);
            }
            EventKind::RunFinished(finished) => self.finished = Some(finished),
            _ => {}
        }
    }

    /// `None` when the child died without a word.
    fn ending(self, is_late: bool, seconds: f64) -> Option<Ending> {
        let cost = self.usage.cost.filter(|_| !self.has_unpriced_request);
        let usage = Usage { cost, ..self.usage };
        let tried = |status, outcome| Ending::Tried(Effort { status, outcome, usage, seconds });
        if is_late {
            return Some(match self.retrying {
                Some(cause) => Ending::Prevented(cause),
                None if self.has_reply => tried(None, None),
                None => Ending::Prevented("the model said nothing within the time limit".into()),
            });
        }
        let RunFinished { status, outcome, reason, .. } = self.finished?;
        Some(match status {
            RunStatus::Failed if self.is_waiting || !self.has_reply => {
                Ending::Prevented(reason.into())
            }
            RunStatus::UsageLimited | RunStatus::Cancelled => Ending::Prevented(reason.into()),
            status => tried(Some(status), outcome),
        })
    }
}
