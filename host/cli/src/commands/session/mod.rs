//! `deepreef session`.

mod export;
mod replay;
mod secrets;
mod stats;

use deepreef_engine::{GoalRecord, OpenSession, Stored};
use deepreef_protocol::{Budget, Event, GoalChange, GoalStatus};

use crate::args::{GoalCommand, SessionCommand};
use crate::failure::{Failure, Result};
use crate::headless::{bill, print_json};
use crate::place::Place;
use crate::proposal::{discard_copy, has_unapplied_changes};
use crate::terminal::{note, say};

pub fn run(place: &Place, command: SessionCommand) -> Result {
    match command {
        SessionCommand::List { all } => {
            let readable = place.store().into_recent()?.filter_map(|it| it.map_err(note).ok());
            for session in readable.filter(|session| all || place.owns(session)) {
                let Stored { id, info, updated, .. } = session;
                let updated =
                    jiff::Timestamp::try_from(updated).unwrap_or_default().strftime("%F %R UTC");
                let folder = if all { format!("{}\t", info.workspace) } else { String::new() };
                say(format_args!("{id}\t{updated}\t{folder}{}", info.title));
            }
        }
        SessionCommand::Show { id, json: true } => {
            read(&place.session(id.as_deref())?, |_| true, |event| print_json(&event))?;
        }
        SessionCommand::Show { id, json: false } => replay::show(&place.session(id.as_deref())?)?,
        SessionCommand::Replay { id, speed } => replay::run(&place.session(id.as_deref())?, speed)?,
        SessionCommand::Export(args) => export::run(place, &args)?,
        SessionCommand::Stats { all, json } => stats::run(place, all, json)?,
        SessionCommand::Schema => say(format_args!("{:#}", Event::schema().as_value())),
        SessionCommand::Fork { id } => {
            let session = place.session(id.as_deref())?;
            refuse_if_unapplied(place, &session, "a copy would not have them")?;
            say(place.store().fork(&session)?.id);
        }
        SessionCommand::Delete { id, force } => {
            let store = place.store();
            let session = if force { store.find_unread(&id) } else { store.find(&id) }?.open()?;
            if !force {
                refuse_if_unapplied(place, &session.stored, "--force deletes them too")?;
            }
            discard_copy(&session)?;
            session.delete()?;
        }
        SessionCommand::Goal { command, id } => goal(place.session(id.as_deref())?, command)?,
    }
    Ok(())
}

/// Reads a log, and tells the user of any damage. Returns how many lines it cost.
fn read(session: &Stored, is_wanted: fn(&[u8]) -> bool, visit: impl FnMut(Event)) -> Result<usize> {
    let damaged = session.read_events(is_wanted, visit)?;
    if damaged > 0 {
        note(format_args!(
            "Skipped {damaged} damaged line(s) in the log of session {}.",
            session.id
        ));
    }
    Ok(damaged)
}

fn refuse_if_unapplied(place: &Place, session: &Stored, consequence: &str) -> Result {
    if has_unapplied_changes(place, session)? {
        let id = &session.id;
        return Err(Failure::needs_user(format!(
            "session {id} has changes that `deepreef apply {id}` has not applied; {consequence}"
        )));
    }
    Ok(())
}

fn goal(session: Stored, command: Option<GoalCommand>) -> Result {
    if let Some(command) = command {
        let change = match command {
            GoalCommand::Pause => GoalChange::Pause,
            GoalCommand::Resume => GoalChange::Resume,
            GoalCommand::Budget { tokens, cost } => GoalChange::Budget(Budget { tokens, cost }),
            GoalCommand::Clear => return change_goal(&session.open()?, GoalChange::Clear),
        };
        change_goal(&session.clone().open()?, change)?;
    }
    show(&goal_of(&session)?);
    Ok(())
}

fn goal_of(session: &Stored) -> Result<GoalRecord> {
    session.goal()?.ok_or_else(|| Failure::usage(format!("session {} has no goal", session.id)))
}

pub fn change_goal(open: &OpenSession, change: GoalChange) -> Result {
    let mut record = goal_of(&open.stored)?;
    match change {
        GoalChange::Clear => return Ok(open.clear_goal()?),
        _ if record.goal.status == GoalStatus::Complete => {
            return Err(Failure::usage("the goal is complete"));
        }
        GoalChange::Edit(objective) => return Ok(open.reword_goal(record, objective)?),
        GoalChange::Pause => record.goal.status = GoalStatus::Paused,
        GoalChange::Resume => record.goal.status = GoalStatus::Active,
        GoalChange::Budget(budget) => record.goal.budget = budget,
    }
    let goal = &mut record.goal;
    if matches!(goal.status, GoalStatus::Active | GoalStatus::BudgetLimited) {
        goal.status =
            if goal.overspent().is_some() { GoalStatus::BudgetLimited } else { GoalStatus::Active };
    }
    Ok(open.set_goal(&record)?)
}

fn show(record: &GoalRecord) {
    let goal = &record.goal;
    let limits = [
        goal.budget.tokens.map(|tokens| format!("{tokens} tokens")),
        goal.budget.cost.map(|cost| format!("${cost}")),
    ];
    let limits = limits.into_iter().flatten().reduce(|a, b| format!("{a}, {b}"));
    say(&goal.objective);
    say(format_args!("status  {} ({})", goal.status, record.phase()));
    say(format_args!("used    {}", bill(&goal.used)));
    say(format_args!("budget  {}", limits.as_deref().unwrap_or("none")));
}
