//! The host's own words, in the Markdown that editors render.

use std::collections::BTreeSet;

use deepreef_protocol::{
    Approval, CheckStatus, Decision, Mode, Outcome, Plan, Role, RunFinished, RunStatus, backticks,
    excerpt, inert,
};

const FILES_SHOWN: usize = 20;
const LINE_CHARS: usize = 120;

pub fn fenced(language: &str, text: &str) -> String {
    let fence = backticks(text, 3);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end_matches('\n'))
}

/// Text from a file or a command, which stays text.
pub fn output(text: &str) -> String {
    fenced("", &inert(text))
}

/// The start of its first line.
pub fn code(text: &str) -> String {
    let line = excerpt(text, LINE_CHARS);
    let fence = backticks(&line, 1);
    let pad = if fence.len() > 1 { " " } else { "" };
    format!("{fence}{pad}{}{pad}{fence}", inert(&line))
}

/// A name or a server's words may be in it, so it can hold no link, image, HTML or emphasis.
pub fn quoted(text: &str) -> String {
    let escape = |text: String, c: char| text.replace(c, &format!("\\{c}"));
    let text = "\\`*<[".chars().fold(inert(text).into_owned(), escape);
    format!("> {}", text.replace('\n', "\n> "))
}

pub fn heading(role: Role, model: &str) -> String {
    let name = if role == Role::Supervisor { "Supervisor" } else { "Worker" };
    format!("**{name}** · {model}")
}

pub fn plan(plan: &Plan) -> String {
    let checks = plan.checks.iter().map(|check| format!("\n- check {}", code(check)));
    let protected = plan.protect.iter().map(|glob| format!("\n- protect {}", code(glob)));
    format!("**Plan:** {}{}", plan.summary, checks.chain(protected).collect::<String>())
}

pub fn decision(decision: &Decision) -> String {
    let verdict = decision.decision.to_string().replace('_', " ");
    let mut text = format!("**Decision: {verdict}.** {}", decision.reason);
    for item in &decision.audit {
        let evidence: Vec<_> = item.evidence.iter().map(|evidence| code(evidence)).collect();
        text += &format!("\n- {} · {}", item.requirement, evidence.join(", "));
    }
    if let Some(guidance) = decision.guidance.as_ref().filter(|it| **it != decision.reason) {
        text += &format!("\n\n{}", quoted(guidance));
    }
    text
}

/// Why the user is asked, and what a yes means. A path or a rule may be in it, so it is not Markdown.
pub fn grounds(approval: &Approval) -> String {
    let Approval { plugin, tool, reason, scopes, covers, .. } = approval;
    let mut text = format!("Asked for {tool}, of the plugin {plugin}.\n{reason}");
    if scopes.len() > 1 {
        text += &format!("\nA yes that lasts allows: {covers}");
    }
    output(&text)
}

/// The title of a receipt.
pub fn headline(finished: &RunFinished) -> String {
    let headline = match (finished.outcome, finished.status) {
        (None, RunStatus::NeedsUser) => "■ waiting for your answer".to_owned(),
        (None, RunStatus::Cancelled) => "■ cancelled".to_owned(),
        _ => finished.headline(),
    };
    let receipt = &finished.receipt;
    let steps = if receipt.steps == 1 { "step" } else { "steps" };
    let seconds = receipt.duration_ms as f64 / 1e3;
    format!("{headline} · {} {steps} · {seconds:.1} s", receipt.steps)
}

/// The reason is left out if it is the question that was just `asked`.
pub fn receipt(
    finished: &RunFinished,
    mode: Option<Mode>,
    asked: &str,
    unpriced: &BTreeSet<Role>,
) -> Option<String> {
    let RunFinished { status, reason, outcome, receipt, .. } = finished;
    let is_routine = *outcome == Some(Outcome::Unchecked) || *status == RunStatus::Cancelled;
    if is_routine && receipt.files.is_empty() && receipt.checks.is_empty() {
        return None;
    }

    let mut lines = Vec::from_iter((**reason != *asked).then(|| output(reason) + "\n"));
    let files = receipt.files.iter().take(FILES_SHOWN);
    lines.extend(files.map(|file| format!("- {} {}", file.change, code(&file.path))));
    if let Some(more @ 1..) = receipt.files.len().checked_sub(FILES_SHOWN) {
        lines.push(format!("- and {more} more files"));
    }
    let not_covered = receipt.not_covered_in_short();
    lines.extend(not_covered.map(|paths| format!("- no undo for {}", code(&paths))));
    lines.extend(receipt.checks.iter().map(|record| {
        let command = code(&record.check.command);
        let [before, after] = [record.before, record.after].map(CheckStatus::word);
        format!("- check {command}: {before} → {after}")
    }));
    lines.extend(receipt.usage.iter().map(|(role, usage)| {
        let cost = match usage.cost {
            Some(cost) if unpriced.contains(role) => format!("${cost:.4} + unknown"),
            Some(cost) => format!("${cost:.4}"),
            None => "cost unknown".to_owned(),
        };
        let (input, cached) = (usage.input_tokens, usage.cached_tokens);
        format!(
            "- {role}: {input} tokens in ({cached} cached), {} out, {cost}",
            usage.output_tokens
        )
    }));
    if !receipt.files.is_empty() {
        lines.push(match mode {
            Some(Mode::Locked) => "\nThe changes are in a private copy. /apply keeps them.".into(),
            _ => "\n/undo takes the changes back.".into(),
        });
    }
    Some(lines.join("\n").trim_end().to_owned())
}
