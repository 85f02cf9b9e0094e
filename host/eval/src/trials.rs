//! Makes every attempt that has no result yet, one at a time, and then reports.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use deepreef_protocol::CancellationToken;

use crate::agent::{self, Job};
use crate::configuration::Configuration;
use crate::error::cannot;
use crate::report::{self, Progress, Report};
use crate::results::{Attempt, FORMAT, Key, Results};
use crate::scratch::Scratch;
use crate::story::Ending;
use crate::task::Task;
use crate::{EvalArgs, EvalError, Host, signals, suite};

/// After this many attempts in a row were prevented, a configuration waits for the next run.
const PATIENCE: u32 = 2;

struct Trial<'a> {
    key: Key,
    task: &'a Task,
    configuration: &'a Configuration,
}

struct Runner<'a> {
    host: &'a Host,
    args: &'a EvalArgs,
    cancel: CancellationToken,
}

pub(crate) async fn run(tasks: &[Task], args: &EvalArgs, host: &Host) -> Result<(), EvalError> {
    let configurations = Configuration::choose(&args.configurations, host)?;
    let mut results = Results::open(&args.out)?;
    let runner = Runner { host, args, cancel: signals::cancellation()? };

    // The logs beside the results hold the output of hidden checks.
    let origins = tasks.iter().filter_map(|task| task.origin.clone());
    let secrets: Vec<_> = origins.chain([results.path.clone()]).collect();
    let probe = runner.scratch("probe")?;
    probe.inspect(&secrets).await?;
    let trials = plan(&suite::runnable(tasks, args, &probe).await?, &configurations, args);
    drop(probe);
    let ended = runner.work_through(&trials, &mut results).await;

    let attempts: Vec<_> = trials.iter().filter_map(|trial| results.get(&trial.key)).collect();
    let missing = trials.len() - attempts.len();
    let report = Report::new(&configurations, attempts, missing);
    let (json, saved) = (report.json(), args.out.join("report.json"));
    fs::write(&saved, &json).map_err(cannot("write", &saved))?;
    report::print(&if args.json { json } else { report.table() });
    ended?;
    if missing > 0 { Err(EvalError::Unfinished(missing)) } else { Ok(()) }
}

/// Configurations take turns, so that a run cut short still compares like with like.
fn plan<'a>(
    tasks: &[&'a Task],
    configurations: &'a [Configuration],
    args: &EvalArgs,
) -> Vec<Trial<'a>> {
    let digests: Vec<_> = tasks.iter().map(|task| task.digest()).collect();
    let mut trials = Vec::new();
    for repeat in 1..=args.repeat.get() {
        for (&task, digest) in tasks.iter().zip(&digests) {
            for configuration in configurations {
                let key = Key {
                    task: task.name.clone(),
                    digest: digest.clone(),
                    configuration: configuration.to_string(),
                    time_limit: args.time_limit.get(),
                    token_budget: args.token_budget,
                    check_time_limit: args.check_time_limit.get(),
                    check_network: args.check_network,
                    repeat,
                };
                trials.push(Trial { key, task, configuration });
            }
        }
    }
    trials
}

impl Runner<'_> {
    fn scratch(&self, name: &str) -> Result<Scratch<'_>, EvalError> {
        Scratch::new(name, self.host, self.args, &self.cancel)
    }

    async fn work_through(
        &self,
        trials: &[Trial<'_>],
        results: &mut Results,
    ) -> Result<(), EvalError> {
        let open: Vec<_> =
            trials.iter().filter(|trial| results.get(&trial.key).is_none()).collect();
        if open.len() < trials.len() {
            let (done, path) = (trials.len() - open.len(), results.path.display());
            report::note(&format!("{done} of {} attempts are already in {path}.", trials.len()));
        }
        let progress = Progress::new(open.len());
        let mut prevented = BTreeMap::new();
        for trial in open {
            let in_a_row = prevented.entry(&trial.key.configuration).or_insert(0);
            let title = format!("{} with {}", trial.task.name, trial.configuration);
            if *in_a_row == PATIENCE {
                progress.skip();
                continue;
            }
            progress.start(&title);
            match self.attempt(trial).await? {
                Ok(attempt) => {
                    *in_a_row = 0;
                    progress.finish(&format!("{title}: {}", report::verdict(&attempt)));
                    results.add(attempt)?;
                }
                Err(why) => {
                    *in_a_row += 1;
                    progress.finish(&format!("{title}: not counted: {why}"));
                }
            }
        }
        Ok(())
    }

    /// The inner error says what prevented the attempt.
    async fn attempt(&self, trial: &Trial<'_>) -> Result<Result<Attempt, String>, EvalError> {
        let Trial { key, task, configuration } = trial;
        let logs = logs(&self.args.out, key);
        fs::create_dir_all(&logs).map_err(cannot("create", &logs))?;
        let scratch = self.scratch(&task.name)?;
        scratch.place(&task.files)?;
        let job = Job {
            configuration,
            prompt: &task.prompt,
            workspace: &scratch.workspace,
            time_limit: Duration::from_secs(key.time_limit.into()),
            token_budget: key.token_budget,
            logs: &logs,
        };
        let effort = match agent::run(job, self.host, &self.cancel).await? {
            Ending::Tried(effort) => effort,
            Ending::Prevented(why) => return Ok(Err(why)),
        };
        let (check, log) = (scratch.judge(task).await?, logs.join("check.txt"));
        fs::write(&log, check.output).map_err(cannot("write", &log))?;
        Ok(Ok(Attempt { format: FORMAT, key: key.clone(), passed: check.passed, effort }))
    }
}

fn logs(out: &Path, key: &Key) -> PathBuf {
    let attempt = format!("{}.{}", key.configuration.replace('/', "_"), key.repeat);
    out.join("logs").join(&key.task).join(attempt)
}
