//! Makes the project's own tests the check of a task that has none.
//!
//! The user did not ask for them, so they are held to less than a given check: a test that failed
//! before the work and that the request is not about is excused, and a slow suite is not waited for.

use std::sync::Arc;
use std::time::Duration;

use deepreef_protocol::{
    Check, CheckSource, CheckStatus, CheckedFiles, Gist, RunStatus, Suite, TestChoice,
    TestSelection,
};

use super::ledger::{CheckEntry, Ledger};
use super::survey;
use crate::intent::Intent;
use crate::run::{Run, Stop};

/// How long a suite may take when the request is not to repair anything.
const QUICK: Duration = Duration::from_secs(20);
/// The silence that counts as an endless loop, where no runner's plugin says.
pub const SILENCE: Duration = Duration::from_secs(60);
/// Outside guided work, a test that is only slow must not be taken for a loop.
const LONG_SILENCE: Duration = Duration::from_secs(120);

/// The ways to run the folder's tests, best first.
pub struct ProjectTests {
    suites: Vec<Suite>,
    remembered: Option<String>,
    is_slow: bool,
    /// The user named the command, so it is run however long it takes.
    is_chosen: bool,
}

/// What the tests are to judge.
pub struct Subject<'a> {
    pub request: &'a str,
    pub intent: Intent,
    /// The work is still to come, and will be guided.
    pub is_before_work: bool,
}

impl ProjectTests {
    /// `None` if there are none, or the user has turned them off.
    pub async fn find(run: &Run) -> Result<Option<Self>, Stop> {
        let folder = run.at_bench(|bench| bench.folder_tests()).await?;
        let is_chosen = folder.choice != TestChoice::Auto;
        let mut suites = match folder.choice {
            TestChoice::Off => Vec::new(),
            TestChoice::Command(command) => vec![Suite { command, silence_limit: SILENCE }],
            TestChoice::Auto => run.session.parts.test_runners.find().await,
        };
        suites.sort_by_key(|suite| Some(&suite.command) != folder.found.as_ref());
        let tests = Self { suites, remembered: folder.found, is_slow: folder.is_slow, is_chosen };
        Ok(Some(tests).filter(|tests| !tests.suites.is_empty()))
    }

    /// Runs the first suite that is available, and leaves it in the ledger with its results from
    /// before and after the work. Says whether there was one.
    pub async fn adopt(
        &self,
        run: &Arc<Run>,
        ledger: &mut Ledger,
        subject: &Subject<'_>,
    ) -> Result<bool, Stop> {
        let is_hurried = subject.intent != Intent::Repair && !self.is_chosen;
        for suite in &self.suites {
            let is_known = self.remembered.as_ref() == Some(&suite.command);
            let mut is_slow = is_hurried && is_known && self.is_slow;
            if !is_slow {
                let entry = run_once(run, ledger, suite, subject, is_hurried).await?;
                if entry.status == Some(CheckStatus::Refused) {
                    return refused(run, ledger, &entry, subject).map(|()| false);
                } else if entry.results.is_unavailable && !self.is_chosen {
                    continue;
                }
                is_slow = entry.results.duration >= QUICK;
                if !self.is_chosen && (!is_known || is_slow != self.is_slow) {
                    let command = suite.command.clone();
                    run.at_bench(move |bench| bench.remember_tests(&command, is_slow)).await?;
                }
                if !(is_hurried && is_slow && entry.results.timed_out) {
                    return keep(run, ledger, entry, subject).await.map(|()| true);
                }
            }
            return narrowed(run, ledger, suite, subject).await;
        }
        Ok(false)
    }
}

