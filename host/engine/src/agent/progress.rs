//! Tells work from going in circles. There is no cap on steps; a turn stops when it learns nothing.

use std::collections::{HashMap, HashSet};

use deepreef_protocol::{Gist, Message, Remark, ToolErrorKind, ToolOutcome};
use serde_json::Value;

use crate::context::shrink::DROPPED;

const SAME_FAILURES: u32 = 3;
const IDLE_STEPS: usize = 3;
const CONTROL_FAILURES: u32 = 6;

/// What was wrong with a reply, in the words for a turn that stalls on nothing else.
#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error)]
pub enum Flaw {
    #[error("three replies in a row went on without end")]
    Endless,
    #[error("three replies in a row were cut off by the model's output limit")]
    CutOff,
    #[error("three replies in a row held a call that could not be read")]
    StrayCall,
}

/// The most telling thing that came of a turn's calls, least first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum ToolUse {
    /// It made no call that could be run.
    #[default]
    None,
    Some,
    /// The user or a rule said no to one, which explains a turn that changed nothing.
    Refused,
}

#[derive(Default)]
pub struct Progress {
    pub tool_use: ToolUse,
    /// Each fingerprint, and the latest call whose result in the context has it.
    known: HashMap<blake3::Hash, String>,
    /// How often each command has failed since anything else changed the files.
    failures: HashMap<blake3::Hash, u32>,
    files_states: HashSet<u64>,
    step_was_new: bool,
    idle_steps: Vec<Option<Flaw>>,
    control_failures: u32,
    /// Calls made in this turn.
    pub calls: u32,
}

impl Progress {
    /// Whether the call showed something new.
    pub fn observe(
        &mut self,
        call_id: &str,
        tool: &str,
        arguments: &Value,
        outcome: &ToolOutcome,
    ) -> bool {
        let control_failure = outcome.error.is_some_and(|kind| kind.is_control_failure());
        self.control_failures = if control_failure { self.control_failures + 1 } else { 0 };

        self.tool_use = self.tool_use.max(match outcome.error {
            Some(ToolErrorKind::InvalidArguments | ToolErrorKind::UnknownTool) => ToolUse::None,
            Some(ToolErrorKind::Denied) => ToolUse::Refused,
            _ => ToolUse::Some,
        });

        let mut arguments = arguments.clone();
        arguments.sort_all_objects();
        let call = format!("{tool} {arguments}");
        if outcome.files_state.is_some_and(|state| self.files_states.insert(state)) {
            self.known.clear();
            if !outcome.command_failed {
                self.failures.clear();
            }
        }
        // Test runs print process ids and write reports, so the same failure never looks quite the same.
        let failures = self.failures.entry(blake3::hash(call.as_bytes())).or_default();
        *failures += u32::from(outcome.command_failed);
        let is_futile = outcome.command_failed && *failures > SAME_FAILURES;
        let is_new = self.known.insert(fingerprint(call, outcome), call_id.to_owned()).is_none()
            && !is_futile
            || outcome.waited;
        self.step_was_new |= is_new;
        is_new
    }

    /// Why the turn must stop, if it must.
    pub fn end_step(&mut self, flaw: Option<Flaw>) -> Option<Remark> {
        self.idle_steps.push(flaw);
        if std::mem::take(&mut self.step_was_new) {
            self.idle_steps.clear();
        }
        if self.control_failures >= CONTROL_FAILURES {
            return Some(Gist::CallsKeptFailing.into());
        }
        let of_all = flaw.filter(|_| self.idle_steps.iter().all(|other| *other == flaw));
        (self.idle_steps.len() >= IDLE_STEPS)
            .then(|| of_all.map_or(Gist::NothingNew.into(), |flaw| flaw.to_string().into()))
    }

    /// Whether one more step with nothing new would leave the turn alive.
    pub fn may_idle(&self) -> bool {
        self.idle_steps.len() + 1 < IDLE_STEPS
    }

