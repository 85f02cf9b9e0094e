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
const OPENINGS: &str = "no,nope,don't,do not,never,always,actually,wrong,stop,remember,\
                        that's wrong,that's not,that is wrong,that is not,不要,不对";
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
    let spaced = |text: &str| format!(" {} ", words::split(text).join(" "));
    let all = spaced(text);
    let opening = all.strip_prefix(" please").unwrap_or(&all);
    let has_cue = OPENINGS.split(',').any(|cue| opening.starts_with(&spaced(cue)))
        || PHRASES.split(',').any(|cue| all.contains(&spaced(cue)))
        || (text.contains(", not ") && opening.starts_with(" use "));
    has_cue && !text.trim_end().ends_with('?') && recall::subject(text).len() >= 2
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
