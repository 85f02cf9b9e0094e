//! Commands whose output the host collects, so that they can outlast the instance that started them.

use std::collections::HashMap;
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use deepreef_jail::{Child, Spec, Stdio};
use deepreef_protocol::ToolErrorKind;
use parking_lot::Mutex;

use super::Command;
use super::capture::{Capture, Output, Spills};
use crate::Call;
use crate::error::{Result, failed};

const OUTPUT_INTERVAL: Duration = Duration::from_millis(100);
const RUNNING_JOBS: usize = 32;
/// A shorter look at a job is not waiting for it, and doing it over and over is a stall.
const REAL_WAIT: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Jobs {
    table: Mutex<Table>,
    spills: Arc<Spills>,
}

#[derive(Default)]
struct Table {
    jobs: HashMap<u32, Arc<Job>>,
    last_background: u32,
    last_foreground: u32,
}

struct Job {
    plugin: Arc<str>,
    child: Arc<Child>,
    spec: Spec,
    capture: Capture,
    background: bool,
}

pub struct JobReport {
    /// `None` while it runs.
    pub status: Option<ExitStatus>,
    pub output: Output,
    pub note: Option<String>,
}

impl Jobs {
    pub(super) fn forget(&self, ids: &[u32]) {
        self.table.lock().jobs.retain(|id, _| !ids.contains(id));
    }

    /// Says whether there have been any in the background.
    pub(crate) async fn end_all(&self) -> bool {
        let jobs: Vec<_> =
            self.table.lock().jobs.values().filter(|job| job.background).cloned().collect();
        let end = async |job: &Job| job.child.terminate().await.and(job.child.wait().await);
        futures_util::future::join_all(jobs.iter().map(|job| end(job))).await;
        !jobs.is_empty()
    }

    /// Only background jobs are named to the model, so they get the small numbers.
    fn add(&self, job: Job) -> u32 {
        let mut table = self.table.lock();
        let id = if job.background {
            table.last_background += 1;
            table.last_background
        } else {
            table.last_foreground = table.last_foreground.wrapping_sub(1);
            table.last_foreground
        };
        table.jobs.insert(id, Arc::new(job));
        id
    }
}

impl Call {
    pub async fn start(&self, command: Command, background: bool) -> Result<u32> {
        let jobs = &self.world.jobs;
        if jobs.table.lock().jobs.values().filter(|job| job.child.status().is_none()).count()
            >= RUNNING_JOBS
        {
            return Err(ToolErrorKind::TooLarge
                .because(format!("{RUNNING_JOBS} jobs are running already. Stop one first.")));
        }
        let (stdio, reader) = Stdio::collected().map_err(failed)?;
        let capture =
            Capture::start(reader, self.world.jail()?.temp_dir(), Arc::clone(&jobs.spills))
                .map_err(failed)?;
        let (child, spec) = self.launch(&command, stdio, background).await?;

        let id = jobs.add(Job {
            plugin: Arc::clone(&self.authority.plugin),
            child,
            spec,
            capture,
            background,
        });
        if !background {
            self.foreground.lock().jobs.push(id);
        }
        Ok(id)
    }

    pub async fn wait(&self, id: u32, timeout: Duration) -> Result<JobReport> {
        self.await_exit(id, timeout).await?;
        self.report(&*self.job(id)?)
    }

    /// Shows the job's output meanwhile, and says whether it ended in time.
    pub(crate) async fn await_exit(&self, id: u32, timeout: Duration) -> Result<bool> {
        let (job, _paused) = (self.job(id)?, self.pause());
        let show_output = async {
            loop {
                tokio::time::sleep(OUTPUT_INTERVAL).await;
                job.capture.glimpse().into_iter().for_each(|tail| self.caller.show_output(tail));
            }
        };
        tokio::select! {
            status = job.child.wait() => self.command_failed.store(!status.map_err(failed)?.success(), Ordering::Relaxed),
            _ = tokio::time::timeout(timeout, show_output) => self.waited.store(job.background && timeout >= REAL_WAIT, Ordering::Relaxed),
        }
        Ok(job.child.status().is_some())
    }

    /// How long the job has printed nothing.
    pub(crate) fn silence(&self, id: u32) -> Result<Duration> {
        Ok(self.job(id)?.capture.silence())
    }

    pub async fn stop(&self, id: u32) -> Result<JobReport> {
        let (job, _paused) = (self.job(id)?, self.pause());
        job.child.terminate().await.map_err(failed)?;
        job.child.wait().await.map_err(failed)?;
        self.report(&job)
    }

    /// As [`Self::stop`], with all the output if the report has only its head and tail.
    pub(crate) async fn stop_and_collect(&self, id: u32) -> Result<(JobReport, Option<String>)> {
        let report = self.stop(id).await?;
        Ok((report, self.job(id)?.capture.spilled()))
    }

    fn job(&self, id: u32) -> Result<Arc<Job>> {
        let job = self.world.jobs.table.lock().jobs.get(&id).cloned();
        job.filter(|job| job.plugin == self.authority.plugin).ok_or_else(|| {
            ToolErrorKind::NotFound
                .because(format!("There is no job {id}. Jobs end when deepreef exits."))
        })
    }

    fn report(&self, job: &Job) -> Result<JobReport> {
        // The status first: all that a process wrote before it exited is then in the pipe.
        let status = job.child.status();
        let output = job.capture.take(status.is_some());
        let last_words = if output.tail.is_empty() { &output.head } else { &output.tail };
        let note = match status {
            Some(status) if !status.success() => self.world.jail()?.explain(&job.spec, last_words),
            _ => None,
        };
        Ok(JobReport { status, output, note })
    }
}