    /// Reading again what has left the context is not a circle.
    pub fn forget_absent(&mut self, messages: &[Message]) {
        let present: HashSet<_> = messages
            .iter()
            .filter_map(|message| match message {
                Message::Tool { call_id, text } if text != DROPPED => Some(call_id),
                _ => None,
            })
            .collect();
        self.known.retain(|_, call_id| present.contains(call_id));
    }
}

fn fingerprint(call: String, outcome: &ToolOutcome) -> blake3::Hash {
    let mut text = format!("{call} {:?}", outcome.error);
    for word in
        outcome.text.split_ascii_whitespace().collect::<Vec<_>>().chunk_by(is_number_and_unit)
    {
        if word.len() == 1 && !is_incidental(word[0]) {
            text.push(' ');
            text.push_str(word[0]);
        }
    }
    blake3::hash(text.as_bytes())
}

fn is_number_and_unit(number: &&str, unit: &&str) -> bool {
    number.ends_with(|c: char| c.is_ascii_digit()) && is_time_unit(unit)
}

fn is_time_unit(word: &str) -> bool {
    let unit = word.trim_end_matches(|c: char| c.is_ascii_punctuation());
    matches!(unit, "ns" | "us" | "µs" | "ms" | "s" | "sec" | "secs" | "seconds" | "m" | "min")
}

/// A duration, a time of day, an address or a temp name: it differs between runs that are the same.
fn is_incidental(word: &str) -> bool {
    let Some(last_digit) = word.bytes().rposition(|byte| byte.is_ascii_digit()) else {
        return is_temp_name(word);
    };
    let is_clock = |w: &[u8]| {
        w[2] == b':' && w[5] == b':' && [0, 1, 3, 4, 6, 7].iter().all(|&i| w[i].is_ascii_digit())
    };
    is_time_unit(&word[last_digit + 1..])
        || word.as_bytes().windows(8).any(is_clock)
        || word.starts_with("0x7f")
        || is_temp_name(word)
}

fn is_temp_name(word: &str) -> bool {
    word.contains('/') && ["/tmp/", "/var/folders/", "/.tmp"].iter().any(|temp| word.contains(temp))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn result(text: &str, files_state: Option<u64>) -> ToolOutcome {
        ToolOutcome { text: text.into(), files_state, ..ToolOutcome::default() }
    }

    fn news(outcomes: &[ToolOutcome]) -> Vec<bool> {
        let mut progress = Progress::default();
        outcomes
            .iter()
            .map(|outcome| progress.observe("id", "tool", &Value::Null, outcome))
            .collect()
    }

    #[test]
    fn timings_and_temp_names_are_not_news() {
        let first = result("1 failed in 0.31s (12 ms) at 10:01:02, see /tmp/a1b/log", None);
        let again = result("1 failed in 1.02s (9 ms) at 10:01:09, see /tmp/zz9/log", None);
        let fewer = result("0 failed in 1.02s (9 ms) at 10:01:09, see /tmp/zz9/log", None);
        assert_eq!(news(&[first, again, fewer]), [true, false, true]);
    }

    #[test]
    fn only_a_state_of_the_files_never_seen_before_makes_old_results_new() {
        let edits = [1, 2, 1, 2, 3].map(|state| result("edited", Some(state)));
        assert_eq!(news(&edits), [true, true, false, false, true]);
    }

    #[test]
    fn a_result_that_left_the_context_is_new_again() {
        let (mut progress, outcome) = (Progress::default(), result("text", None));
        progress.observe("a", "tool", &Value::Null, &outcome);
        progress.forget_absent(&[Message::Tool { call_id: "a".into(), text: "text".into() }]);
        assert!(!progress.observe("b", "tool", &Value::Null, &outcome));
        progress.forget_absent(&[Message::Tool { call_id: "b".into(), text: DROPPED.into() }]);
        assert!(progress.observe("c", "tool", &Value::Null, &outcome));
    }
}
