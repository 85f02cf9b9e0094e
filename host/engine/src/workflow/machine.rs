//! The workflow as a state machine: plain data, no I/O.
//!
//! What to do next follows from the state alone, so a process that loads it carries on where
//! another was killed.

use std::collections::BTreeSet;

use deepreef_protocol::{
    AgentId, Claim, Decision, Gist, MailKind, Outcome, Phase, Plan, Remark, RunStatus, Verdict,
};
use serde::{Deserialize, Serialize};

use super::ledger::Ledger;
use super::{brief, replies};
use crate::Limits;
use crate::intent::Intent;

const LABEL_CHARS: usize = 80;
const SAME_BLOCKER_TIMES: usize = 3;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Workflow {
    pub judge: Judge,
    /// The run that it began in, and what checkpoints call it.
    pub number: u32,
    pub label: String,
    pub request: String,
    /// The user changed the request between runs, and the agents have not heard.
    pub is_reworded: bool,
    pub phase: Phase,
    pub round: u32,
    pub plan: Option<Plan>,
    pub ledger: Ledger,
    /// The Worker's last word.
    pub report: String,
    /// Why the Supervisor is called in early.
    pub trouble: Option<Trouble>,
    pub question: Option<String>,
    pub ending: Option<Ending>,
    pub attempt: Attempt,
    /// What the request asks for, once that has mattered.
    #[serde(default)]
    pub intent: Option<Intent>,
    /// The Worker has shown that it cannot drive tools.
    #[serde(default)]
    pub is_guided: bool,
    /// The Worker has been told in this round that it changed no file.
    #[serde(default)]
    was_told_unchanged: bool,
    claim: Option<Claim>,
    /// Retries in this round, or continuations in this run.
    retries: u32,
    /// Rounds that ended in trouble.
    setbacks: u32,
    blockers: Vec<String>,
}

