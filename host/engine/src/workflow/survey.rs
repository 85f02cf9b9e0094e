//! Fills the ledger: runs the checks, and compares the files with how they were.

use std::collections::BTreeSet;
use std::sync::Arc;

use deepreef_protocol::{
    CheckOptions, CheckRun, CheckSource, CheckStatus, CheckedFiles, EventKind, FileDiff, Moment,
    RunStatus,
};

use super::ledger::{CheckEntry, Ledger};
use super::side_effects::{ByProducts, is_log, moved};
use crate::context::tokens;
use crate::run::{Run, Stop, state_name};
use crate::test_results::TestResults;

const OUTPUT_TOKENS: u64 = 3000;

/// Runs the checks once before any work, and has the protected files guarded in this run.
pub async fn prepare(run: &Arc<Run>, ledger: &mut Ledger) -> Result<(), Stop> {
    if !ledger.has_baseline && !ledger.checks.is_empty() {
        run_baseline(run, &mut ledger.by_products, &mut ledger.checks).await?;
        let is_refused =
            |entry: &&CheckEntry| entry.status == Some(CheckStatus::Refused) && entry.counts();
        if let Some(entry) = ledger.checks.iter().find(is_refused) {
            return Err(Stop::new(RunStatus::NeedsUser, entry.refusal()));
        }
    }
    ledger.has_baseline = true;
    // After the checks, so that what they leave behind is not held against the Worker.
    for guard in &mut ledger.guards {
        let globs = guard.globs.clone();
        let digests = run.at_bench(move |bench| bench.protect(&globs)).await?;
        if guard.digests.is_none() && digests.is_empty() {
            run.session
                .journal
                .notice(format!("No file matches the protected {}.", guard.globs.join(", ")));
        }
        guard.digests.get_or_insert(digests);
    }
    Ok(())
}

/// Runs checks on the files as they are before the work, until one that counts is refused.
pub async fn run_baseline(
    run: &Arc<Run>,
    by_products: &mut ByProducts,
    checks: &mut [CheckEntry],
) -> Result<(), Stop> {
    let before = diffs(run).await?;
    for entry in checks {
        let (status, _) = run_check(run, entry, true, CheckedFiles::Workspace).await?;
        (entry.record.before, entry.baseline) = (Some(status), entry.output.clone());
        if status == CheckStatus::Refused && entry.counts() {
            break;
        }
    }
    by_products.note_baseline(&before, &diffs(run).await?);
    Ok(())
}

/// Finds out what is true of the files now.
pub async fn examine(run: &Arc<Run>, ledger: &mut Ledger) -> Result<(), Stop> {
    // A test that is changed only while the checks run would otherwise go unseen.
    let mut violations = violations(run, ledger).await?;
    let mut changes = diffs(run).await?;
    (ledger.files_state, ledger.unsettled) = (None, None);
    // A pass says nothing of a file that changed meanwhile, by a check's own doing or a job's.
    // The first may be the one that formats or generates files, so there can be a second.
    for is_harmless in [ByProducts::are_output, ByProducts::may_recur] {
        ledger.files_state = run_checks(run, ledger).await?;
        if ledger.files_state.is_none() {
            break;
        }
        let before = std::mem::replace(&mut changes, diffs(run).await?);
        ledger.by_products.note(&before, &changes);
        let mut moved = moved(&before, &changes);
        for change in changes.iter().filter(|change| is_harmless(&ledger.by_products, change)) {
            moved.remove(change.file.path.as_str());
        }
        ledger.unsettled = moved.into_iter().find(|path| !is_log(path)).map(str::to_owned);
        if ledger.unsettled.is_none() || ledger.failing().next().is_some() {
            break;
        }
    }
    violations.extend(self::violations(run, ledger).await?);
    ledger.violations = violations.into_iter().collect();
    ledger.list_changes(changes);
    Ok(())
}

/// In the place of [`examine`], when the files have not changed since the checks last ran.
pub async fn reuse_results(run: &Run, ledger: &mut Ledger) -> Result<(), Stop> {
    ledger.checks.iter_mut().for_each(|entry| entry.record.after = entry.status);
    ledger.list_changes(diffs(run).await?);
    Ok(())
}

