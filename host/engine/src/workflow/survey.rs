//! Fills the ledger: runs the checks, and compares the files with how they were.

use std::collections::BTreeSet;
use std::sync::Arc;

use deepreef_protocol::{
    CheckRun, CheckSource, CheckStatus, EventKind, FileDiff, Moment, RunStatus,
};

use super::ledger::{CheckEntry, Ledger, TouchedTest};
use super::tests_touched;
use crate::context::tokens;
use crate::run::{Run, Stop, state_name};

const OUTPUT_TOKENS: u64 = 3000;

/// Where a check stands to the work.
#[derive(PartialEq)]
enum When {
    Before,
    After,
}

/// Runs the checks once before any work, and has the protected files guarded in this run.
pub async fn prepare(run: &Arc<Run>, ledger: &mut Ledger) -> Result<(), Stop> {
    if !ledger.has_baseline {
        for entry in &mut ledger.checks {
            let (status, _) = run_check(run, entry, When::Before).await?;
            (entry.record.before, entry.baseline) = (Some(status), entry.output.clone());
            if status == CheckStatus::Refused && entry.counts() {
                let (command, why) = (&entry.record.check.command, &entry.output);
                return Err(Stop::new(
                    RunStatus::NeedsUser,
                    format!("the check `{command}` may not run: {why}"),
                ));
            }
        }
        ledger.has_baseline = true;
    }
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

/// Finds out what is true of the files now.
pub async fn examine(run: &Arc<Run>, ledger: &mut Ledger) -> Result<(), Stop> {
    // A test that is changed only while the checks run would otherwise go unseen.
    let mut violations = violations(run, ledger).await?;
    let mut states = run_checks(run, ledger).await?;
    if ledger.failing().next().is_none() && states.windows(2).any(|pair| pair[0] != pair[1]) {
        // A later check changed the files that an earlier one passed on.
        states = run_checks(run, ledger).await?;
    }
    ledger.files_state = states.pop();
    violations.extend(self::violations(run, ledger).await?);
    ledger.violations = violations.into_iter().collect();

    let diffs = run.at_bench(|bench| Ok(bench.diffs())).await?;
    let commands: Vec<_> =
        ledger.checks.iter().map(|entry| entry.record.check.command.as_str()).collect();
    let touched = |FileDiff { file, diff, .. }: &FileDiff| {
        Some(TouchedTest {
            path: file.path.clone(),
            weakened: tests_touched::weakened(file, diff, &commands)?,
        })
    };
    ledger.tests_touched = diffs.iter().filter_map(touched).collect();
    (ledger.changes, ledger.diffs) =
        diffs.into_iter().map(|FileDiff { file, diff, .. }| (file, diff)).unzip();
    Ok(())
}

/// Gives the state of the files after each.
async fn run_checks(run: &Arc<Run>, ledger: &mut Ledger) -> Result<Vec<u64>, Stop> {
    let mut states = Vec::new();
    for entry in ledger.checks.iter_mut().filter(|entry| entry.counts()) {
        let (status, files_state) = run_check(run, entry, When::After).await?;
        entry.record.after = Some(status);
        entry.record.before =
            entry.record.before.or(Some(status).filter(|status| *status == CheckStatus::Refused));
        states.push(files_state);
    }
    Ok(states)
}

async fn run_check(
    run: &Arc<Run>,
    entry: &mut CheckEntry,
    when: When,
) -> Result<(CheckStatus, u64), Stop> {
    let (check, workbench) = (&entry.record.check, &run.session.parts.workbench);
    run.may_act()?;
    run.emit(EventKind::CheckStarted { command: check.command.clone() });
    let refusal = match check.source {
        CheckSource::User => None,
        _ => run.announce(Moment::Check(check.command.clone())).await.refusal,
    };
    let CheckRun { status, output } = match refusal {
        Some(output) => CheckRun { status: CheckStatus::Refused, output },
        None => workbench.check(check, run.caller("check"), run.cancel.clone()).await,
    };
    run.may_act()?;

    let files_state = run.at_bench(|bench| bench.files_state()).await?;
    entry.output = tokens::clip(&output, OUTPUT_TOKENS, "").into_owned();
    run.emit(EventKind::CheckFinished {
        command: check.command.clone(),
        baseline: when == When::Before,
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
        Some(examined) => run.at_bench(|bench| bench.files_state()).await? == examined,
        None => true,
    };
    Ok(checks_hold && violations(run, ledger).await?.is_empty())
}
