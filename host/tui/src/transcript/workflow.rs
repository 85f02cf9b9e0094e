//! The plan, the checklist, the Supervisor's decisions and the closing receipt, as rows.

use deepreef_protocol::{
    Candidate, CheckStatus, Decision, Mode, Outcome, Plan, RunFinished, RunStatus, TodoItem, Usage,
    Verdict,
};

use crate::text::style::{BAD, BOLD, DOUBTFUL, FAINT, GOOD, PLAIN, strong};
use crate::text::{Row, first_line, labelled, one_line, rows, sentences, units};
use crate::words::{Words, fill};

const FILES_SHOWN: usize = 20;

pub fn plan(plan: &Plan, words: &Words) -> Vec<Row> {
    let mut out = titled(Row::of(words.plan, BOLD), &plan.summary);
    let step = |(number, step): (u32, &String)| {
        Row::of(one_line(step), PLAIN).behind(format!("{number}. "), FAINT)
    };
    out.extend((1..).zip(&plan.steps).map(step));
    let checks = plan.checks.iter().map(|check| (words.phase_check, Row::of(check, PLAIN)));
    let protected = plan.protect.iter().map(|glob| (words.protect, Row::of(glob, PLAIN)));
    out.extend(labelled(checks.chain(protected).collect()));
    out
}

pub fn decision(decision: &Decision, words: &Words) -> Vec<Row> {
    let style = match decision.decision {
        Verdict::Approve => GOOD,
        Verdict::Blocked => BAD,
        Verdict::Continue | Verdict::Revise | Verdict::AskUser => DOUBTFUL,
    };
    let mut out =
        titled(Row::of(words.verdict(decision.decision), strong(style)), &decision.reason);
    out.extend(decision.audit.iter().map(|item| {
        let evidence = format!(" · {}", item.evidence.join(", "));
        Row::of(one_line(&item.requirement), PLAIN).then(evidence, FAINT).behind("• ", FAINT)
    }));
    let guidance = decision.guidance.iter().filter(|guidance| **guidance != decision.reason);
    out.extend(guidance.flat_map(|text| rows(text, PLAIN)).map(|row| row.behind("│ ", FAINT)));
    out
}

pub fn candidate(candidate: &Candidate, words: &Words) -> String {
    let Candidate { number, passed, failed, timed_out, .. } = candidate;
    if *timed_out {
        fill(words.candidate_too_slow, &[number])
    } else {
        fill(words.candidate, &[number, passed, &(passed + failed)])
    }
}

/// The first item that is not done stands out.
pub fn checklist(items: &[TodoItem]) -> Vec<Row> {
    let current = items.iter().position(|item| !item.done);
    let row = |(index, item): (usize, &TodoItem)| {
        let style = if current == Some(index) { PLAIN } else { FAINT };
        let row = Row::of(one_line(&item.text), style);
        if item.done { row.behind("✓ ", GOOD) } else { row.behind("□ ", style) }
    };
    items.iter().enumerate().map(row).collect()
}

/// A run that changed and proved nothing gets one row.
pub fn receipt(finished: &RunFinished, mode: Option<Mode>, words: &Words) -> Vec<Row> {
    let RunFinished { status, reason, outcome, receipt, .. } = finished;
    let (mark, style) = match (outcome, status) {
        (Some(Outcome::Verified), _) => ("✓ ", GOOD),
        (Some(Outcome::Reviewed), _) => ("~ ", DOUBTFUL),
        (Some(Outcome::Unchecked), _) => ("? ", PLAIN),
        (None, RunStatus::Cancelled | RunStatus::NeedsUser) => ("■ ", DOUBTFUL),
        (None, _) => ("✗ ", BAD),
    };
    let steps = match receipt.steps {
        1 => words.one_step.to_owned(),
        steps => fill(words.steps, &[&steps]),
    };
    let ending = if finished.passed_before_too() {
        words.verified_before_too
    } else {
        words.ending(*status, *outcome)
    };
    let effort = format!(" · {steps} · {}", units::took(receipt.duration_ms));
    let is_routine = *outcome == Some(Outcome::Unchecked) || *status == RunStatus::Cancelled;
    if is_routine && receipt.files.is_empty() && receipt.checks.is_empty() {
        let style = if outcome.is_some() { FAINT } else { style };
        return vec![Row::of(ending, style).then(effort, FAINT).behind(mark, style)];
    }

    let mut facts = Vec::new();
    for file in receipt.files.iter().take(FILES_SHOWN) {
        facts.push((words.change(file.change), Row::of(&file.path, PLAIN)));
    }
    if let Some(more @ 1..) = receipt.files.len().checked_sub(FILES_SHOWN) {
        facts.push(("", Row::of(fill(words.and_more, &[&more]), FAINT)));
    }
    if let Some(paths) = receipt.not_covered_in_short() {
        facts.push((words.no_undo, Row::of(paths, DOUBTFUL)));
    }
    for record in &receipt.checks {
        let style = if record.after == Some(CheckStatus::Passed) { GOOD } else { BAD };
        let before = format!(" · {} → ", words.check_status(record.before));
        let row = Row::of(first_line(&record.check.command), PLAIN).then(before, FAINT);
        facts.push((words.phase_check, row.then(words.check_status(record.after), style)));
    }
    for (role, usage) in &receipt.usage {
        facts.push((words.role(*role), Row::of(bill(usage, words), FAINT)));
    }

    let reason = words.remark(reason);
    let reason = sentences(&reason, PLAIN).filter(|_| *status != RunStatus::Cancelled);
    let next = if mode == Some(Mode::Locked) { words.next_apply } else { words.next_undo };
    let next = (!receipt.files.is_empty()).then(|| Row::of(next, FAINT));
    let body = reason.chain(labelled(facts)).chain(next).map(|row| row.behind("│ ", style));
    let headline = Row::of(ending, strong(style)).then(effort, FAINT).behind(mark, strong(style));
    [headline].into_iter().chain(body).collect()
}

pub fn bill(usage: &Usage, words: &Words) -> String {
    let (input, output) = (units::count(usage.input_tokens), units::count(usage.output_tokens));
    let parts = [
        Some(fill(words.bill, &[&input, &output])),
        cache_hits(usage, words),
        usage.cost.map(units::dollars),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

pub fn cache_hits(usage: &Usage, words: &Words) -> Option<String> {
    let share = units::percent(usage.cached_tokens, usage.input_tokens);
    (share > 0).then(|| fill(words.cache_hits, &[&share]))
}

fn titled(title: Row, text: &str) -> Vec<Row> {
    let mut rows = rows(text.trim(), PLAIN);
    let first = title.then("  ", PLAIN).join(rows.next().unwrap_or_default());
    [first].into_iter().chain(rows).collect()
}
