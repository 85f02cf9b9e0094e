//! Decides what a task means for a session: new work, or more of what is unfinished.

use deepreef_protocol::{Budget, Goal, GoalStatus, Phase, RunStatus, Task, Usage, Way};

use super::machine::{Judge, Workflow};
use crate::GoalRecord;
use crate::run::Stop;

pub struct Intake {
    pub work: Workflow,
    /// `None` for a plain request, which needs nothing kept but the conversation.
    pub goal: Option<Goal>,
    /// It goes on from an earlier run.
    pub resumed: bool,
}

pub fn intake(task: &Task, run: u32, way: Way, stored: Option<GoalRecord>) -> Result<Intake, Stop> {
    let has_prompt = task.prompt.is_some();
    let weakened = stored.as_ref().and_then(|record| record.work.ledger.weakened_test().cloned());
    let mut intake = match stored {
        _ if task.talk_to.is_some() => Intake { goal: None, ..fresh(task, run, way) },
        Some(GoalRecord { goal, .. }) if goal.status == GoalStatus::Paused && !task.persist => {
            if !has_prompt {
                let reason = "the goal is paused; `deepreef session goal resume` lets it go on";
                return Err(Stop::new(RunStatus::NeedsUser, reason));
            }
            // A request on the side, which leaves the paused goal as it is.
            Intake { goal: None, ..fresh(task, run, way) }
        }
        Some(GoalRecord { mut goal, mut work })
            if work.phase != Phase::Completed
                && (!has_prompt || (work.ending.is_none() && !task.persist)) =>
        {
            work.take_up();
            (goal.status, goal.budget) = (GoalStatus::Active, task.budget.or(goal.budget));
            Intake { work, goal: Some(goal), resumed: true }
        }
        Some(_) if !has_prompt && way == Way::Loop => {
            return Err(Stop::failed(
                "the goal is complete, so there is nothing to continue: give a new request",
            ));
        }
        _ => fresh(task, run, way),
    };
    if !intake.resumed {
        intake.work.ledger.weakened_before = weakened;
    }
    intake.work.ledger.add_checks(task.checks.iter().cloned());
    intake.work.ledger.protect(&task.protect);
    Ok(intake)
}

fn fresh(task: &Task, run: u32, way: Way) -> Intake {
    let request = task.prompt.as_ref().map_or("Continue.", |prompt| &prompt.text).to_owned();
    let judge = match way {
        Way::Loop => Judge::Supervisor,
        Way::Alone | Way::Subagent if task.persist => Judge::Claim,
        Way::Alone | Way::Subagent => Judge::Reply,
    };
    let is_plain = judge == Judge::Reply
        && task.checks.is_empty()
        && task.protect.is_empty()
        && task.budget == Budget::default();
    let goal = Goal {
        objective: request.clone(),
        status: GoalStatus::Active,
        budget: task.budget,
        used: Usage::default(),
    };
    Intake {
        work: Workflow::new(judge, run, request),
        goal: (!is_plain).then_some(goal),
        resumed: false,
    }
}
