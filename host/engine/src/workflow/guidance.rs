//! The driver's part in checks that it finds and in guided work: when each applies, and with what.

use std::sync::Arc;
use std::time::Duration;

use deepreef_protocol::{
    AgentId, AuditItem, CheckSource, CheckedFiles, Claim, Harness, Mode, Moment, RunStatus,
};

use super::driver::Driver;
use super::machine::{Input, Judge, Workflow};
use super::project_tests::{self, Need, ProjectTests, SILENCE, Timing};
use super::survey;
use crate::agent::ToolUse;
use crate::guided::{self, Assignment, Conclusion, GuidedCheck};
use crate::intent::{Intent, speaks_of_tests};
use crate::run::Stop;

impl Driver {
    /// What the request asks for, if that is known without asking the model.
    fn known_intent(&self) -> Option<Intent> {
        let is_answer = self.work.plan.as_ref().is_some_and(|plan| plan.answer_only);
        let known = is_answer.then_some(Intent::Question).or(self.work.intent);
        known.or_else(|| Intent::evident(&self.work.request))
    }

    /// A model that cannot say leaves the run as it would be without tests.
    async fn intent(&mut self) -> Result<Intent, Stop> {
        let intent = match self.known_intent() {
            Some(intent) => intent,
            None if Intent::is_too_terse(&self.work.request) => return Ok(Intent::Question),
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
    pub(super) async fn adopt_project_tests(&mut self, timing: Timing) -> Result<bool, Stop> {
        if !self.finds_tests || !self.work.ledger.checks.is_empty() {
            return Ok(false);
        }
        let has_changes = self.has_changes().await?;
        if !has_changes && self.known_intent() == Some(Intent::Question) {
            return Ok(false);
        }
        let Some(tests) = ProjectTests::find(&self.run).await? else { return Ok(false) };
        if !has_changes && self.intent().await? == Intent::Question {
            return Ok(false);
        }
        // A suite that was too slow to run beforehand may be narrowed once files have changed.
        self.finds_tests = timing == Timing::BeforeWork;
        let need = match self.known_intent() {
            Some(Intent::Repair) if speaks_of_tests(&self.work.request) => Need::WholeSuite,
            Some(Intent::Repair) => Need::Evidence,
            _ => Need::None,
        };
        let Some(failures) = tests.adopt(&self.run, &mut self.work.ledger, need, timing).await?
        else {
            return Ok(false);
        };
        if !failures.is_empty() && self.work.ledger.failing().next().is_some() {
            let intent = self.intent().await?;
            let Workflow { ledger, request, .. } = &mut self.work;
            project_tests::excuse(&self.run, ledger, &failures, request, intent).await?;
        }
        Ok(true)
    }

    fn may_be_guided(&self) -> bool {
        self.doer() == AgentId::Worker && self.run.session.parts.settings.mode != Mode::ReadOnly
    }

    /// Whether the Worker's next turn is the host's to drive. If so, a check may no longer hang.
    pub(super) async fn is_guided(&mut self) -> Result<bool, Stop> {
        let is_guided = self.may_be_guided()
            && (self.work.is_guided
                || self.agent(AgentId::Worker)?.profile().harness == Harness::Guided)
            && self.asks_for_change().await?;
        self.limit_silence(is_guided.then_some(SILENCE));
        Ok(is_guided)
    }

    /// For the checks that were given, whose runners the host may not know.
    pub(super) fn limit_silence(&mut self, limit: Option<Duration>) {
        let checks = self.work.ledger.checks.iter_mut();
        let given = checks.filter(|entry| entry.record.check.source != CheckSource::Found);
        given.for_each(|entry| entry.silence_limit = limit);
    }

    /// With a check that was given, any request does, unless it is known to be a question.
    async fn asks_for_change(&mut self) -> Result<bool, Stop> {
        let mut checks = self.work.ledger.checks.iter();
        if checks.any(|entry| entry.record.check.source != CheckSource::Found) {
            return Ok(self.known_intent() != Some(Intent::Question));
        }
        Ok(self.intent().await? != Intent::Question)
    }

    /// Whether a guided Worker, left to its tools, has ended its turn with nothing to show.
    pub(super) async fn did_nothing(&mut self) -> Result<bool, Stop> {
        Ok(self.agent(AgentId::Worker)?.tool_use() == ToolUse::None && !self.has_changes().await?)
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
        if !shows_it || self.has_changes().await? {
            return Ok(false);
        }
        // With no check and no tests, it is not worth a request to learn what was asked for.
        let can_tell = self.known_intent().is_some()
            || !self.work.ledger.checks.is_empty()
            || (self.finds_tests && ProjectTests::find(&self.run).await?.is_some());
        Ok(can_tell && self.asks_for_change().await?)
    }

    /// Does the Worker's turn as guided work. `None` if the host finds no code to ask about.
    /// `reply` is the model's own, if it has just shown that it cannot drive tools.
    pub(super) async fn guide(&mut self, reply: Option<&str>) -> Result<Option<Input>, Stop> {
        self.adopt_project_tests(Timing::BeforeWork).await?;
        let run = Arc::clone(&self.run);
        let mut checks = Vec::new();
        for entry in self.work.ledger.checks.iter_mut().filter(|entry| entry.counts()) {
            // Results do not outlast a process or a fresh attempt.
            if entry.status.is_none() {
                survey::run_check(&run, entry, false, CheckedFiles::Workspace).await?;
            }
            checks.push(GuidedCheck {
                check: entry.record.check.clone(),
                results: entry.results.clone(),
                excused: entry.excused.clone(),
                silence_limit: entry.silence_limit.unwrap_or(SILENCE),
            });
        }
        let assignment = Assignment {
            request: self.work.request.clone(),
            advice: self.advice()?,
            may_rewrite_named: reply.is_some() || self.known_intent() != Some(Intent::Change),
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
