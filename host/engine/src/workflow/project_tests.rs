//! Makes the project's own tests the check of a task that has none.
//!
//! The user did not ask for them, so they are held to less than a given check: a test that failed
//! before the work and that the request is not about is excused, and a slow suite is not waited for.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use deepreef_protocol::{
    Check, CheckSource, CheckStatus, CheckedFiles, Gist, Location, RunStatus, Suite, TestChoice,
    TestFailure, TestSelection, Workbench,
};

use super::ledger::{CheckEntry, Ledger};
use super::survey;
use crate::intent::Intent;
use crate::run::{Run, Stop};
use crate::test_results::Excuse;

/// How long a suite may take when the request is not about it.
const QUICK: Duration = Duration::from_secs(20);
/// Before guided work, the silence that counts as an endless loop, unless a runner's plugin knows
/// better and the project is too small to have slow tests.
pub const SILENCE: Duration = Duration::from_secs(60);
const SMALL_PROJECT_FILES: usize = 30;
/// After the work, a test that is only slow must not be taken for a loop.
const LONG_SILENCE: Duration = Duration::from_secs(300);

/// The ways to run the folder's tests, best first.
pub struct ProjectTests {
    suites: Vec<Suite>,
    remembered: Option<String>,
    is_slow: bool,
    /// The user named the command, so it is run however long it takes.
    is_chosen: bool,
}

/// How much a request depends on the tests.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// They only guard against breaking something.
    None,
    /// It asks for a repair, which they may show to be missing.
    Evidence,
    /// It asks for their own repair, so they run however long they take.
    WholeSuite,
}

/// When the tests first run.
#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    /// Guided work needs their failures to start from.
    BeforeWork,
    /// So that a model which drives tools gets the same requests with tests as without.
    AfterWork,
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

    /// Runs the first suite that is available, and leaves it in the ledger as the only check.
    /// Gives its failures from before the work, or `None` if no suite could be used.
    pub async fn adopt(
        &self,
        run: &Arc<Run>,
        ledger: &mut Ledger,
        need: Need,
        timing: Timing,
    ) -> Result<Option<Vec<TestFailure>>, Stop> {
        let time_limit = (need != Need::WholeSuite && !self.is_chosen).then_some(QUICK);
        for suite in &self.suites {
            let is_known = self.remembered.as_ref() == Some(&suite.command);
            if time_limit.is_some() && is_known && self.is_slow {
                return narrowed(run, ledger, suite, timing).await;
            }
            let entry = run_once(run, ledger, suite, timing, time_limit).await?;
            if entry.status == Some(CheckStatus::Refused) {
                // A repair that changed nothing cannot be called complete on no evidence.
                if need != Need::None && ledger.conduct.is_unchanged() {
                    return Err(Stop::new(RunStatus::NeedsUser, entry.refusal()));
                }
                run.session.journal.notice(Gist::TestsNotRun { command: suite.command.clone() });
                return Ok(None);
            } else if entry.results.is_unavailable && !self.is_chosen {
                continue;
            }
            let is_slow = entry.results.duration >= QUICK;
            if !self.is_chosen && (!is_known || is_slow != self.is_slow) {
                let command = suite.command.clone();
                run.at_bench(move |bench| bench.remember_tests(&command, is_slow)).await?;
            }
            if time_limit.is_some() && is_slow && entry.results.timed_out {
                return narrowed(run, ledger, suite, timing).await;
            }
            return keep(run, ledger, entry, timing).await.map(Some);
        }
        Ok(None)
    }
}

/// Runs only the tests that are about the changed files, and offers the rest.
async fn narrowed(
    run: &Arc<Run>,
    ledger: &mut Ledger,
    suite: &Suite,
    timing: Timing,
) -> Result<Option<Vec<TestFailure>>, Stop> {
    if timing == Timing::BeforeWork {
        return Ok(None);
    }
    run.session.journal.notice(Gist::TestsAreSlow { command: suite.command.clone() });
    let changed = run.at_bench(|bench| Ok(bench.changed_files())).await?;
    let selection = TestSelection::Files(changed.into_iter().map(|file| file.path).collect());
    let runners = &run.session.parts.test_runners;
    let Some(command) = runners.narrow(&suite.command, selection).await else { return Ok(None) };
    let entry =
        run_once(run, ledger, &Suite { command, ..suite.clone() }, timing, Some(QUICK)).await?;
    let has_no_result = entry.results.timed_out || entry.results.is_unavailable;
    if has_no_result || entry.status == Some(CheckStatus::Refused) {
        return Ok(None);
    }
    keep(run, ledger, entry, timing).await.map(Some)
}

