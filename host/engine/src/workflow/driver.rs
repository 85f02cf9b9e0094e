//! Carries out each phase of the machine with real agents, and saves its state after every move.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use deepreef_protocol::{
    AgentId, Decision, EventKind, Gist, Image, Mail, MailKind, Mode, Moment, Origin, Phase, Plan,
    RunStatus, Task, UserMessage, Verdict, Way,
};
use serde_json::Value;

use super::machine::{Attempt, Ending, Input, Judge, Means, Order, Workflow};
use super::project_tests::Timing;
use super::replies::{self, Reply};
use super::{brief, survey};
use crate::agent::{Agent, Duty, ToolUse, Turn};
use crate::run::{Run, Stop};

/// How often the Supervisor may give an invalid reply before the run fails.
const REPLY_ATTEMPTS: u32 = 3;

const STOP_REFUSALS: u32 = 3;

pub struct Driver {
    pub(super) run: Arc<Run>,
    pub work: Workflow,
    /// The user's message, until the agent it is for has heard it.
    prompt: Option<UserMessage>,
    /// No run follows, so background jobs end with this one.
    is_last: bool,
    /// The project's own tests may still become the check.
    pub(super) finds_tests: bool,
    /// The ledger's results are from just before guided work that then changed nothing.
    pub(super) results_stand: bool,
    /// For the Worker: what hooks have added, and what changed behind its back since its last run.
    news: Vec<String>,
    agents: HashMap<AgentId, Agent>,
}

impl Driver {
    pub fn new(run: Arc<Run>, work: Workflow, task: Task) -> Self {
        let Task { prompt, is_last, finds_tests, .. } = task;
        Self {
            run,
            work,
            prompt,
            is_last,
            finds_tests,
            results_stand: false,
            news: Vec::new(),
            agents: HashMap::new(),
        }
    }

    pub async fn drive(&mut self, news: Vec<String>) -> Result<Ending, Stop> {
        self.news = news;
        // The way of working has changed, and with it who does the work.
        if self.work.phase != Phase::Idle && self.agent(self.doer())?.is_new() {
            self.set_task(self.doer(), Vec::new())?;
        }
        if std::mem::take(&mut self.work.is_reworded) && self.work.phase != Phase::Idle {
            let text =
                format!("The user has changed the request. It now reads:\n{}", self.work.request);
            self.pass_on(UserMessage { text, images: Vec::new() })?;
        }
        if let Some(message) =
            self.prompt.take_if(|_| !matches!(self.work.phase, Phase::Idle | Phase::WaitingUser))
        {
            self.work.add_to_request(&message.text);
            self.pass_on(message)?;
        }
        loop {
            if self.is_last
                && self.work.phase == Phase::Completed
                && !survey::outlasts_jobs(&self.run, &self.work.ledger).await?
            {
                self.run.session.journal.notice(Gist::ChangedAfterChecks);
                self.advance(Input::FilesMoved).await?;
            }
            self.save()?;
            if let Some(ending) = &self.work.ending {
                return Ok(ending.clone());
            }
            let input = match self.work.phase {
                Phase::SupervisorAnalyse => self.plan().await?,
                Phase::WorkerDo => self.do_work().await?,
                Phase::WorkerReport => self.examine().await?,
                Phase::SupervisorCheck | Phase::SupervisorIntervene => self.review().await?,
                Phase::WaitingUser => self.wait_for_user().await?,
                Phase::Idle | Phase::Completed | Phase::Blocked | Phase::Failed => self.begin()?,
            };
            self.advance(input).await?;
        }
    }

    async fn advance(&mut self, input: Input) -> Result<(), Stop> {
        let parts = &self.run.session.parts;
        let has_stronger = parts.models.stronger.is_some();
        for order in self.work.advance(input, Means { limits: parts.settings.limits, has_stronger })
        {
            self.obey(order).await?;
        }
        Ok(())
    }

