//! What a report says of a run, in words that the page and the Markdown share.

use std::collections::{BTreeMap, BTreeSet};

use deepreef_protocol::{
    Action, ChangedFile, CheckSource, CheckStatus, Mode, Outcome, Role, RunStatus, ToolErrorKind,
};

use super::{Call, CheckResult, Deed, Entry, Run, Stage, Step};
use crate::bill::Bill;
use crate::words::{duration, several, spaced};

/// The reason given for a run whose log just stops.
pub const NO_ENDING: &str = "no ending was logged: the process was killed, or is still at work";

/// How a run ended.
pub struct Standing<'a> {
    /// `good`, `doubtful`, `plain` or `bad`.
    pub tone: &'static str,
    pub headline: String,
    pub reason: &'a str,
}

pub struct Change<'a> {
    pub path: String,
    pub kind: String,
    /// Lines added and removed.
    pub lines: Option<(usize, usize)>,
    pub diff: &'a str,
    /// What is missing from `diff`, and why.
    pub lack: Option<String>,
}

pub struct CheckRow<'a> {
    pub command: &'a str,
    pub source: Option<&'static str>,
    pub before: String,
    pub after: String,
    pub baseline: Option<&'a CheckResult>,
    pub latest: Option<&'a CheckResult>,
}

impl Run {
    pub fn name(&self) -> String {
        match (self.is_aside, self.number) {
            (true, 0) => "Before run 1".to_owned(),
            (true, number) => format!("After run {number}"),
            (false, number) => format!("Run {number}"),
        }
    }

