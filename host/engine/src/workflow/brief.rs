//! What the host writes for each role. All of it is bounded, whatever the Worker read or wrote.

use deepreef_protocol::{ChangedFile, CheckSource, CheckStatus, FileDiff, WorkbenchError};

use super::conduct::{Doubt, TouchedTest};
use super::ledger::{CheckEntry, Ledger};
use super::machine::{Trouble, Workflow};
use crate::Limits;
use crate::context::tokens::{clip, of_text};

const FILES_LISTED: usize = 60;
const FILES_DIFFED: usize = 40;
const DIFF_TOKENS: u64 = 8000;
const FAILURE_TOKENS: u64 = 1500;
const PASS_LINES: usize = 3;
const PASS_TOKENS: u64 = 100;

fn section(title: &str, lines: impl IntoIterator<Item = String>) -> Option<String> {
    let lines: Vec<_> = lines.into_iter().collect();
    (!lines.is_empty()).then(|| format!("## {title}\n{}", lines.join("\n")))
}

fn join(sections: impl IntoIterator<Item = Option<String>>) -> String {
    sections.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}

/// The first `FILES_LISTED` items, and how many more there are.
fn bullets(items: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut items = items.into_iter();
    let mut lines: Vec<_> =
        items.by_ref().take(FILES_LISTED).map(|item| format!("- {item}")).collect();
    let more = items.count();
    lines.extend((more > 0).then(|| format!("- and {more} more")));
    lines
}

/// Indented, so that nothing in a file or an output can pass for a part of the brief.
fn quote(text: &str, tokens: u64) -> String {
    clip(text.trim_end(), tokens, "")
        .lines()
        .map(|line| format!("    {line}"))
        .collect::<Vec<_>>()
        .join("\n")
}

fn commands(ledger: &Ledger) -> Vec<String> {
    bullets(ledger.checks.iter().map(|entry| entry.record.check.command.clone()))
}

fn protected(ledger: &Ledger) -> Vec<String> {
    bullets(ledger.guards.iter().flat_map(|guard| guard.globs.clone()))
}

/// The user's own terms, for whoever plans or works without a plan.
pub fn terms(ledger: &Ledger) -> String {
    join([
        section("Checks that the host runs; all must pass", commands(ledger)),
        section("Protected files; none may be added, changed or deleted", protected(ledger)),
    ])
}

pub fn plan(work: &Workflow) -> String {
    let plan = work.plan.clone().unwrap_or_default();
    let steps = (1..).zip(&plan.steps).map(|(number, step)| format!("{number}. {step}"));
    let terms = Some(terms(&work.ledger)).filter(|terms| !terms.is_empty());
    join([Some(plan.summary), section("Steps", steps), terms])
}

/// What the host has just seen, so that the Worker need not spend a step on seeing it too.
pub fn baseline(ledger: &Ledger) -> Option<String> {
    let failing: Vec<_> = ledger
        .checks
        .iter()
        .filter(|entry| entry.record.before == Some(CheckStatus::Failed))
        .collect();
    section("Checks that fail before your work", outputs(&failing))
}

fn outputs(entries: &[&CheckEntry]) -> Vec<String> {
    let share = FAILURE_TOKENS / entries.len().max(1) as u64;
    entries
        .iter()
        .map(|entry| format!("$ {}\n{}", entry.record.check.command, quote(&entry.output, share)))
        .collect()
}

pub fn faults(ledger: &Ledger) -> String {
    let failing = outputs(&ledger.failing().collect::<Vec<_>>());
    join([
        Some(
            "The work is not done. Mend the cause, without weakening any test, then report again."
                .to_owned(),
        ),
        section(
            "Protected files that changed; put them back as they were",
            bullets(ledger.violations.clone()),
        ),
        section("Checks that fail on your files", failing),
        excused(ledger),
    ])
}

/// For a Worker that has only talked, and would take the usual advice for a request to say more.
pub fn unchanged(ledger: &Ledger) -> String {
    let advice = "The work is not done: you have changed no file, and code in a reply changes none. \
        Call edit_file or write_file now, without weakening any test.";
    let failing: Vec<_> = ledger.failing().collect();
    join([Some(advice.to_owned()), section("Checks that fail", outputs(&failing)), excused(ledger)])
}

fn excused(ledger: &Ledger) -> Option<String> {
    let names = ledger.checks.iter().flat_map(|entry| &entry.excused).map(|it| it.test.clone());
    section("Tests that failed before your work, and need not pass", bullets(names))
}

fn evidence(work: &Workflow) -> Option<String> {
    let held = bullets(work.ledger.evidence(work.report_counts()).map(str::to_owned));
    section("Evidence that an audit may cite, exactly as written", held).or_else(|| {
        Some("There is no evidence to cite: no check passes and no file changed.".to_owned())
    })
}

pub fn claim_refused(work: &Workflow, why: &str) -> String {
    let faults = work.ledger.fault().map(|_| faults(&work.ledger));
    join([Some(format!("The goal is not complete: {why}.")), faults.or_else(|| evidence(work))])
}

pub fn goal_is_open(work: &Workflow) -> String {
    let faults = work.ledger.fault().map(|_| faults(&work.ledger));
    let text =
        "The goal is still open. Keep working, or call update_goal if it is complete or blocked.";
    join([Some(text.to_owned()), faults.or_else(|| evidence(work))])
}