    fn save(&self) -> Result<(), Stop> {
        if self.work.judge == Judge::Supervisor && self.work.phase != Phase::Idle {
            self.run
                .emit(EventKind::PhaseChanged { phase: self.work.phase, round: self.work.round });
        }
        self.run.save_work(&self.work)
    }

    /// The agent that does the work, or hands it out.
    pub(super) fn doer(&self) -> AgentId {
        match (self.work.judge, self.run.session.parts.settings.way) {
            (Judge::Reply | Judge::Claim, Way::Subagent) => AgentId::Supervisor,
            _ => AgentId::Worker,
        }
    }

    pub(super) fn agent(&mut self, id: AgentId) -> Result<&mut Agent, Stop> {
        let vacant = match self.agents.entry(id) {
            Entry::Occupied(agent) => return Ok(agent.into_mut()),
            Entry::Vacant(vacant) => vacant,
        };
        let models = &self.run.session.parts.models;
        let model = match (id, self.work.attempt) {
            (AgentId::Worker, Attempt::Stronger) => {
                models.stronger.as_ref().unwrap_or(&models.worker)
            }
            (AgentId::Worker, _) => &models.worker,
            _ => models.supervisor.as_ref().ok_or_else(|| {
                Stop::failed("this work needs a Supervisor: name one with --supervisor")
            })?,
        };
        let duty = match self.work.judge {
            Judge::Reply => Duty::Lead,
            Judge::Claim => Duty::LeadWithGoal,
            Judge::Supervisor => Duty::Member,
        };
        Ok(vacant.insert(Agent::restore(&self.run, id, duty, Arc::clone(model))?))
    }

    fn post(
        &self,
        from: Option<AgentId>,
        to: AgentId,
        kind: MailKind,
        text: String,
    ) -> Result<(), Stop> {
        Ok(self.run.session.mailbox.send(Mail { from, to, kind, text })?)
    }

    /// Puts the request, and the user's terms, before those who start on it.
    fn begin(&mut self) -> Result<Input, Stop> {
        let supervised = self.work.judge == Judge::Supervisor;
        let first = if supervised { AgentId::Planner } else { self.doer() };
        // Mail that is left from abandoned work must not pass for news of this.
        for id in [self.doer(), AgentId::Reviewer] {
            self.run.session.mailbox.deliver(id, |_| {})?;
        }
        let prompt = self.prompt.take();
        if prompt.is_none() && self.run.goal.lock().is_none() {
            return match self.agent(first)?.is_new() {
                true => Err(Stop::failed("this session has nothing to continue: give a request")),
                false => Ok(Input::Begin),
            };
        }
        let images = prompt.map(|prompt| prompt.images).unwrap_or_default();
        if supervised {
            let request = UserMessage { text: self.work.request.clone(), images: images.clone() };
            self.agent(AgentId::Worker)?.hear(Origin::Request, request);
        }
        self.set_task(first, images).map(|()| Input::Begin)
    }

    fn set_task(&mut self, id: AgentId, images: Vec<Image>) -> Result<(), Stop> {
        let (text, terms) = (self.work.request.clone(), brief::terms(&self.work.ledger));
        let agent = self.agent(id)?;
        agent.hear(Origin::Request, UserMessage { text, images });
        if !terms.is_empty() {
            agent.tell(Origin::Constraint, terms);
        }
        Ok(())
    }

    /// A message that arrives in the middle of unfinished work adds to its request.
    fn pass_on(&mut self, message: UserMessage) -> Result<(), Stop> {
        if self.work.phase == Phase::SupervisorAnalyse {
            self.agent(AgentId::Planner)?.hear(Origin::Constraint, message.clone());
        } else if self.work.phase != Phase::WaitingUser {
            self.work.phase = Phase::WorkerDo;
        }
        self.agent(self.doer())?.hear(Origin::Constraint, message);
        Ok(())
    }