/// Who says that the work is done, before the host checks it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Judge {
    /// The agent, by ending its turn.
    Reply,
    /// The agent, through `update_goal`.
    Claim,
    Supervisor,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Attempt {
    First,
    Fresh,
    Stronger,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trouble {
    Stalled(Remark),
    Blocked,
    KeepsFailing,
    /// Guided work ended without a change that does what was asked.
    NoCandidate,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    pub status: RunStatus,
    pub reason: Remark,
    pub outcome: Option<Outcome>,
}

pub enum Input {
    Begin,
    Planned(Plan),
    Reported {
        text: String,
        claim: Option<Claim>,
    },
    Stalled {
        reason: Remark,
        summary: String,
    },
    /// Guided work has ended short of its aim, with this account.
    GaveUp(String),
    /// The ledger now holds the truth about the files.
    Examined,
    /// It has passed [`Workflow::vet`].
    Decided(Decision),
    /// The files changed after they were examined.
    FilesMoved,
    Answered(String),
    /// The Supervisor gave no usable reply.
    Unanswered(String),
}

#[derive(Debug, PartialEq)]
pub enum Order {
    /// Mail for whoever does the work. `None` is from the host.
    Tell { from: Option<AgentId>, kind: MailKind, text: String },
    /// Undo the work and clear the Worker's context.
    StartOver,
    /// End the run, and leave the goal to be taken up again.
    Suspend(Gist),
}

/// The bounds, and whether there is a stronger Worker to turn to.
#[derive(Clone, Copy)]
pub struct Means {
    pub limits: Limits,
    pub has_stronger: bool,
}

impl Workflow {
    pub fn new(judge: Judge, number: u32, request: String) -> Self {
        Self {
            judge,
            number,
            label: request.lines().next().unwrap_or_default().chars().take(LABEL_CHARS).collect(),
            request,
            is_reworded: false,
            phase: Phase::Idle,
            round: 1,
            plan: None,
            ledger: Ledger::default(),
            report: String::new(),
            trouble: None,
            question: None,
            ending: None,
            attempt: Attempt::First,
            intent: None,
            is_guided: false,
            was_told_unchanged: false,
            claim: None,
            retries: 0,
            setbacks: 0,
            blockers: Vec::new(),
        }
    }

    /// Readies stored work for a new run. Work that had ended badly gets its bounds afresh.
    pub fn take_up(&mut self) {
        if self.ending.take().is_some() {
            (self.round, self.retries, self.setbacks) = (1, 0, 0);
            self.blockers.clear();
            (self.trouble, self.was_told_unchanged) = (None, false);
            let unplanned = self.judge == Judge::Supervisor && self.plan.is_none();
            self.phase = if unplanned { Phase::SupervisorAnalyse } else { Phase::WorkerDo };
        }
        if matches!(self.phase, Phase::SupervisorCheck | Phase::SupervisorIntervene) {
            self.phase = Phase::WorkerReport;
        }
        self.ledger.forget_results();
    }

    /// Puts work that had no Supervisor under one, who starts with a plan.
    pub fn supervise(&mut self) {
        if self.judge != Judge::Supervisor {
            (self.judge, self.phase, self.retries) = (Judge::Supervisor, Phase::Idle, 0);
        }
    }

    pub fn add_to_request(&mut self, text: &str) {
        (self.request, self.intent) = (format!("{}\n\n{text}", self.request), None);
    }

    pub fn reword(&mut self, request: &str) {
        request.clone_into(&mut self.request);
        (self.is_reworded, self.intent) = (true, None);
    }

    /// Whether the Worker has been sent back for changing no file.
    pub fn was_told_unchanged(&self) -> bool {
        self.was_told_unchanged
    }

    /// Whether the report itself may be cited as evidence.
    pub fn report_counts(&self) -> bool {
        match &self.plan {
            Some(plan) => plan.answer_only,
            None => self.ledger.checks.is_empty() && self.ledger.changes.is_empty(),
        }
    }

    /// Whether a decision may stand. The error goes back to the Supervisor.
    pub fn vet(&self, decision: &Decision) -> Result<(), String> {
        let is_blank =
            |text: &Option<String>| text.as_deref().is_none_or(|text| text.trim().is_empty());
        match (decision.decision, &self.trouble) {
            (Verdict::Approve, Some(Trouble::Stalled(_))) => {
                Err("the Worker stalled and never reported; send it back to finish".to_owned())
            }
            (Verdict::Approve, _) => self.ledger.audit(&decision.audit, self.report_counts()),
            (Verdict::AskUser, _) if is_blank(&decision.question) => {
                Err("ask_user needs a question".to_owned())
            }
            _ if decision.reason.trim().is_empty() => Err("it gives no reason".to_owned()),
            _ => replies::vet_checks(&decision.checks),
        }
    }

    pub fn advance(&mut self, input: Input, means: Means) -> Vec<Order> {
        match input {
            Input::Begin if self.judge == Judge::Supervisor => self.enter(Phase::SupervisorAnalyse),
            Input::Begin => self.enter(Phase::WorkerDo),
            Input::Planned(plan) => {
                self.ledger.replan(&plan.checks);
                self.ledger.protect(&plan.protect);
                self.plan = Some(plan);
                self.phase = Phase::WorkerDo;
                vec![self.plan_order()]
            }
            Input::Reported { text, claim } => {
                let says_blocked =
                    text.trim_start_matches(['*', '#', ' ', '\n']).starts_with("BLOCKED");
                self.trouble =
                    (says_blocked && self.judge == Judge::Supervisor).then_some(Trouble::Blocked);
                (self.report, self.claim) = (text, claim);
                self.enter(Phase::WorkerReport)
            }
            Input::Stalled { reason, summary } => {
                (self.report, self.trouble) = (summary, Some(Trouble::Stalled(reason)));
                self.enter(Phase::WorkerReport)
            }
            Input::GaveUp(account) => {
                (self.report, self.trouble) = (account, Some(Trouble::NoCandidate));
                self.enter(Phase::WorkerReport)
            }
            Input::Examined => self.examined(means.limits),
            Input::Decided(decision) => self.decided(decision, means),
            Input::FilesMoved if self.round >= means.limits.rounds => {
                self.end(RunStatus::Failed, "the files kept changing after the checks had run")
            }
            Input::FilesMoved => {
                (self.round, self.ending) = (self.round + 1, None);
                self.enter(Phase::WorkerReport)
            }
            Input::Answered(answer) => {
                let text = brief::answered(&self.question.take().unwrap_or_default(), &answer);
                self.add_to_request(&text);
                self.send_back(None, MailKind::Plan, text)
            }
            Input::Unanswered(why) => self.end(RunStatus::Failed, why),
        }
    }

    fn examined(&mut self, limits: Limits) -> Vec<Order> {
        let fault = self.ledger.fault();
        let is_unchanged = self.ledger.conduct.is_unchanged() && self.ledger.violations.is_empty();
        // The same advice a second time would only be paid for.
        let is_idle_again = is_unchanged && self.was_told_unchanged;
        match (self.judge, self.trouble.clone(), fault) {
            (Judge::Supervisor, Some(_), _) => self.enter(Phase::SupervisorIntervene),
            (_, Some(Trouble::Stalled(reason)), _) => self.end(RunStatus::Stalled, reason),
            (_, Some(Trouble::NoCandidate), fault) => {
                self.end(RunStatus::Failed, fault.unwrap_or(Gist::NoCandidate))
            }
            (Judge::Claim, ..) => self.audit_claim(limits),
            (Judge::Supervisor, _, None) => self.enter(Phase::SupervisorCheck),
            (Judge::Reply, _, None) => self.complete(Outcome::Unchecked),
            (_, _, Some(_)) if self.retries < limits.retries && !is_idle_again => {
                self.retries += 1;
                self.was_told_unchanged = is_unchanged;
                let advice = if is_unchanged { brief::unchanged } else { brief::faults };
                self.send_back(None, MailKind::Guidance, advice(&self.ledger))
            }
            (Judge::Supervisor, _, Some(_)) => {
                self.trouble = Some(Trouble::KeepsFailing);
                self.enter(Phase::SupervisorIntervene)
            }
            (Judge::Reply, _, Some(fault)) => self.end(RunStatus::Failed, fault),
        }
    }

    fn audit_claim(&mut self, limits: Limits) -> Vec<Order> {
        let text = match self.claim.take() {
            Some(Claim::Complete(audit)) => match self.ledger.audit(&audit, self.report_counts()) {
                Ok(()) => return self.complete(Outcome::Unchecked),
                Err(why) => brief::claim_refused(self, &why),
            },
            Some(Claim::Blocked(blocker)) if self.is_lasting(&blocker) => {
                return self.end(RunStatus::Blocked, blocker);
            }
            Some(Claim::Blocked(blocker)) => brief::try_again(&blocker),
            None => brief::goal_is_open(self),
        };
        let mut orders = self.send_back(None, MailKind::Guidance, text);
        self.retries += 1;
        if self.retries > limits.continuations {
            self.retries = 0;
            orders.push(Order::Suspend(Gist::WentOn { times: limits.continuations }));
        }
        orders
    }

    fn decided(&mut self, decision: Decision, means: Means) -> Vec<Order> {
        let Decision { decision: verdict, reason, guidance, question, checks, .. } = decision;
        match verdict {
            Verdict::Approve => return self.complete(Outcome::Reviewed),
            Verdict::Blocked if self.is_lasting(&reason) => {
                return self.end(RunStatus::Blocked, reason);
            }
            Verdict::Blocked => {}
            _ => self.blockers.clear(),
        }
        if self.round >= means.limits.rounds {
            let rounds = self.round;
            return self.end(RunStatus::Failed, Gist::NotApproved { rounds, reason });
        }
        self.round += 1;
        (self.retries, self.was_told_unchanged) = (0, false);

        let mut orders = Vec::new();
        let has_work_to_judge = guidance.as_deref().is_none_or(|text| text.trim().is_empty())
            && !self.ledger.changes.is_empty()
            && !matches!(self.trouble, Some(Trouble::Stalled(_)));
        let mut text = if verdict == Verdict::Blocked { brief::try_again(&reason) } else { reason };
        text.extend(guidance.map(|guidance| format!("\n{guidance}")));
        if verdict == Verdict::AskUser {
            self.question = question;
            return self.enter(Phase::WaitingUser);
        }
        let is_replanned =
            !checks.is_empty() && self.plan.as_ref().is_some_and(|plan| plan.checks != checks);
        if is_replanned {
            // The failures were the check's, so they are not held against the Worker.
            self.ledger.replan(&checks);
            self.plan.iter_mut().for_each(|plan| plan.checks.clone_from(&checks));
            orders.push(Order::Tell {
                from: Some(AgentId::Reviewer),
                kind: MailKind::Plan,
                text: brief::new_checks(&self.ledger),
            });
            if has_work_to_judge {
                self.trouble = None;
                self.ledger.forget_results();
                self.phase = Phase::WorkerReport;
                return orders;
            }
        } else if verdict != Verdict::Blocked && self.escalate(means) {
            orders.extend([Order::StartOver, self.plan_order()]);
        }
        orders.extend(self.send_back(Some(AgentId::Reviewer), MailKind::Guidance, text));
        orders
    }

    /// Advice comes first, then a fresh attempt, then a stronger Worker; sooner when rounds are short.
    fn escalate(&mut self, means: Means) -> bool {
        if matches!(self.trouble, None | Some(Trouble::Blocked)) {
            return false;
        }
        self.setbacks += 1;
        let rounds_after_this = means.limits.rounds - self.round;
        let is_due = self.setbacks >= 2 || rounds_after_this <= u32::from(means.has_stronger);
        self.attempt = match self.attempt {
            Attempt::First if is_due => Attempt::Fresh,
            Attempt::Fresh if means.has_stronger => Attempt::Stronger,
            _ => return false,
        };
        // Another model has shown nothing yet.
        self.is_guided &= self.attempt != Attempt::Stronger;
        true
    }

    /// Counts a blocker, and says whether the same one has now come up often enough in a row.
    fn is_lasting(&mut self, blocker: &str) -> bool {
        if self.blockers.last().is_some_and(|last| !is_same_blocker(last, blocker)) {
            self.blockers.clear();
        }
        self.blockers.push(blocker.to_owned());
        self.blockers.len() >= SAME_BLOCKER_TIMES
    }

    fn plan_order(&self) -> Order {
        Order::Tell { from: Some(AgentId::Planner), kind: MailKind::Plan, text: brief::plan(self) }
    }

    fn send_back(&mut self, from: Option<AgentId>, kind: MailKind, text: String) -> Vec<Order> {
        self.phase = Phase::WorkerDo;
        self.ledger.forget_results();
        vec![Order::Tell { from, kind, text }]
    }

    fn enter(&mut self, phase: Phase) -> Vec<Order> {
        self.phase = phase;
        Vec::new()
    }

    fn complete(&mut self, without_proof: Outcome) -> Vec<Order> {
        let (outcome, reason) = self.ledger.outcome(without_proof);
        let reason = reason.into();
        self.ending = Some(Ending { status: RunStatus::Completed, reason, outcome: Some(outcome) });
        self.enter(Phase::Completed)
    }

    fn end(&mut self, status: RunStatus, reason: impl Into<Remark>) -> Vec<Order> {
        self.ending = Some(Ending { status, reason: reason.into(), outcome: None });
        self.enter(if status == RunStatus::Blocked { Phase::Blocked } else { Phase::Failed })
    }
}

/// Models reword themselves, so two blockers are the same when most of the shorter one's words recur.
fn is_same_blocker(a: &str, b: &str) -> bool {
    let words = |text: &str| -> BTreeSet<String> {
        let words = text.split(|c: char| !c.is_alphanumeric());
        words.filter(|word| word.len() > 3).map(str::to_lowercase).collect()
    };
    let (a_words, b_words) = (words(a), words(b));
    a == b || 2 * a_words.intersection(&b_words).count() > a_words.len().min(b_words.len())
}
