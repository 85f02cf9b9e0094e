//! Every word that the client itself says. An entry that lacks a language does not compile.

mod catalogue;
mod host;

use std::fmt::Display;
use std::time::Duration;

pub use catalogue::{CHINESE, ENGLISH, Words};
use deepreef_protocol::{
    ChangeKind, CheckStatus, GoalStatus, Mode, Outcome, Role, RunStatus, Scope, Verdict,
};

/// Puts the values in place of `{0}`, `{1}` and so on.
pub fn fill(template: &str, values: &[&dyn Display]) -> String {
    let mut pieces = template.split('{');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for (number, rest) in pieces.filter_map(|piece| piece.split_once('}')) {
        let value = number.parse().ok().and_then(|number: usize| values.get(number));
        text.extend(value.map(ToString::to_string));
        text.push_str(rest);
    }
    text
}

impl Words {
    pub fn of_locale() -> &'static Self {
        let set = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let locale = ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().find_map(set);
        if locale.is_some_and(|locale| locale.starts_with("zh")) { &CHINESE } else { &ENGLISH }
    }

    pub fn age(&self, age: Duration) -> String {
        match age.as_secs() / 60 {
            0 => self.just_now.to_owned(),
            minutes @ 1..60 => fill(self.minutes_ago, &[&minutes]),
            minutes @ 60..2_880 => fill(self.hours_ago, &[&(minutes / 60)]),
            minutes => fill(self.days_ago, &[&(minutes / 1_440)]),
        }
    }

    pub fn role(&self, role: Role) -> &'static str {
        match role {
            Role::Supervisor => self.supervisor,
            Role::Worker => self.worker,
            Role::Subagent => self.subagent,
        }
    }

    pub fn mode(&self, mode: Mode) -> &'static str {
        match mode {
            Mode::Ask => self.mode_ask,
            Mode::Auto => self.mode_auto,
            Mode::ReadOnly => self.mode_read_only,
            Mode::Locked => self.mode_locked,
        }
    }

    pub fn scope(&self, scope: Scope) -> &'static str {
        match scope {
            Scope::Once => self.allow_once,
            Scope::Run => self.allow_run,
            Scope::Session => self.allow_session,
            Scope::Always => self.allow_always,
        }
    }

    pub fn ending(&self, status: RunStatus, outcome: Option<Outcome>) -> &'static str {
        match (status, outcome) {
            (_, Some(Outcome::Verified)) => self.verified,
            (_, Some(Outcome::Reviewed)) => self.reviewed,
            (_, Some(Outcome::Unchecked)) | (RunStatus::Completed, _) => self.unchecked,
            (RunStatus::Failed, _) => self.failed,
            (RunStatus::Stalled, _) => self.stalled,
            (RunStatus::Blocked, _) => self.blocked,
            (RunStatus::NeedsUser, _) => self.needs_you,
            (RunStatus::StepLimit, _) => self.step_limit,
            (RunStatus::BudgetLimited, _) => self.budget_spent,
            (RunStatus::UsageLimited, _) => self.usage_limit,
            (RunStatus::Cancelled, _) => self.cancelled,
        }
    }

    pub fn check_status(&self, status: Option<CheckStatus>) -> &'static str {
        match status {
            Some(CheckStatus::Passed) => self.passed,
            Some(CheckStatus::Failed) => self.failed,
            Some(CheckStatus::Refused) => self.refused,
            None => self.not_run,
        }
    }

    pub fn change(&self, change: ChangeKind) -> &'static str {
        match change {
            ChangeKind::Added => self.added,
            ChangeKind::Modified => self.modified,
            ChangeKind::Deleted => self.deleted,
        }
    }

    pub fn verdict(&self, verdict: Verdict) -> &'static str {
        match verdict {
            Verdict::Continue => self.verdict_continue,
            Verdict::Revise => self.verdict_revise,
            Verdict::Approve => self.verdict_approve,
            Verdict::Blocked => self.verdict_blocked,
            Verdict::AskUser => self.verdict_ask,
        }
    }

    pub fn goal_status(&self, status: GoalStatus) -> &'static str {
        match status {
            GoalStatus::Active => self.active,
            GoalStatus::Paused => self.paused,
            GoalStatus::Blocked => self.blocked,
            GoalStatus::UsageLimited => self.usage_limit,
            GoalStatus::BudgetLimited => self.budget_spent,
            GoalStatus::Complete => self.complete,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn each_entry_is_translated_and_takes_the_same_values() {
        let holes = |text: &'static str| -> BTreeSet<_> {
            text.split('{').skip(1).map(|hole| hole.split_once('}').map(|hole| hole.0)).collect()
        };
        for (english, chinese) in catalogue::PAIRS {
            assert!(!english.is_empty());
            assert!(chinese.contains(|c| ('一'..='鿿').contains(&c)), "{english}");
            assert_eq!(holes(english), holes(chinese), "{english}");
        }
    }

    #[test]
    fn a_value_is_not_taken_for_a_template() {
        assert_eq!(fill("{1}, {0}.", &[&"{1}", &2]), "2, {1}.");
    }
}
