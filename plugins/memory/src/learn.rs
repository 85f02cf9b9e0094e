//! What a finished run teaches. Only the host's evidence and the user's own words count, so no file,
//! page or model gets to write here.

use deepreef_memory_kit::words;
use deepreef_sdk::hooks::RunSummary;
use deepreef_sdk::memory::{self, Draft, Scope};
use deepreef_sdk::{Result, context};

use crate::{entries, recall};

/// Anything longer is a task or something pasted, and not a rule.
const LESSON_BYTES: usize = 400;
/// What a correction opens with.
const OPENINGS: &str = "nope,don't,do not,never,always,actually,remember,\
                        that's wrong,that's not,that is wrong,that is not,不要,不对";
/// What opens one only if punctuation follows, unlike "No module named…" or "Stop the server".
const EXCLAMATIONS: &str = "no,no no,stop,wrong";
/// What a question opens with, which shows it when the mark is left off.
const QUESTIONS: &str = "should,shall,can,could,would,is,are,does,did,do we,do you,do i,\
                         why,what,which,how";
/// What one may have anywhere.
const PHRASES: &str = "instead,from now on,rather than,we always,we never";

pub fn from(run: &RunSummary) -> Result<()> {
    let lessons = lessons(run);
    if lessons.is_empty() || context::is_locked() {
        return Ok(());
    }
    memory::save(&lessons).map(drop)
}

fn lessons(run: &RunSummary) -> Vec<Draft> {
    let is_verified = run.outcome.as_deref() == Some("verified");
    let checks = run.passing_checks.iter().filter(|_| is_verified);
    let commands = checks.map(|check| format!("Verified command to test this project: `{check}`"));
    let said = run.is_follow_up.then_some(&run.request).into_iter().chain(&run.corrections);
    let corrections = said
        .filter(|text| text.len() <= LESSON_BYTES && is_correction(text))
        .map(|text| format!("The user corrected: {}", text.trim()));
    let draft = |text: String| entries::draft(Scope::Project, &text, "run").ok();
    commands.chain(corrections).filter_map(draft).collect()
}

/// A bare "No, stop." is one too, but says nothing that another session could use.
fn is_correction(text: &str) -> bool {
    has_cue(text) && !is_question(text) && recall::subject(text).len() >= 2
}

fn has_cue(text: &str) -> bool {
    let all = spaced(text);
    let clause = text.split([',', '.', '!', ':', ';', '—', '，', '\n']).next().unwrap_or_default();
    let clause = spaced(clause.split_once(" - ").map_or(clause, |(first, _)| first));
    let after_stop = all.strip_prefix(" stop ").and_then(|rest| rest.split(' ').next());
    OPENINGS.split(',').any(|cue| all.starts_with(&spaced(cue)))
        || EXCLAMATIONS.split(',').any(|cue| clause == spaced(cue))
        || after_stop.is_some_and(|word| word.ends_with("ing"))
        || PHRASES.split(',').any(|cue| all.contains(&spaced(cue)))
        || (text.contains(", not ") && all.starts_with(" use "))
}

/// Between backticks, a question mark is code.
fn is_question(text: &str) -> bool {
    let all = spaced(text);
    text.split('`').step_by(2).any(|prose| prose.contains(['?', '？', '吗']))
        || QUESTIONS.split(',').any(|cue| all.starts_with(&spaced(cue)))
}

/// The words after any opening "please", each between spaces.
fn spaced(text: &str) -> String {
    format!(" {} ", words::split(text).join(" ").trim_start_matches("please "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_correction_has_a_cue_and_a_subject() {
        for text in [
            "No, install with pnpm.",
            "Please don't edit generated bindings",
            "Use tabs, not spaces",
            "Log with tracing instead of println",
            "不要修改生成的文件",
        ] {
            assert!(is_correction(text), "{text}");
        }
        for text in
            ["Now add a README section", "No, stop.", "Nothing else changed", "Why tabs instead?"]
        {
            assert!(!is_correction(text), "{text}");
        }
    }

    #[test]
    fn what_the_user_says_during_a_run_is_learned_if_it_corrects() {
        let run = RunSummary {
            request: "Never mind the lexer, rewrite the parser".to_owned(),
            corrections: vec!["Also update the docs".into(), "Use tabs, not spaces".into()],
            is_follow_up: false,
            status: "failed".to_owned(),
            outcome: None,
            passing_checks: vec!["make lint".to_owned()],
        };
        let texts: Vec<_> = lessons(&run).into_iter().map(|draft| draft.text).collect();
        assert_eq!(texts, ["The user corrected: Use tabs, not spaces"]);
    }
}
