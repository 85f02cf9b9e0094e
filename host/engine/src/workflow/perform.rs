//! One run, from its first event to its receipt. Every path through here ends in `run_finished`.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use deepreef_protocol::{
    CheckStatus, EventKind, Gist, GoalStatus, Moment, Phase, Receipt, Role, RunFinished, RunStatus,
    RunSummary, Task, Way,
};

use super::changes;
use super::driver::Driver;
use super::intake::{self, Intake};
use super::machine::{Ending, Workflow};
use crate::run::{Run, Stop, millis};
use crate::store::FORMAT;
use crate::{GoalRecord, Session};

pub async fn perform(session: Arc<Session>, task: Task) {
    let started = Instant::now();
    let run = Arc::new(Run::new(session, task.max_steps));
    announce(&run, &task);

    let (mut receipt, mut answer) = (Receipt::default(), String::new());
    let request = task.prompt.as_ref().map(|prompt| prompt.text.clone()).unwrap_or_default();
    let ending = match carry_out(&run, task, &mut receipt, &mut answer).await {
        // A result that the log did not take would be lost on resume.
        Ok(ending) => run.check_footing().map_or_else(Ending::from, |()| ending),
        Err(stop) => stop.into(),
    };

    (receipt.usage, receipt.steps, receipt.duration_ms) =
        (run.usage(), run.steps(), millis(started.elapsed()));
    let Ending { status, reason, outcome } = ending;
    let passing = receipt.checks.iter().filter(|record| record.after == Some(CheckStatus::Passed));
    let summary = RunSummary {
        request,
        corrections: run.steering.lock().clone(),
        is_follow_up: run.session.journal.run() > 1,
        status,
        outcome,
        passing_checks: passing.map(|record| record.check.command.clone()).collect(),
    };
    run.announce(Moment::RunFinished(summary)).await;
    run.session.has_finished.store(true, Ordering::Relaxed);
    run.emit(EventKind::RunFinished(RunFinished { status, reason, outcome, answer, receipt }));
}

fn announce(run: &Run, task: &Task) {
    let (session, parts) = (&run.session, &run.session.parts);
    let supervisor = parts.models.supervisor.as_ref().filter(|_| parts.settings.way != Way::Alone);
    let models = [(Role::Worker, Some(&parts.models.worker)), (Role::Supervisor, supervisor)];
    let models =
        models.into_iter().filter_map(|(role, model)| Some((role, model?.profile().name.clone())));
    session.journal.begin_run();
    run.emit(EventKind::RunStarted {
        format: FORMAT,
        session: session.stored.id.clone(),
        mode: parts.settings.mode,
        prompt: task.prompt.as_ref().map(|prompt| prompt.text.clone()),
        models: models.collect::<BTreeMap<_, _>>(),
    });
}

async fn carry_out(
    run: &Arc<Run>,
    task: Task,
    receipt: &mut Receipt,
    answer: &mut String,
) -> Result<Ending, Stop> {
    let session = &run.session;
    let Intake { work, goal, resumed } = intake::intake(&task, session)?;
    // The checkpoint comes first, so that undo covers what the hooks change.
    let (number, label) = (work.number, work.label.clone());
    run.at_bench(move |bench| bench.begin_run(number, &label, resumed)).await?;
    let mut notes = match clear_to_start(run, &task).await {
        Ok(notes) => notes,
        Err(stop) => return run.at_bench(|bench| bench.end_run()).await.and(Err(stop)),
    };
    if resumed && work.phase != Phase::WaitingUser {
        session.journal.notice(Gist::GoalGoesOn);
    }
    if let Some(goal) = goal {
        run.emit(EventKind::GoalUpdated { goal: goal.clone() });
        *run.goal.lock() = Some(GoalRecord { goal, work: work.clone() });
    }

    notes.extend(run.at_bench(|bench| bench.take_news()).await?);
    let mut driver = Driver::new(Arc::clone(run), work, task);
    let ending = driver.drive(notes).await.unwrap_or_else(Ending::from);
    run.join_detached().await;

    let mut work = driver.work;
    let (files, not_covered, diffs, remark) = run
        .at_bench(|bench| {
            Ok((bench.changed_files(), bench.not_covered(), bench.diffs(), bench.end_run()))
        })
        .await?;
    let patches = (!files.is_empty()).then(|| changes::patches(&diffs));
    work.ledger.list_changes(diffs);
    let settled = settle_goal(run, &work, &ending);
    (receipt.files, receipt.not_covered) = (files, not_covered);
    receipt.checks = work.ledger.checks.iter().map(|entry| entry.record.clone()).collect();
    if work.ending.is_some() {
        *answer = work.report;
    }
    if let Some(patches) = patches {
        run.emit(EventKind::FilesChanged { since_run: number, patches });
    }
    if let Some(remark) = remark.map_err(Stop::failed)? {
        session.journal.notice(remark);
    }
    settled.map(|()| ending)
}

/// What the hooks have to add, unless one refuses.
async fn clear_to_start(run: &Arc<Run>, task: &Task) -> Result<Vec<String>, Stop> {
    let mut notes = run.clear_with_hooks(Moment::SessionStart).await?;
    if let Some(prompt) = &task.prompt {
        notes.extend(run.clear_with_hooks(Moment::Prompt(prompt.text.clone())).await?);
    }
    Ok(notes)
}

fn settle_goal(run: &Run, work: &Workflow, ending: &Ending) -> Result<(), Stop> {
    let goal = run.goal.lock().as_mut().map(|record| {
        record.goal.status = match ending.status {
            RunStatus::Completed => GoalStatus::Complete,
            RunStatus::BudgetLimited => GoalStatus::BudgetLimited,
            RunStatus::UsageLimited => GoalStatus::UsageLimited,
            _ if work.ending.is_some() => GoalStatus::Blocked,
            _ => GoalStatus::Active,
        };
        record.goal.clone()
    });
    run.save_work(work)?;
    if let Some(goal) = goal {
        run.emit(EventKind::GoalUpdated { goal });
    }
    Ok(())
}

impl From<Stop> for Ending {
    fn from(Stop { status, reason }: Stop) -> Self {
        Self { status, reason, outcome: None }
    }
}