/// Runs a suite on the files as they are. The ledger has no check before or after.
async fn run_once(
    run: &Arc<Run>,
    ledger: &mut Ledger,
    suite: &Suite,
    timing: Timing,
    time_limit: Option<Duration>,
) -> Result<CheckEntry, Stop> {
    let check = Check { command: suite.command.clone(), source: CheckSource::Found };
    let mut entry = CheckEntry { time_limit, ..CheckEntry::new(check) };
    if timing == Timing::BeforeWork {
        let files = run.at_bench(|bench| Ok(bench.list_files().len())).await?;
        let least = if files > SMALL_PROJECT_FILES { SILENCE } else { Duration::ZERO };
        entry.silence_limit = Some(suite.silence_limit.max(least));
        survey::run_baseline(run, &mut ledger.by_products, std::slice::from_mut(&mut entry))
            .await?;
        return Ok(entry);
    }
    entry.silence_limit = Some(LONG_SILENCE);
    ledger.checks.push(entry.clone());
    let examined = survey::examine(run, ledger).await;
    let entry = ledger.checks.pop().unwrap_or(entry);
    examined.map(|()| entry)
}

/// Puts the check in the ledger, having learnt how it went before the work, and gives those failures.
async fn keep(
    run: &Arc<Run>,
    ledger: &mut Ledger,
    mut entry: CheckEntry,
    timing: Timing,
) -> Result<Vec<TestFailure>, Stop> {
    let mut before = entry.clone();
    if timing == Timing::AfterWork && !ledger.conduct.is_unchanged() {
        // The work may have mended an endless loop, which the run after it gives the measure of.
        before.silence_limit = Some(entry.results.duration * 3 + QUICK / 2);
        let ran = survey::run_check(run, &mut before, true, CheckedFiles::BeforeWork).await;
        run.discard_scratch().await?;
        ran?;
    }
    // Where no scratch copy could be made, nothing is known to have failed.
    let status = before.status.filter(|status| *status != CheckStatus::Refused);
    (entry.record.before, entry.baseline) = (status, before.output);
    // It has been seen to end in time, so a later run that is a little slower is no failure.
    entry.time_limit = None;
    ledger.checks.push(entry);
    ledger.reread_changes();
    Ok(status.map(|_| before.results.failures).unwrap_or_default())
}

/// Excuses those of the `failures` from before the work that the request is not about.
pub async fn excuse(
    run: &Run,
    ledger: &mut Ledger,
    failures: &[TestFailure],
    request: &str,
    intent: Intent,
) -> Result<(), Stop> {
    let mut elsewhere = changed_text(ledger);
    if elsewhere.is_empty() {
        let files = run.at_bench(|bench| Ok(bench.list_files())).await?;
        elsewhere = files.into_iter().map(|file| file.path + "\n").collect();
    }
    let frames = failures.iter().flat_map(|failure| &failure.frames);
    let paths: BTreeSet<_> = frames.map(|frame| frame.path.clone()).collect();
    let read = |bench: &dyn Workbench| {
        Ok(paths
            .into_iter()
            .filter_map(|path| Some((path.clone(), bench.read_text(&path)?)))
            .collect())
    };
    let texts: BTreeMap<_, _> = run.at_bench(read).await?;
    let line = |at: &Location| texts.get(&at.path)?.lines().nth(at.line.checked_sub(1)? as usize);
    let code_at =
        |failure: &TestFailure| Vec::from_iter(failure.frames.iter().filter_map(line)).join("\n");

    let concerned = intent.concerns(request, failures, &elsewhere, code_at);
    let excused = failures.iter().filter(|failure| !concerned.contains(failure));
    if let Some(entry) = ledger.checks.last_mut() {
        entry.excused = excused.map(Excuse::of).collect();
    }
    Ok(())
}

/// The paths that the work changed, and the lines that it added or removed.
fn changed_text(ledger: &Ledger) -> String {
    let lines = ledger.diffs.iter().flat_map(|change| change.diff.lines());
    lines.filter(|line| line.starts_with(['+', '-'])).collect::<Vec<_>>().join("\n")
}