    async fn plan(&mut self) -> Result<Input, Stop> {
        self.agent(AgentId::Planner)?.look_around().await;
        Ok(
            match self.consult::<Plan>(AgentId::Planner, |_, plan| replies::vet_plan(plan)).await? {
                Ok(plan) => {
                    self.run.emit(EventKind::Planned { plan: plan.clone() });
                    Input::Planned(plan)
                }
                Err(why) => Input::Unanswered(why),
            },
        )
    }

    async fn do_work(&mut self) -> Result<Input, Stop> {
        let had_baseline = self.work.ledger.has_baseline;
        let is_guided = self.is_guided().await?;
        survey::prepare(&self.run, &mut self.work.ledger).await?;
        let baseline = brief::baseline(&self.work.ledger).filter(|_| !had_baseline);
        self.work.ledger.conduct.is_behind = true;
        self.run.save_work(&self.work)?;

        let (doer, news) = (self.doer(), std::mem::take(&mut self.news));
        let agent = self.agent(doer)?;
        agent.take_mail()?;
        for note in news.iter().chain(&baseline) {
            agent.tell_within_room(Origin::Note, note);
        }
        if is_guided && let Some(input) = self.guide(None).await? {
            return self.reported(input);
        }
        self.limit_silence(None);
        let heard = self.run.steering.lock().len();
        let turn = self.turn_until_let_go(doer).await;
        // The Supervisor judges by the whole request, with what the user added on the way.
        for text in &self.run.steering.lock()[heard..] {
            self.work.add_to_request(text);
        }
        let (text, stall) = match turn? {
            Turn::Said(text) => (text, None),
            Turn::Submitted(reply) => (reply.to_string(), None),
            Turn::Stalled { reason, summary } => (summary, Some(reason)),
        };
        if self.agent(doer)?.tool_use() != ToolUse::None {
            self.work.ledger.forget_runs();
        }
        if self.cannot_drive_tools(&text, stall.is_some()).await?
            && let Some(input) = self.guide(Some(&text)).await?
        {
            self.work.is_guided = true;
            return self.reported(input);
        }
        if is_guided && stall.is_none() && self.did_nothing().await? {
            return self.reported(Input::GaveUp(text));
        }
        self.reported(match stall {
            Some(reason) => Input::Stalled { reason, summary: text },
            None => Input::Reported { text, claim: self.run.claim.lock().take() },
        })
    }

    /// Passes the Worker's last word on to its Supervisor, if it has one.
    fn reported(&self, input: Input) -> Result<Input, Stop> {
        if self.work.judge == Judge::Supervisor
            && let Input::Reported { text, .. }
            | Input::Stalled { summary: text, .. }
            | Input::GaveUp(text) = &input
        {
            self.post(Some(self.doer()), AgentId::Reviewer, MailKind::Report, text.clone())?;
        }
        Ok(input)
    }

    async fn examine(&mut self) -> Result<Input, Stop> {
        if std::mem::take(&mut self.results_stand) {
            survey::reuse_results(&self.run, &mut self.work.ledger).await?;
        } else if !self.adopt_project_tests(Timing::AfterWork).await? {
            survey::examine(&self.run, &mut self.work.ledger).await?;
        }
        Ok(Input::Examined)
    }

    /// A stop hook can send the agent back to work, but not for ever.
    async fn turn_until_let_go(&mut self, doer: AgentId) -> Result<Turn, Stop> {
        let mut refusals = 0;
        loop {
            let turn = self.agent(doer)?.turn().await?;
            let Turn::Said(text) = &turn else { return Ok(turn) };
            let Some(why) = self.run.announce(Moment::Stop(text.clone())).await.refusal else {
                return Ok(turn);
            };
            self.run.may_act()?;
            refusals += 1;
            if refusals > STOP_REFUSALS {
                return Err(Stop::new(RunStatus::Blocked, why));
            }
            self.run.session.journal.notice(&why);
            self.agent(doer)?.tell(Origin::Guidance, why);
        }
    }

