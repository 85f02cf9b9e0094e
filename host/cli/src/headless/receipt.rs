//! The lines that close every run: how it ended, and what the host saw.

use deepreef_protocol::{CheckStatus, Outcome, RunFinished, RunStatus, Usage, excerpt};

use super::render::Tone;

const FILES_SHOWN: usize = 20;

pub fn lines(finished: &RunFinished, session: &str, has_asked: bool) -> Vec<(Tone, String)> {
    let RunFinished { status, reason, outcome, receipt, .. } = finished;
    let tone = match outcome {
        Some(Outcome::Verified) => Tone::Good,
        Some(Outcome::Reviewed) => Tone::Doubtful,
        Some(Outcome::Unchecked) => Tone::Plain,
        None => Tone::Bad,
    };

    let mut rows = Vec::new();
    let mut row = |label: &dyn ToString, text: String| {
        rows.push((Tone::Faint, format!("  {:<10} {text}", label.to_string())))
    };
    for file in receipt.files.iter().take(FILES_SHOWN) {
        row(&file.change, file.path.replace('\n', "\\n"));
    }
    if receipt.files.len() > FILES_SHOWN {
        row(&"", format!("and {} more files", receipt.files.len() - FILES_SHOWN));
    }
    if let Some(paths) = receipt.not_covered_in_short() {
        row(&"no undo", paths);
    }
    for record in &receipt.checks {
        row(
            &"check",
            format!(
                "{}: {} → {}",
                excerpt(&record.check.command, 100),
                CheckStatus::word(record.before),
                CheckStatus::word(record.after)
            ),
        );
    }
    for (role, usage) in &receipt.usage {
        row(role, bill(usage));
    }
    let steps = if receipt.steps == 1 { "step" } else { "steps" };
    let seconds = receipt.duration_ms as f64 / 1000.0;
    row(&"session", format!("{session}, {} {steps}, {seconds:.1} s", receipt.steps));
    if *status == RunStatus::NeedsUser && has_asked {
        row(&"next", "deepreef run --continue \"your answer\"".to_owned());
    }
    [vec![(tone, format!("\n{}: {reason}", finished.headline()))], rows].concat()
}

pub fn bill(usage: &Usage) -> String {
    let cost = usage.cost.map(|cost| format!(", ${cost:.4}")).unwrap_or_default();
    format!(
        "{} tokens in ({} cached), {} out{cost}",
        usage.input_tokens, usage.cached_tokens, usage.output_tokens
    )
}
