//! The status line. On a narrow screen it takes more rows, so that nothing is left out.

use deepreef_protocol::{Goal, GoalStatus, Role, Status, Way};

use crate::app::App;
use crate::text::style::{self, BAD, DOUBTFUL, FAINT, PLAIN, strong};
use crate::text::{Row, units, width};
use crate::transcript::cache_hits;
use crate::words::{Words, fill};

const SEPARATOR: &str = " · ";
/// From this share of the window on, the context is shown as a warning.
const NEARLY_FULL: u64 = 75;

pub fn rows(app: &App) -> Vec<Row> {
    let Some(status) = &app.status else { return vec![Row::default()] };
    let mut rows: Vec<Row> = Vec::new();
    for part in settings(status, app.words()).into_iter().chain(meters(app, status)) {
        match rows.pop_if(|row| row.width() + width(SEPARATOR) + part.width() <= app.size.columns) {
            Some(row) => rows.push(row.then(SEPARATOR, FAINT).join(part)),
            None => rows.push(part.indented(2).clipped()),
        }
    }
    rows
}

fn settings(status: &Status, words: &Words) -> Vec<Row> {
    let mut parts = vec![Row::of(status.mode.name(), strong(style::of_mode(status.mode)))];
    let supervisor = status.supervisor.as_ref().filter(|_| status.way != Way::Alone);
    for (role, agent) in [(Role::Supervisor, supervisor), (Role::Worker, status.worker.as_ref())] {
        let (mark, style) = style::of_role(role);
        let name = agent.map(|agent| agent.model.rsplit('/').next().unwrap_or_default());
        parts.extend(name.map(|name| Row::of(mark, style).then(name, PLAIN)));
    }
    parts.extend(status.worker.is_none().then(|| Row::of(words.needs_model, DOUBTFUL)));
    parts.extend(status.jail.as_ref().map(|jail| match jail {
        Ok(jail) => {
            let style = if jail.gaps.is_empty() { FAINT } else { DOUBTFUL };
            Row::of(fill(words.jail_tier, &[&jail.tier]), style)
        }
        Err(_) => Row::of(words.jail_failed, BAD),
    }));
    parts
}

fn meters(app: &App, status: &Status) -> Vec<Row> {
    let (words, spent, mut parts) = (app.words(), app.transcript.spent, Vec::new());
    if let Some((role, tokens)) = app.transcript.context {
        let agent = if role == Role::Supervisor { &status.supervisor } else { &status.worker };
        let window = agent.as_ref().and_then(|agent| agent.context_window);
        let share = window.map(|window| units::percent(tokens, window.into()));
        let used = share.map_or_else(|| units::count(tokens), |share| format!("{share}%"));
        let style = if share >= Some(NEARLY_FULL) { DOUBTFUL } else { FAINT };
        parts.push(Row::of(fill(words.context_used, &[&used]), style));
    }
    parts.extend(cache_hits(&spent, words).map(|hits| Row::of(hits, FAINT)));
    parts.extend(spent.cost.map(|cost| Row::of(units::dollars(cost), FAINT)));
    parts.extend(status.goal.as_ref().and_then(|goal| progress(goal, words)));
    parts
}

fn progress(goal: &Goal, words: &Words) -> Option<Row> {
    let used = match (goal.status, goal.budget.tokens, goal.budget.cost) {
        (GoalStatus::Complete, ..) => return None,
        (GoalStatus::Active, Some(limit), _) => {
            format!("{}/{}", units::count(goal.tokens_used()), units::count(limit))
        }
        (GoalStatus::Active, _, Some(limit)) => {
            format!("{}/{}", units::dollars(goal.used.cost.unwrap_or(0.0)), units::dollars(limit))
        }
        (status, ..) => words.goal_status(status).to_owned(),
    };
    let style = if goal.status == GoalStatus::Active { FAINT } else { DOUBTFUL };
    Some(Row::of(fill(words.goal_used, &[&used]), style))
}