    async fn review(&mut self) -> Result<Input, Stop> {
        let request = format!(
            "# The user's request\n{}\n\n# Your plan\n{}",
            self.work.request,
            brief::plan(&self.work)
        );
        let room = self.agent(AgentId::Reviewer)?.message_room();
        let text = brief::review(&self.work, self.run.session.parts.settings.limits, room);
        let reviewer = self.agent(AgentId::Reviewer)?;
        if !reviewer.is_working_on(&request) {
            reviewer.tell(Origin::Request, request);
        }
        reviewer.take_mail()?;
        reviewer.tell(Origin::Guidance, text);

        let decision: Decision = match self.consult(AgentId::Reviewer, Workflow::vet).await? {
            Ok(decision) => decision,
            Err(why) => return Ok(Input::Unanswered(why)),
        };
        if decision.decision == Verdict::Approve
            && !survey::still_holds(&self.run, &self.work.ledger).await?
        {
            self.run.session.journal.notice(Gist::ChangedAfterChecks);
            return Ok(Input::FilesMoved);
        }
        self.run.emit(EventKind::Decided { decision: decision.clone() });
        Ok(Input::Decided(decision))
    }

    /// Asks the Supervisor until its reply is valid. The inner error says why none was.
    async fn consult<R: Reply>(
        &mut self,
        id: AgentId,
        vet: fn(&Workflow, &R) -> Result<(), String>,
    ) -> Result<Result<R, String>, Stop> {
        let mut why = String::new();
        for _ in 0..REPLY_ATTEMPTS {
            let reply = match self.agent(id)?.turn().await? {
                Turn::Submitted(Value::Object(arguments)) => R::from_arguments(arguments),
                Turn::Submitted(other) => R::from_text(&other.to_string()),
                Turn::Said(text) => R::from_text(&text),
                Turn::Stalled { reason, .. } => {
                    return Ok(Err(format!("the Supervisor stalled: {reason}")));
                }
            };
            match reply.and_then(|reply| vet(&self.work, &reply).map(|()| reply)) {
                Ok(reply) => return Ok(Ok(reply)),
                Err(reason) => why = reason,
            }
            self.run
                .session
                .journal
                .notice(format!("The Supervisor's reply does not count: {why}."));
            self.agent(id)?.tell(Origin::Note, brief::refused(R::TOOL, &why));
        }
        Ok(Err(format!("the Supervisor gave no valid reply in {REPLY_ATTEMPTS} tries: {why}")))
    }

    async fn wait_for_user(&mut self) -> Result<Input, Stop> {
        let question = self.work.question.clone().unwrap_or_default();
        let answer = match self.prompt.take() {
            Some(message) => Some(message.text),
            None => self.run.ask_user(AgentId::Reviewer, question.clone()).await?,
        };
        answer.map(Input::Answered).ok_or_else(|| Stop::new(RunStatus::NeedsUser, question))
    }

    async fn obey(&mut self, order: Order) -> Result<(), Stop> {
        match order {
            Order::Tell { from, kind, text } => self.post(from, self.doer(), kind, text),
            Order::StartOver => self.start_over().await,
            Order::Suspend(reason) => Err(Stop::new(RunStatus::UsageLimited, reason)),
        }
    }

    async fn start_over(&mut self) -> Result<(), Stop> {
        let (undone, left) =
            self.run.at_bench(|bench| Ok((bench.start_over(), bench.changed_files()))).await?;
        let state = brief::after_undo(undone.as_ref().err(), &left);
        let is_recoverable = undone.is_ok() && self.run.session.parts.settings.mode != Mode::Locked;
        let way_back = if is_recoverable {
            " A second `deepreef undo` after this run brings it back."
        } else {
            ""
        };
        self.run
            .session
            .journal
            .notice(format!("Giving up this attempt for a fresh one.{way_back} {state}"));

        self.work.ledger.forget_runs();
        // The next one may have another model.
        self.agents.remove(&AgentId::Worker);
        let request = self.work.request.clone();
        let worker = self.agent(AgentId::Worker)?;
        worker.clear();
        worker.tell(Origin::Request, request);
        worker.tell(Origin::Note, format!("An earlier attempt at this failed. {state}"));
        Ok(())
    }
}
