//! `/goal`: sets one, shows it, or changes it.

use deepreef_protocol::{Budget, GoalChange, GoalStatus, Operation, Task, first_word};

use crate::app::App;
use crate::reports;
use crate::words::fill;

pub fn run(app: &mut App, arguments: &str) -> Option<()> {
    let (words, goal) = (app.words(), app.status.as_ref()?.goal.clone());
    let is_open = goal.as_ref().is_some_and(|goal| goal.status != GoalStatus::Complete);
    match (first_word(arguments), goal) {
        (("budget", amount), _) => set_budget(app, parse_budget(amount)?, is_open),
        (("no-budget", ""), _) => set_budget(app, Budget::default(), is_open),
        (("" | "pause" | "resume" | "clear" | "edit", ""), None) => app.paper().note(words.no_goal),
        (("", _), Some(goal)) => app.paper().block(reports::goal(&goal, words)),
        (("edit", ""), Some(goal)) => app.composer.set(&format!("/goal edit {}", goal.objective)),
        (("edit", text), _) if is_open => change(app, GoalChange::Edit(text.to_owned())),
        (("pause", ""), _) => change(app, GoalChange::Pause),
        (("clear", ""), _) => change(app, GoalChange::Clear),
        (("resume", ""), _) if app.is_busy() && !app.is_stopping => {}
        (("resume", ""), _) => {
            change(app, GoalChange::Resume);
            app.start(Task::default(), "");
        }
        _ => {
            let task =
                Task { persist: true, budget: std::mem::take(&mut app.budget), ..Task::default() };
            app.tell(task, arguments, &format!("/goal {arguments}"));
        }
    }
    Some(())
}

/// A goal changes only between runs. So a run is stopped first, and taken up again if it is still wanted.
fn change(app: &mut App, change: GoalChange) {
    if !app.is_busy() {
        return app.alter(Operation::Goal(change));
    }
    let goes_on = !app.is_stopping && matches!(change, GoalChange::Edit(_) | GoalChange::Budget(_));
    if !app.is_stopping {
        app.cancel();
    }
    app.deferred.push(Operation::Goal(change));
    if goes_on {
        app.start(Task::default(), "");
    }
}

fn set_budget(app: &mut App, budget: Budget, has_goal: bool) {
    if has_goal {
        return change(app, GoalChange::Budget(budget));
    }
    let words = app.words();
    app.budget = budget;
    app.paper().note(&fill(words.next_budget, &[&reports::budget(budget, words)]));
}

/// Tokens, as `50000`, `50k` or `2M`, or dollars, as `$5`.
fn parse_budget(text: &str) -> Option<Budget> {
    let positive =
        |text: &str| text.parse().ok().filter(|number: &f64| number.is_normal() && *number > 0.0);
    if let Some(dollars) = text.strip_prefix('$') {
        return Some(Budget { tokens: None, cost: Some(positive(dollars)?) });
    }
    let (number, scale) = match (text.strip_suffix(['k', 'K']), text.strip_suffix(['m', 'M'])) {
        (Some(number), _) => (number, 1e3),
        (_, Some(number)) => (number, 1e6),
        _ => (text, 1.0),
    };
    Some(Budget { tokens: Some((positive(number)? * scale).ceil() as u64), cost: None })
}
