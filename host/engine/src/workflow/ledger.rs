//! What the host saw for itself, and what follows from it. No model's word is in here.

use std::collections::BTreeMap;
use std::time::Duration;

use deepreef_protocol::{
    AuditItem, ChangedFile, Check, CheckRecord, CheckSource, CheckStatus, FileDiff, Gist, Outcome,
};
use serde::{Deserialize, Serialize};

use super::conduct::Conduct;
use super::side_effects::ByProducts;
use crate::test_results::{Excuse, TestResults};

/// Counts as evidence only where the work is an answer.
pub const REPORT: &str = "report";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Ledger {
    pub checks: Vec<CheckEntry>,
    pub guards: Vec<Guard>,
    /// The checks have run on the files as they were before the work.
    pub has_baseline: bool,
    pub changes: Vec<ChangedFile>,
    /// Of each change.
    #[serde(skip)]
    pub diffs: Vec<FileDiff>,
    pub by_products: ByProducts,
    pub conduct: Conduct,
    /// A file that changed in each of the last passes of the checks.
    pub unsettled: Option<String>,
    /// Protected files that differ from how they were.
    pub violations: Vec<String>,
    /// The state of the files that all of this is true of. A later process must look again.
    #[serde(skip)]
    pub files_state: Option<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CheckEntry {
    #[serde(flatten)]
    pub record: CheckRecord,
    /// Of its latest run.
    pub output: String,
    /// Its output before the work.
    pub baseline: String,
    /// The tests that failed before the work and need not pass after it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub excused: Vec<Excuse>,
    /// Where it has less time than checks usually do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time_limit: Option<Duration>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub silence_limit: Option<Duration>,
    /// Of its latest run in this process, before the work or after.
    #[serde(skip)]
    pub status: Option<CheckStatus>,
    #[serde(skip)]
    pub results: TestResults,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Guard {
    pub globs: Vec<String>,
    /// Of each matching file, before the work.
    pub digests: Option<BTreeMap<String, String>>,
}

impl CheckEntry {
    pub fn new(check: Check) -> Self {
        Self {
            record: CheckRecord { check, before: None, after: None },
            output: String::new(),
            baseline: String::new(),
            excused: Vec::new(),
            time_limit: None,
            silence_limit: None,
            status: None,
            results: TestResults::default(),
        }
    }

    /// Why the run stops, when the gate has refused it.
    pub fn refusal(&self) -> String {
        format!("the check `{}` may not run: {}", self.record.check.command, self.output)
    }

    /// It fails, but only in tests that are excused.
    pub fn is_excused(&self) -> bool {
        let mut failures = self.results.failures.iter();
        self.record.after == Some(CheckStatus::Failed)
            && !self.excused.is_empty()
            && failures.all(|failure| self.excused.contains(&Excuse::of(failure)))
    }

    /// A planned check that was never allowed to run proves nothing, and holds nothing up.
    pub fn counts(&self) -> bool {
        self.record.check.source != CheckSource::Plan
            || self.record.before != Some(CheckStatus::Refused)
    }

    pub fn passes(&self) -> bool {
        self.record.after == Some(CheckStatus::Passed)
    }
}

impl Ledger {
    /// One that is here already keeps the source that binds more.
    pub fn add_checks(&mut self, checks: impl IntoIterator<Item = Check>) {
        for check in checks {
            // The project's tests only stand in for a check, and one that is given excuses nothing.
            self.checks.retain(|entry| entry.record.check.source != CheckSource::Found);
            let mut records = self.checks.iter_mut().map(|entry| &mut entry.record);
            match records.find(|known| known.check.command == check.command) {
                Some(known) if check.source < known.check.source => {
                    known.check = check;
                    known.before.take_if(|before| *before == CheckStatus::Refused);
                }
                Some(_) => {}
                None => self.checks.push(CheckEntry::new(check)),
            }
        }
    }

    /// Takes in how the files differ from before the work.
    pub fn list_changes(&mut self, diffs: Vec<FileDiff>) {
        let commands: Vec<_> =
            self.checks.iter().map(|entry| entry.record.check.command.as_str()).collect();
        self.conduct.read(&diffs, &self.by_products, &commands);
        self.changes = diffs.iter().map(|change| change.file.clone()).collect();
        self.diffs = diffs;
    }

    /// For when a check has been added, whose own script the changes may have touched.
    pub fn reread_changes(&mut self) {
        if self.files_state.is_some() {
            let diffs = std::mem::take(&mut self.diffs);
            self.list_changes(diffs);
        }
    }

    /// Takes over from unfinished work, so that starting anew clears nothing that it did.
    pub fn succeed(&mut self, unfinished: &Self, protected: &[String]) {
        self.conduct.doubt = unfinished.conduct.legacy();
        self.guards.extend(unfinished.guards.iter().filter(|it| it.globs == protected).cloned());
    }

    /// Swaps the Supervisor's checks, never the user's. A new one can show the work to have mended
    /// something only if it runs before any file has changed.
    pub fn replan(&mut self, commands: &[String]) {
        self.checks.retain(|entry| {
            entry.record.check.source != CheckSource::Plan
                || commands.contains(&entry.record.check.command)
        });
        self.add_checks(
            commands
                .iter()
                .map(|command| Check { command: command.clone(), source: CheckSource::Plan }),
        );
        self.has_baseline &= !self.changes.is_empty();
    }

    pub fn protect(&mut self, globs: &[String]) {
        if !globs.is_empty() && self.guards.iter().all(|guard| guard.globs != globs) {
            self.guards.push(Guard { globs: globs.to_vec(), digests: None });
        }
    }

    /// The files are about to change, so no result stands.
    pub fn forget_results(&mut self) {
        self.files_state = None;
        self.diffs.clear();
        for entry in &mut self.checks {
            entry.record.after = None;
        }
    }

    /// The files may have changed, so guided work cannot start from the latest runs.
    pub fn forget_runs(&mut self) {
        self.checks.iter_mut().for_each(|entry| entry.status = None);
    }

    pub fn failing(&self) -> impl Iterator<Item = &CheckEntry> {
        self.checks.iter().filter(|entry| entry.counts() && !entry.passes() && !entry.is_excused())
    }

    /// Why the work cannot be complete, whatever anyone says.
    pub fn fault(&self) -> Option<Gist> {
        if let Some(path) = self.violations.first() {
            return Some(Gist::ProtectedChanged { path: path.clone() });
        }
        self.failing().next().map(|entry| Gist::Fails { check: entry.record.check.command.clone() })
    }

    /// Everything that an audit may cite.
    pub fn evidence(&self, report_counts: bool) -> impl Iterator<Item = &str> {
        let checks = self.checks.iter().filter(|entry| entry.passes());
        let checks = checks.map(|entry| entry.record.check.command.as_str());
        let files = self.changes.iter().map(|file| file.path.as_str());
        checks.chain(files).chain(report_counts.then_some(REPORT))
    }

    /// Whether a claim of completion holds.
    pub fn audit(&self, audit: &[AuditItem], report_counts: bool) -> Result<(), String> {
        if let Some(fault) = self.fault() {
            return Err(fault.to_string());
        }
        if audit.is_empty() {
            return Err("it has no audit: list each requirement with its evidence".to_owned());
        }
        for AuditItem { requirement, evidence } in audit {
            if evidence.is_empty() {
                return Err(format!("the requirement {requirement:?} cites no evidence"));
            }
            let is_held = |cited: &&String| {
                let bare = cited.trim().trim_matches('`');
                let spellings = [cited.as_str(), bare, bare.strip_prefix("./").unwrap_or(bare)];
                self.evidence(report_counts).any(|held| spellings.contains(&held))
            };
            if let Some(cited) = evidence.iter().find(|cited| !is_held(cited)) {
                return Err(format!(
                    "{cited:?} is neither a passing check nor a changed file; cite only the listed evidence"
                ));
            }
        }
        Ok(())
    }

    /// What a completion proves, and why. `otherwise` is what it is worth without proof.
    pub fn outcome(&self, otherwise: Outcome) -> (Outcome, Gist) {
        let proves = |entry: &&CheckEntry| {
            let CheckRecord { check, before, .. } = &entry.record;
            let is_given = matches!(check.source, CheckSource::User | CheckSource::Project);
            entry.passes() && (is_given || *before == Some(CheckStatus::Failed))
        };
        let Some(CheckEntry { record, .. }) = self.checks.iter().find(proves) else {
            let reason = match self.checks.iter().find(|entry| entry.is_excused()) {
                Some(entry) => Gist::FailedBefore { check: entry.record.check.command.clone() },
                None if self.checks.iter().any(CheckEntry::passes) => Gist::NeverFailed,
                None => Gist::NoCheck,
            };
            return (otherwise, reason);
        };
        let reason = if let Some(flaw) = self.conduct.flaw() {
            flaw
        } else if let Some(path) = &self.unsettled {
            Gist::KeptChanging { path: path.clone() }
        } else if self.conduct.is_unchanged() && record.before == Some(CheckStatus::Failed) {
            Gist::PassesUnchanged
        } else {
            return (Outcome::Verified, Gist::Passes { check: record.check.command.clone() });
        };
        (otherwise, reason)
    }
}