/// Runs only the tests that are about the changed files, and offers the rest.
async fn narrowed(
    run: &Arc<Run>,
    ledger: &mut Ledger,
    suite: &Suite,
    subject: &Subject<'_>,
) -> Result<bool, Stop> {
    run.session.journal.notice(Gist::TestsAreSlow { command: suite.command.clone() });
    let changed = run.at_bench(|bench| Ok(bench.changed_files())).await?;
    let selection = TestSelection::Files(changed.into_iter().map(|file| file.path).collect());
    let Some(command) = run.session.parts.test_runners.narrow(&suite.command, selection).await
    else {
        return Ok(false);
    };
    let entry = run_once(run, ledger, &Suite { command, ..suite.clone() }, subject, true).await?;
    let has_result = entry.status != Some(CheckStatus::Refused)
        && !entry.results.timed_out
        && !entry.results.is_unavailable;
    if has_result {
        keep(run, ledger, entry, subject).await?;
    }
    Ok(has_result)
}

/// Runs a suite on the files as they are. The ledger has no check before or after.
async fn run_once(
    run: &Arc<Run>,
    ledger: &mut Ledger,
    suite: &Suite,
    subject: &Subject<'_>,
    is_hurried: bool,
) -> Result<CheckEntry, Stop> {
    let check = Check { command: suite.command.clone(), source: CheckSource::Found };
    let mut entry = CheckEntry::new(check);
    entry.time_limit = is_hurried.then_some(QUICK);
    if subject.is_before_work {
        entry.silence_limit = Some(suite.silence_limit);
        survey::run_baseline(run, &mut ledger.by_products, std::slice::from_mut(&mut entry))
            .await?;
        return Ok(entry);
    }
    entry.silence_limit = Some(suite.silence_limit.max(LONG_SILENCE));
    ledger.checks.push(entry.clone());
    let examined = survey::examine(run, ledger).await;
    let entry = ledger.checks.pop().unwrap_or(entry);
    examined.map(|()| entry)
}

/// A repair that changed nothing cannot be called complete on no evidence. Other work can.
fn refused(run: &Run, ledger: &Ledger, entry: &CheckEntry, subject: &Subject) -> Result<(), Stop> {
    let command = entry.record.check.command.clone();
    if subject.intent == Intent::Repair && ledger.conduct.is_unchanged() {
        return Err(Stop::new(RunStatus::NeedsUser, entry.refusal()));
    }
    run.session.journal.notice(Gist::TestsNotRun { command });
    Ok(())
}

/// Learns how the tests stood before the work, and which of those failures are excused.
async fn keep(
    run: &Arc<Run>,
    ledger: &mut Ledger,
    mut entry: CheckEntry,
    subject: &Subject<'_>,
) -> Result<(), Stop> {
    let mut before = entry.clone();
    if !subject.is_before_work && !ledger.conduct.is_unchanged() {
        let ran = survey::run_check(run, &mut before, true, CheckedFiles::BeforeWork).await;
        run.at_bench(|bench| Ok(bench.discard_scratch())).await?;
        ran?;
    }
    let elsewhere = if subject.is_before_work {
        let files = run.at_bench(|bench| Ok(bench.list_files())).await?;
        files.into_iter().map(|file| file.path + "\n").collect()
    } else {
        changed_text(ledger)
    };
    // Where no scratch copy could be made nothing is known to have failed, so nothing is excused.
    let status = before.status.filter(|status| *status != CheckStatus::Refused);
    let failures = if status.is_some() { &before.results.failures[..] } else { &[] };
    let concerned = subject.intent.concerns(subject.request, failures, &elsewhere);
    let excused = failures.iter().filter(|failure| !concerned.contains(failure));
    entry.excused = excused.map(|failure| failure.name.clone()).collect();
    (entry.record.before, entry.baseline) = (status, before.output);
    // It has been seen to end in time, so a later run that is a little slower is no failure.
    entry.time_limit = None;
    ledger.checks.push(entry);
    ledger.reread_changes();
    Ok(())
}

/// The paths that the work changed, and the lines that it added or removed.
fn changed_text(ledger: &Ledger) -> String {
    let lines = ledger.diffs.iter().flat_map(|change| change.diff.lines());
    lines.filter(|line| line.starts_with(['+', '-'])).collect::<Vec<_>>().join("\n")
}
