//! The driver's part in checks that it finds and in guided work: when each applies, and with what.

use std::sync::Arc;

use deepreef_protocol::{
    AgentId, AuditItem, CheckSource, CheckedFiles, Claim, Harness, Mode, Moment, RunStatus,
};

use super::driver::Driver;
use super::machine::{Input, Judge};
use super::project_tests::{ProjectTests, SILENCE, Subject};
use super::survey;
use crate::agent::ToolUse;
use crate::guided::{self, Assignment, Conclusion, GuidedCheck};
use crate::intent::Intent;
use crate::run::Stop;

impl Driver {
    /// What the request asks for. A model that cannot say leaves the run as it would be without tests.
    async fn intent(&mut self) -> Result<Intent, Stop> {
        let is_answer = self.work.plan.as_ref().is_some_and(|plan| plan.answer_only);
        let known = self.work.intent.or(is_answer.then_some(Intent::Question));
        let intent = match known.or_else(|| Intent::evident(&self.work.request)) {
            Some(intent) => intent,
            None => {
                let request = self.work.request.clone();
                self.agent(self.doer())?.read_intent(&request).await?.unwrap_or(Intent::Question)
            }
        };
        Ok(*self.work.intent.insert(intent))
    }

    async fn has_changes(&self) -> Result<bool, Stop> {
        let diffs = self.run.at_bench(|bench| Ok(bench.diffs())).await?;
        Ok(diffs.iter().any(|change| !self.work.ledger.by_products.include(change)))
    }

    /// With no other check, runs the project's tests on work that asks for them. Says whether they
    /// are now the check.
    pub(super) async fn adopt_project_tests(&mut self, is_before_work: bool) -> Result<bool, Stop> {
        if !self.finds_tests || !self.work.ledger.checks.is_empty() {
            return Ok(false);
        }
        let has_changes = self.has_changes().await?;
        let evident = self.work.intent.or_else(|| Intent::evident(&self.work.request));
        if evident == Some(Intent::Question) && !has_changes {
            return Ok(false);
        }
        let Some(tests) = ProjectTests::find(&self.run).await? else { return Ok(false) };
        let intent = self.intent().await?;
        if intent == Intent::Question && !has_changes {
            return Ok(false);
        }
        let subject = Subject { request: &self.work.request, intent, is_before_work };
        let is_adopted = tests.adopt(&self.run, &mut self.work.ledger, &subject).await?;
        // A suite that was too slow to run beforehand may be narrowed once files have changed.
        self.finds_tests = is_before_work;
        Ok(is_adopted)
    }

    fn may_be_guided(&self) -> bool {
        self.doer() == AgentId::Worker && self.run.session.parts.settings.mode != Mode::ReadOnly
    }

    /// Whether the Worker's next turn is the host's to drive. If so, a check may no longer hang.
    pub(super) async fn is_guided(&mut self) -> Result<bool, Stop> {
        let is_guided = self.may_be_guided()
            && (self.work.is_guided
                || self.agent(AgentId::Worker)?.profile().harness == Harness::Guided)
            && (self.has_given_check() || self.intent().await? != Intent::Question);
        for entry in self.work.ledger.checks.iter_mut().filter(|_| is_guided) {
            entry.silence_limit.get_or_insert(SILENCE);
        }
        Ok(is_guided)
    }

    /// A check that must pass makes any request one for a change, unless it plainly is a question.
    fn has_given_check(&self) -> bool {
        let mut checks = self.work.ledger.checks.iter();
        checks.any(|entry| entry.record.check.source != CheckSource::Found)
            && Intent::evident(&self.work.request) != Some(Intent::Question)
    }

    /// Whether a turn that ended with `reply` shows that the model will not edit files by itself.
    pub(super) async fn cannot_drive_tools(
        &mut self,
        reply: &str,
        stalled: bool,
    ) -> Result<bool, Stop> {
        if !self.may_be_guided() {
            return Ok(false);
        }
        let was_told = self.work.was_told_unchanged();
        let worker = self.agent(AgentId::Worker)?;
        let shows_it = worker.profile().harness != Harness::Loose
            && match worker.tool_use() {
                ToolUse::None => reply.contains("```") || stalled || was_told,
                ToolUse::Some => reply.contains("```"),
                ToolUse::Refused => false,
            };
        Ok(shows_it
            && !self.has_changes().await?
            && (self.has_given_check() || self.intent().await? != Intent::Question))
    }

    /// Does the Worker's turn as guided work. `None` if the host finds no code to ask about.
    /// `reply` is the model's own, if it has just shown that it cannot drive tools.
    pub(super) async fn guide(&mut self, reply: Option<&str>) -> Result<Option<Input>, Stop> {
        self.adopt_project_tests(true).await?;
        let run = Arc::clone(&self.run);
        let mut checks = Vec::new();
        for entry in self.work.ledger.checks.iter_mut().filter(|entry| entry.counts()) {
            // Results do not outlast a process or a fresh attempt.
            if entry.status.is_none() {
                survey::run_check(&run, entry, true, CheckedFiles::Workspace).await?;
            }
            checks.push(GuidedCheck {
                check: entry.record.check.clone(),
                results: entry.results.clone(),
                excused: entry.excused.clone(),
                silence_limit: entry.silence_limit.unwrap_or_default(),
            });
        }
        let assignment = Assignment {
            request: self.work.request.clone(),
            advice: self.advice()?,
            may_rewrite_named: reply.is_some() || self.work.intent != Some(Intent::Change),
            first_reply: reply.map(str::to_owned),
            checks,
        };
        let Some(Conclusion { account, is_done, changed }) =
            guided::work(&run, self.agent(AgentId::Worker)?, assignment).await?
        else {
            return Ok(None);
        };
        self.results_stand = changed.is_empty();
        if !is_done {
            return Ok(Some(Input::GaveUp(account)));
        }
        if let Some(why) = run.announce(Moment::Stop(account.clone())).await.refusal {
            return Err(Stop::new(RunStatus::Blocked, why));
        }
        let audit = AuditItem { requirement: self.work.label.clone(), evidence: changed };
        let claim = (self.work.judge == Judge::Claim).then(|| Claim::Complete(vec![audit]));
        Ok(Some(Input::Reported { text: account, claim }))
    }

    /// What the Supervisor has said of where and what to change.
    fn advice(&mut self) -> Result<String, Stop> {
        let Some(plan) = self.work.plan.clone() else { return Ok(String::new()) };
        let is_later_round = self.work.round > 1;
        let guidance = self.agent(AgentId::Worker)?.guidance().filter(|_| is_later_round);
        Ok([plan.summary]
            .into_iter()
            .chain(plan.steps)
            .chain(guidance)
            .collect::<Vec<_>>()
            .join("\n"))
    }
}