    pub fn standing(&self) -> Standing<'_> {
        let Some(finished) = &self.finished else {
            return Standing { tone: "bad", headline: "✗ unfinished".into(), reason: NO_ENDING };
        };
        let tone = match finished.outcome {
            Some(Outcome::Verified) => "good",
            Some(Outcome::Reviewed) => "doubtful",
            Some(Outcome::Unchecked) => "plain",
            None => "bad",
        };
        Standing { tone, headline: finished.headline(), reason: &finished.reason }
    }

    pub fn is_completed(&self) -> bool {
        self.finished.as_ref().is_some_and(|it| it.status == RunStatus::Completed)
    }

    pub fn prompt(&self) -> Option<&str> {
        self.start.as_ref()?.prompt.as_deref()
    }

    pub fn answer(&self) -> Option<&str> {
        Some(self.finished.as_ref()?.answer.trim()).filter(|answer| !answer.is_empty())
    }

    pub fn mode(&self) -> Option<Mode> {
        Some(self.start.as_ref()?.mode)
    }

    pub fn bill(&self) -> Bill {
        self.steps.iter().map(|step| step.bill).sum()
    }

    pub fn bills(&self) -> BTreeMap<(Role, &str), Bill> {
        let mut bills = BTreeMap::<_, Bill>::new();
        for step in &self.steps {
            *bills.entry((step.agent.role(), step.model.as_str())).or_default() += step.bill;
        }
        bills
    }

    pub fn steps_text(&self) -> String {
        let logged = self.steps.iter().map(|step| step.number).max().unwrap_or_default();
        several(self.finished.as_ref().map_or(logged, |it| it.receipt.steps) as usize, "step")
    }

    pub fn time_text(&self) -> String {
        duration(self.finished.as_ref().map_or(self.time.millis(), |it| it.receipt.duration_ms))
    }

    pub fn files_text(&self) -> String {
        let known = self.finished.as_ref().map(|it| several(it.receipt.files.len(), "file"));
        known.unwrap_or_else(|| "unknown".to_owned())
    }

    /// Added and removed, in all files.
    pub fn lines(&self) -> Option<(usize, usize)> {
        let each = self.patches.iter().map(|patch| (patch.added, patch.removed));
        each.reduce(|a, b| (a.0 + b.0, a.1 + b.1))
    }

    /// What a reader could otherwise get wrong.
    pub fn caveats(&self) -> Vec<String> {
        let (bill, mut caveats) = (self.bill(), Vec::new());
        let mut add = |applies: bool, text: &str| caveats.extend(applies.then(|| text.to_owned()));
        let outcome = self.finished.as_ref().and_then(|it| it.outcome);
        add(
            outcome == Some(Outcome::Reviewed),
            "The Supervisor approved the work, but no check proves it.",
        );
        add(outcome == Some(Outcome::Unchecked), "Only the model says that the work is done.");
        add(
            self.finished.is_none() && self.patches.is_empty(),
            "There is no final diff. The changes below are the tools' writes, without what commands did.",
        );
        add(
            self.mode() == Some(Mode::Locked),
            "The run worked on a private copy. This report does not say whether that was applied.",
        );
        if let Some(first) = self.continues {
            add(
                true,
                &format!("It goes on with the task of run {first}, so the diff starts there."),
            );
        }
        let of = |some: u64| format!("{some} of {}", several(bill.requests as usize, "request"));
        add(
            bill.unpriced_requests > 0,
            &format!("No price is known for {}.", of(bill.unpriced_requests)),
        );
        add(
            bill.estimated_requests > 0,
            &format!("Tokens are estimated for {}.", of(bill.estimated_requests)),
        );
        caveats
    }

    /// The final diff, or else the best that the log has.
    pub fn changes(&self) -> Vec<Change<'_>> {
        let missing = || Some("The log has no diff of this.".to_owned());
        let bare = |path, kind| Change { path, kind, lines: None, diff: "", lack: missing() };
        if !self.patches.is_empty() || self.finished.is_some() {
            let lost: BTreeSet<_> =
                self.finished.iter().flat_map(|it| &it.receipt.not_covered).collect();
            let kind = |ChangedFile { path, change }: &ChangedFile| {
                format!("{change}{}", if lost.contains(path) { ", no undo" } else { "" })
            };
            let changes = self.patches.iter().map(|patch| Change {
                path: patch.file.path.clone(),
                kind: kind(&patch.file),
                lines: patch.diff.as_ref().map(|_| (patch.added, patch.removed)),
                diff: patch.diff.as_deref().unwrap_or_default(),
                lack: match (&patch.diff, patch.omitted) {
                    (None, _) => Some("Not shown, because it may hold secrets.".into()),
                    (_, 0) => None,
                    (_, lines) => {
                        Some(format!("Cut for its size: {} left out.", several(lines, "line")))
                    }
                },
            });
            let patched: BTreeSet<_> = self.patches.iter().map(|patch| &patch.file.path).collect();
            let files = self.finished.iter().flat_map(|finished| &finished.receipt.files);
            let others = files.filter(|file| !patched.contains(&file.path));
            let others = others.map(|file| bare(file.path.clone(), kind(file)));
            return changes.chain(others).collect();
        }
        let writes = self.deeds.iter().filter_map(|deed| match &deed.effect.action {
            Action::Wrote { paths, diff } => Some(Change {
                diff,
                lack: missing().filter(|_| diff.is_empty()),
                ..bare(paths.join(", "), "written".to_owned())
            }),
            _ => None,
        });
        writes.collect()
    }

    pub fn check_rows(&self) -> Vec<CheckRow<'_>> {
        let Some(finished) = &self.finished else {
            let mut rows = Vec::<CheckRow>::new();
            for check in &self.checks {
                if rows.iter().all(|row| row.command != check.command) {
                    rows.push(self.logged_check(&check.command));
                }
            }
            return rows;
        };
        let rows = finished.receipt.checks.iter().map(|record| CheckRow {
            source: Some(match record.check.source {
                CheckSource::User => "the user's",
                CheckSource::Project | CheckSource::Found => "the project's",
                CheckSource::Plan => "the Supervisor's",
            }),
            before: CheckStatus::word(record.before),
            after: CheckStatus::word(record.after),
            ..self.logged_check(&record.check.command)
        });
        rows.collect()
    }

    /// What is known of a check without a receipt.
    fn logged_check<'a>(&'a self, command: &'a str) -> CheckRow<'a> {
        let last = |is_baseline| {
            self.checks.iter().rfind(|it| it.command == command && it.is_baseline == is_baseline)
        };
        let (baseline, unknown) = (last(true), || "unknown".to_owned());
        let before = baseline.map_or_else(unknown, |it| it.status.to_string());
        CheckRow { command, source: None, before, after: unknown(), baseline, latest: last(false) }
    }

    /// The calls that the permission gate or the user said no to.
    pub fn refusals(&self) -> Vec<(&Step, &Call)> {
        let calls = self.steps.iter().flat_map(|step| step.calls.iter().map(move |it| (step, it)));
        calls.filter(|(_, call)| call.error == Some(ToolErrorKind::Denied)).collect()
    }

    pub fn steps_among<'a>(&'a self, entries: &'a [Entry]) -> impl Iterator<Item = &'a Step> {
        entries.iter().filter_map(|entry| match entry {
            Entry::Step(index) => self.steps.get(*index),
            _ => None,
        })
    }
}

impl Stage {
    pub fn name(&self) -> String {
        let round = self.round.map(|round| format!(", round {round}"));
        format!("{}{}", self.activity, round.unwrap_or_default())
    }
}

impl Call {
    /// What went wrong, if anything did.
    pub fn trouble(&self) -> Option<String> {
        match (self.time, self.error) {
            (None, _) => Some("no result".to_owned()),
            (_, Some(error)) => Some(spaced(error)),
            _ => self.command_failed.then(|| "the command failed".to_owned()),
        }
    }
}

impl Deed {
    pub fn verb(&self) -> &'static str {
        match self.effect.action {
            Action::Wrote { .. } => "wrote",
            Action::Started { .. } => "ran",
            Action::Fetched { .. } => "fetched",
        }
    }

    pub fn object(&self) -> String {
        match &self.effect.action {
            Action::Wrote { paths, .. } => paths.join(", "),
            Action::Started { command: text } | Action::Fetched { url: text } => text.clone(),
        }
    }
}
