//! What the host saw for itself, and what follows from it. No model's word is in here.

use std::collections::BTreeMap;

use deepreef_protocol::{
    AuditItem, ChangedFile, Check, CheckRecord, CheckSource, CheckStatus, Gist, Outcome,
};
use serde::{Deserialize, Serialize};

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
    pub diffs: Vec<String>,
    pub tests_touched: Vec<TouchedTest>,
    /// A test that the session's last task weakened.
    pub weakened_before: Option<String>,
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
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Guard {
    pub globs: Vec<String>,
    /// Of each matching file, before the work.
    pub digests: Option<BTreeMap<String, String>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TouchedTest {
    pub path: String,
    /// Part of a test was removed, rewritten or switched off, so a pass proves less than it did.
    pub weakened: bool,
}

impl CheckEntry {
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
    pub fn add_checks(&mut self, checks: impl IntoIterator<Item = Check>) {
        for check in checks {
            if self.checks.iter().all(|entry| entry.record.check.command != check.command) {
                let record = CheckRecord { check, before: None, after: None };
                self.checks.push(CheckEntry {
                    record,
                    output: String::new(),
                    baseline: String::new(),
                });
            }
        }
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

    pub fn failing(&self) -> impl Iterator<Item = &CheckEntry> {
        self.checks.iter().filter(|entry| entry.counts() && !entry.passes())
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

    /// Work that changes nothing passes, if it does, on what the work before it left.
    pub fn weakened_test(&self) -> Option<&String> {
        let own = self.tests_touched.iter().find(|test| test.weakened).map(|test| &test.path);
        own.or(self.weakened_before.as_ref().filter(|_| self.changes.is_empty()))
    }

    /// What a completion proves, and why. `otherwise` is what it is worth without proof.
    pub fn outcome(&self, otherwise: Outcome) -> (Outcome, Gist) {
        let proves = |entry: &&CheckEntry| {
            let CheckRecord { check, before, .. } = &entry.record;
            entry.passes()
                && (check.source != CheckSource::Plan || *before == Some(CheckStatus::Failed))
        };
        match (self.checks.iter().find(proves), self.weakened_test()) {
            (Some(entry), None)
                if self.changes.is_empty() && entry.record.before == Some(CheckStatus::Failed) =>
            {
                (otherwise, Gist::PassesUnchanged)
            }
            (Some(entry), None) => {
                (Outcome::Verified, Gist::Passes { check: entry.record.check.command.clone() })
            }
            (Some(_), Some(test)) => (otherwise, Gist::TestChanged { path: test.clone() }),
            (None, _) if self.checks.iter().any(CheckEntry::passes) => {
                (otherwise, Gist::NeverFailed)
            }
            (None, _) => (otherwise, Gist::NoCheck),
        }
    }
}