pub fn try_again(blocker: &str) -> String {
    format!(
        "The work may be blocked:\n> {blocker}\nSee whether it still is, and try another honest way. Do not fake a program or a result."
    )
}

pub fn after_undo(failure: Option<&WorkbenchError>, left: &[ChangedFile]) -> String {
    let paths = bullets(left.iter().map(|file| file.path.clone())).join("\n");
    match failure {
        Some(why) => format!("Its changes could not be undone: {why}."),
        None if left.is_empty() => "Its changes have been undone.".to_owned(),
        None => format!(
            "Its changes have been undone, but for these, which may be the user's:\n{paths}"
        ),
    }
}

pub fn new_checks(ledger: &Ledger) -> String {
    format!("The checks have been corrected.\n{}", terms(ledger))
}

pub fn answered(question: &str, answer: &str) -> String {
    format!("The user was asked: {question}\nThe user answered: {answer}")
}

pub fn refused(what: &str, why: &str) -> String {
    format!("That does not count: {why}. Call {what} again.")
}

/// What the Supervisor judges from.
pub fn review(work: &Workflow, limits: Limits, room: u64) -> String {
    let ledger = &work.ledger;
    let situation = match &work.trouble {
        None => "The Worker has reported, and no check fails.".to_owned(),
        Some(Trouble::Stalled(reason)) => {
            format!("The Worker stalled: {reason}. You cannot approve; advise it.")
        }
        Some(Trouble::Blocked) => "The Worker says that it is blocked.".to_owned(),
        Some(Trouble::NoCandidate) => {
            "The Worker found no change that works. Advise it: name the file and the function, and say what is wrong there.".to_owned()
        }
        Some(Trouble::KeepsFailing) => {
            "The Worker keeps failing. You cannot approve: advise it, or mend a check that is at fault.".to_owned()
        }
    };
    let share = FAILURE_TOKENS.min(room / 4) / ledger.failing().count().max(1) as u64;
    let files = ledger.changes.iter().map(|file| format!("{} ({})", file.path, file.change));
    let tests = ledger.conduct.tests_touched.iter().map(|test| {
        let how = if test.weakened {
            "tests were rewritten, removed or switched off"
        } else {
            "no test was removed"
        };
        format!("{}: {how}", test.path)
    });
    let tests = tests.chain(ledger.conduct.doubt.iter().map(|doubt| match doubt {
        Doubt::Weakened(TouchedTest { path, .. }) => {
            format!("{path}: weakened earlier in this work, which the diff does not show")
        }
        Doubt::Unseen => {
            "Not known for an interrupted run, whose changes the diff does not show".to_owned()
        }
    }));
    join([
        Some(format!(
            "# Brief from the host, round {} of {}\n{situation}",
            work.round, limits.rounds
        )),
        section("Checks", ledger.checks.iter().map(|entry| check(entry, share)))
            .or(Some("There are no checks.".into())),
        section("Protected files that changed", bullets(ledger.violations.clone())),
        section("Tests or their configuration changed", bullets(tests)),
        section("Changed files", bullets(files)).or(Some("No file changed.".into())),
        section(
            "Diff",
            share_out(
                &ledger.diffs[..ledger.diffs.len().min(FILES_DIFFED)],
                DIFF_TOKENS.min(room / 2),
            ),
        ),
        evidence(work),
    ])
}

fn check(entry: &CheckEntry, failure_tokens: u64) -> String {
    let record = &entry.record;
    let owner = match record.check.source {
        CheckSource::Plan => "yours",
        CheckSource::User | CheckSource::Project => "the user's",
        CheckSource::Found => "the project's",
    };
    let history = match (record.before, entry.passes()) {
        _ if !entry.counts() => "was not allowed to run",
        _ if entry.is_excused() => "fails only in tests that failed before the work",
        (Some(CheckStatus::Passed), true) => "passes, but already passed before the work",
        (Some(CheckStatus::Passed), false) => "FAILS, and passed before the work",
        (Some(_), true) => "passes, and failed before the work",
        (None, true) => "passes, and was not run before the work",
        (_, false) if entry.output == entry.baseline => {
            "FAILS, with the very same output as before the work"
        }
        (_, false) => "FAILS",
    };
    let last_lines = entry.output.rmatch_indices('\n').nth(PASS_LINES).map_or(0, |(at, _)| at + 1);
    let output = if entry.passes() {
        quote(&entry.output[last_lines..], PASS_TOKENS)
    } else {
        quote(&entry.output, failure_tokens)
    };
    format!("$ {} ({owner}): {history}\n{output}", record.check.command)
}

/// Short diffs whole, and the rest of the room split evenly among the long ones.
fn share_out(diffs: &[FileDiff], mut room: u64) -> Vec<String> {
    let mut by_size: Vec<_> = diffs.iter().map(|it| &it.diff).enumerate().collect();
    by_size.sort_by_key(|(_, diff)| diff.len());
    let mut shown = vec![String::new(); diffs.len()];
    for (done, (index, diff)) in by_size.into_iter().enumerate() {
        let share = room / (diffs.len() - done) as u64;
        shown[index] = quote(diff, share);
        room = room.saturating_sub(of_text(&shown[index]));
    }
    shown
}