/// Ends the background jobs, and says whether that left the files as the checks had them.
pub async fn outlasts_jobs(run: &Run, ledger: &Ledger) -> Result<bool, Stop> {
    let has_terms = !ledger.checks.is_empty() || !ledger.guards.is_empty();
    if !has_terms || !run.session.parts.workbench.end_jobs().await {
        return Ok(true);
    }
    let only_logs = moved(&ledger.diffs, &diffs(run).await?).into_iter().all(is_log);
    Ok(only_logs && violations(run, ledger).await?.is_empty())
}

async fn diffs(run: &Run) -> Result<Vec<FileDiff>, Stop> {
    run.at_bench(|bench| Ok(bench.diffs())).await
}

/// Gives the state of the files after the last, if there is any.
async fn run_checks(run: &Arc<Run>, ledger: &mut Ledger) -> Result<Option<u64>, Stop> {
    let mut last = None;
    for entry in ledger.checks.iter_mut().filter(|entry| entry.counts()) {
        let (status, files_state) = run_check(run, entry, false, CheckedFiles::Workspace).await?;
        entry.record.after = Some(status);
        entry.record.before =
            entry.record.before.or(Some(status).filter(|status| *status == CheckStatus::Refused));
        last = Some(files_state);
    }
    Ok(last)
}

/// Leaves its output and results in `entry`, and gives its status and the state of the files after it.
pub async fn run_check(
    run: &Arc<Run>,
    entry: &mut CheckEntry,
    is_baseline: bool,
    files: CheckedFiles,
) -> Result<(CheckStatus, u64), Stop> {
    let (check, workbench) = (&entry.record.check, &run.session.parts.workbench);
    run.may_act()?;
    run.emit(EventKind::CheckStarted { command: check.command.clone() });
    let refusal = match check.source {
        CheckSource::User => None,
        _ => run.announce(Moment::Check(check.command.clone())).await.refusal,
    };
    let usual = CheckOptions::default();
    let options = CheckOptions {
        files,
        time_limit: entry.time_limit.unwrap_or(usual.time_limit),
        silence_limit: entry.silence_limit,
        ..usual
    };
    let ran = match refusal {
        Some(why) => CheckRun::without_running(CheckStatus::Refused, why),
        None => workbench.check(check, options, run.caller("check"), run.cancel.clone()).await,
    };
    run.may_act()?;
    let report = run.session.parts.test_runners.read_report(&ran.full_output).await;
    (entry.status, entry.results) =
        (Some(ran.status), TestResults::of(&check.command, &ran, report));
    let CheckRun { status, output, .. } = ran;

    let files_state = run.at_bench(|bench| bench.files_state()).await?;
    entry.output = tokens::clip(&output, OUTPUT_TOKENS, "").into_owned();
    run.emit(EventKind::CheckFinished {
        command: check.command.clone(),
        baseline: is_baseline,
        status,
        output: entry.output.clone(),
        files_state: state_name(files_state),
    });
    Ok((status, files_state))
}

/// The protected files that were added, changed or deleted, by whatever route.
async fn violations(run: &Run, ledger: &Ledger) -> Result<BTreeSet<String>, Stop> {
    let mut paths = BTreeSet::new();
    for guard in &ledger.guards {
        let (globs, Some(before)) = (guard.globs.clone(), &guard.digests) else { continue };
        let now = run.at_bench(move |bench| bench.protect(&globs)).await?;
        let differs = |path: &&String| before.get(*path) != now.get(*path);
        paths.extend(before.keys().chain(now.keys()).filter(differs).cloned());
    }
    Ok(paths)
}

/// Whether the files are still those that were examined.
pub async fn still_holds(run: &Run, ledger: &Ledger) -> Result<bool, Stop> {
    let checks_hold = match ledger.files_state {
        Some(examined) if run.at_bench(|bench| bench.files_state()).await? != examined => {
            // The user's own edits move the state too, and are not among the task's changes.
            let now = diffs(run).await?;
            let moved = moved(&ledger.diffs, &now);
            !moved.is_empty() && moved.into_iter().all(is_log)
        }
        _ => true,
    };
    Ok(checks_hold && violations(run, ledger).await?.is_empty())
}
