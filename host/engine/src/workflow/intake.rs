//! Decides what a task means for a session: new work, or more of what is unfinished.

use deepreef_protocol::{
    Budget, Event, EventKind, Goal, GoalStatus, Mode, Phase, RunStatus, Task, Usage, Way,
};

use super::machine::{Judge, Workflow};
use crate::run::Stop;
use crate::{GoalRecord, Session, Stored};

pub struct Intake {
    pub work: Workflow,
    /// `None` for a plain request, which needs nothing kept but the conversation.
    pub goal: Option<Goal>,
    /// It goes on from an earlier run.
    pub resumed: bool,
}

pub fn intake(task: &Task, session: &Session) -> Result<Intake, Stop> {
    let (stored, way) = (session.stored.goal()?, session.parts.settings.way);
    let has_prompt = task.prompt.is_some();
    let weakened =
        stored.as_ref().and_then(|record| record.work.ledger.conduct.weakened_test().cloned());
    let mut intake = match stored {
        _ if task.talk_to.is_some() => Intake { goal: None, ..fresh(task, session)? },
        Some(GoalRecord { goal, .. }) if goal.status == GoalStatus::Paused && !task.persist => {
            if !has_prompt {
                let reason = "the goal is paused; `deepreef session goal resume` lets it go on";
                return Err(Stop::new(RunStatus::NeedsUser, reason));
            }
            // A request on the side, which leaves the paused goal as it is.
            Intake { goal: None, ..fresh(task, session)? }
        }
        Some(GoalRecord { work, .. })
            if work.phase != Phase::Completed && has_prompt && task.persist =>
        {
            let mut intake = fresh(task, session)?;
            intake.work.ledger.succeed(&work.ledger, &task.protect);
            intake
        }
        Some(GoalRecord { mut goal, mut work }) if work.phase != Phase::Completed => {
            work.ledger.conduct.follow(record(session));
            work.take_up();
            if way == Way::Loop {
                work.supervise();
            }
            if let Some(prompt) = task.prompt.as_ref().filter(|_| work.phase == Phase::Idle) {
                work.add_to_request(&prompt.text);
            }
            (goal.status, goal.budget) = (GoalStatus::Active, task.budget.or(goal.budget));
            Intake { work, goal: Some(goal), resumed: true }
        }
        Some(_) if !has_prompt && way == Way::Loop => {
            return Err(Stop::failed(
                "the goal is complete, so there is nothing to continue: give a new request",
            ));
        }
        _ => fresh(task, session)?,
    };
    if !intake.resumed {
        intake.work.ledger.conduct.weakened_before = weakened;
    }
    intake.work.ledger.add_checks(task.checks.iter().cloned());
    intake.work.ledger.protect(&task.protect);
    Ok(intake)
}

fn fresh(task: &Task, session: &Session) -> Result<Intake, Stop> {
    let judge = match session.parts.settings.way {
        Way::Loop => Judge::Supervisor,
        Way::Alone | Way::Subagent if task.persist => Judge::Claim,
        Way::Alone | Way::Subagent => Judge::Reply,
    };
    let is_plain = judge == Judge::Reply
        && task.checks.is_empty()
        && task.protect.is_empty()
        && task.budget == Budget::default();
    let request = match &task.prompt {
        Some(prompt) => Some(prompt.text.clone()),
        None => last_prompt(&session.stored)?,
    };
    let request = request.unwrap_or_else(|| "Continue.".to_owned());
    let goal = Goal {
        objective: request.clone(),
        status: GoalStatus::Active,
        budget: task.budget,
        used: Usage::default(),
    };
    let mut work = Workflow::new(judge, session.journal.run(), request);
    work.ledger.conduct.record = record(session);
    Ok(Intake { work, goal: (!is_plain).then_some(goal), resumed: false })
}

/// What terms or a Supervisor are for, when they come with no prompt.
fn last_prompt(stored: &Stored) -> Result<Option<String>, Stop> {
    let mut last = None;
    let keep = |event: Event| {
        if let EventKind::RunStarted { prompt: Some(prompt), .. } = event.kind {
            last = Some(prompt);
        }
    };
    stored.read_events(|kind| kind == b"run_started", keep)?;
    Ok(last)
}

/// Names the record that this run's changes go into.
fn record(session: &Session) -> String {
    let place = if session.parts.settings.mode == Mode::Locked { "copy" } else { "folder" };
    format!("{}/{place}", session.stored.id)
}
