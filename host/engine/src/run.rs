//! What the agents of one run share: its limits, its bill, and the reasons it can stop for.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use deepreef_protocol::{
    AgentId, Answer, Approval, BoxFuture, Caller, CancellationToken, Claim, Effect, EventKind,
    Gist, Hooked, ModelError, ModelErrorKind, Moment, Remark, Role, RunStatus, TodoItem,
    TodoUpdated, Usage, Workbench, WorkbenchError,
};
use parking_lot::Mutex;
use tokio::sync::RwLock;

use crate::workflow::Workflow;
use crate::{GoalRecord, Session, StoreError};

/// Ends a run, unlike a tool's failure, which the model reads.
#[derive(Debug, Clone, PartialEq)]
pub struct Stop {
    pub status: RunStatus,
    pub reason: Remark,
}

impl Stop {
    pub fn new(status: RunStatus, reason: impl Into<Remark>) -> Self {
        Self { status, reason: reason.into() }
    }

    pub fn failed(reason: impl ToString) -> Self {
        Self::new(RunStatus::Failed, reason.to_string())
    }

    fn cancelled() -> Self {
        Self::new(RunStatus::Cancelled, Gist::Cancelled)
    }
}

impl From<StoreError> for Stop {
    fn from(error: StoreError) -> Self {
        Self::failed(error)
    }
}

pub struct Run {
    pub session: Arc<Session>,
    pub cancel: CancellationToken,
    /// A plain request has none, and leaves no `goal.json`.
    pub goal: Mutex<Option<GoalRecord>>,
    /// What the lead agent said of the goal in its current turn.
    pub claim: Mutex<Option<Claim>>,
    /// What the user said while it ran, as far as an agent has heard it.
    pub steering: Mutex<Vec<String>>,
    /// Each detached task holds this for reading, so the run can wait them all out.
    detached: Arc<RwLock<()>>,
    max_steps: Option<u32>,
    steps: AtomicU32,
    usage: Mutex<BTreeMap<Role, Usage>>,
    unanswered: Mutex<Option<String>>,
    /// A model whose cost is not known, when the budget limits cost.
    unpriced: Mutex<Option<String>>,
    /// Lists that a running tool has set, until their agents take them in.
    todos: Mutex<HashMap<AgentId, Vec<TodoItem>>>,
    /// How long the user took over the approvals of each call that has not finished.
    approval_waits: Mutex<HashMap<String, Duration>>,
}

impl Run {
    pub fn new(session: Arc<Session>, max_steps: Option<u32>) -> Self {
        Self {
            cancel: session.cancel.clone(),
            session,
            goal: Mutex::default(),
            claim: Mutex::default(),
            steering: Mutex::default(),
            detached: Arc::default(),
            max_steps,
            steps: AtomicU32::new(0),
            usage: Mutex::default(),
            unanswered: Mutex::default(),
            unpriced: Mutex::default(),
            todos: Mutex::default(),
            approval_waits: Mutex::default(),
        }
    }

    pub fn emit(&self, kind: EventKind) {
        self.session.journal.emit(kind);
    }

    /// Whether anything more may be done. Nothing is done that the log could not record.
    pub fn may_act(&self) -> Result<(), Stop> {
        if self.cancel.is_cancelled() {
            return Err(Stop::cancelled());
        }
        self.check_footing()
    }

    /// Whether the log still takes events, and the workspace is still there.
    pub fn check_footing(&self) -> Result<(), Stop> {
        let Session { journal, parts, .. } = &*self.session;
        if let Some(warning) = parts.workbench.inspect().map_err(Stop::failed)? {
            journal.notice(warning);
        }
        journal.failure().map_or(Ok(()), |failure| Err(Stop::failed(failure)))
    }

    /// Whether another request may be paid for.
    pub fn may_ask(&self) -> Result<(), Stop> {
        self.may_act()?;
        if let Some(question) = self.unanswered.lock().clone() {
            return Err(Stop::new(RunStatus::NeedsUser, question));
        }
        if let Some(reason) = self.goal.lock().as_ref().and_then(|record| record.goal.overspent()) {
            return Err(Stop::new(RunStatus::BudgetLimited, reason));
        }
        if let Some(model) = self.unpriced.lock().clone() {
            let reason = format!(
                "the cost budget cannot be kept, since a reply came with no known cost: \
                 set models.\"{model}\".price, or give a token budget instead"
            );
            return Err(Stop::new(RunStatus::BudgetLimited, reason));
        }
        match self.max_steps {
            Some(limit) if self.steps() >= limit => {
                Err(Stop::new(RunStatus::StepLimit, Gist::StepsSpent { limit }))
            }
            _ => Ok(()),
        }
    }

    pub fn next_step(&self) -> u32 {
        self.steps.fetch_add(1, Ordering::Relaxed) + 1
    }

    pub fn steps(&self) -> u32 {
        self.steps.load(Ordering::Relaxed)
    }

    pub fn usage(&self) -> BTreeMap<Role, Usage> {
        self.usage.lock().clone()
    }

    pub fn charge(&self, agent: AgentId, model: &str, usage: Usage) -> Result<(), Stop> {
        *self.usage.lock().entry(agent.role()).or_default() += usage;

        let Some(record) = &mut *self.goal.lock() else { return Ok(()) };
        // Not known sooner, since some servers state the cost in each reply.
        if usage.cost.is_none() && record.goal.budget.cost.is_some() {
            *self.unpriced.lock() = Some(model.to_owned());
        }
        record.goal.used += usage;
        Ok(record.save(&self.session.stored)?)
    }

    pub fn save_work(&self, work: &Workflow) -> Result<(), Stop> {
        let Some(record) = &mut *self.goal.lock() else { return Ok(()) };
        record.work.clone_from(work);
        Ok(record.save(&self.session.stored)?)
    }

    /// The stop for a request that no retry or compaction can mend.
    pub fn model_failed(&self, error: ModelError) -> Stop {
        let quota_spent = error.kind == ModelErrorKind::OutOfMoney && self.goal.lock().is_some();
        Stop::new(
            if quota_spent { RunStatus::UsageLimited } else { RunStatus::Failed },
            error.message,
        )
    }

    pub async fn unless_cancelled<T>(&self, work: impl Future<Output = T>) -> Result<T, Stop> {
        self.cancel.run_until_cancelled(work).await.ok_or_else(Stop::cancelled)
    }

    /// `None` when nobody is there, after which [`Self::may_ask`] stops the run.
    pub async fn ask_user(&self, agent: AgentId, question: String) -> Result<Option<String>, Stop> {
        let (id, reply) = self.session.questions.open();
        self.emit(EventKind::QuestionAsked { id, agent, question: question.clone() });
        let reply = self.unless_cancelled(reply).await?.ok().flatten();
        if reply.is_none() {
            *self.unanswered.lock() = Some(question);
        }
        Ok(reply)
    }

    /// A question has found nobody to answer it.
    pub fn awaits_user(&self) -> bool {
        self.unanswered.lock().is_some()
    }

    pub fn take_approval_wait(&self, call_id: &str) -> Duration {
        self.approval_waits.lock().remove(call_id).unwrap_or_default()
    }

    pub fn set_todo(&self, agent: AgentId, items: Vec<TodoItem>) {
        self.todos.lock().insert(agent, items);
    }

    pub fn take_todo(&self, agent: AgentId) -> Option<TodoUpdated> {
        self.todos.lock().remove(&agent).map(|items| TodoUpdated { agent, items })
    }

    /// Does work for a plugin as a task of its own, which ends in order even if the plugin is dropped.
    pub async fn detach<T: Send + 'static>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
    ) -> Result<T, Stop> {
        let running = Arc::clone(&self.detached).read_owned().await;
        tokio::spawn(async move { (work.await, running).0 }).await.map_err(Stop::failed)
    }

    pub async fn join_detached(&self) {
        drop(self.detached.write().await);
    }

    /// Uses the workbench off the thread that serves the client.
    pub async fn at_bench<T: Send + 'static>(
        &self,
        work: impl FnOnce(&dyn Workbench) -> Result<T, WorkbenchError> + Send + 'static,
    ) -> Result<T, Stop> {
        let workbench = Arc::clone(&self.session.parts.workbench);
        let result = tokio::task::spawn_blocking(move || work(&*workbench)).await;
        result.map_err(Stop::failed)?.map_err(Stop::failed)
    }

    pub async fn discard_scratch(&self) -> Result<(), Stop> {
        self.at_bench(|bench| {
            bench.discard_scratch();
            Ok(())
        })
        .await
    }

    pub async fn announce(self: &Arc<Self>, moment: Moment) -> Hooked {
        self.session.parts.toolbox.announce(moment, self.caller("hook"), self.cancel.clone()).await
    }

    /// What the hooks want the model to read, unless one refuses.
    pub async fn clear_with_hooks(self: &Arc<Self>, moment: Moment) -> Result<Vec<String>, Stop> {
        let Hooked { refusal, context } = self.announce(moment).await;
        self.may_act()?;
        refusal.map_or(Ok(context), |why| Err(Stop::new(RunStatus::Blocked, why)))
    }

    pub fn caller(self: &Arc<Self>, call_id: &str) -> Arc<dyn Caller> {
        Arc::new(RunCaller { run: Arc::clone(self), call_id: call_id.to_owned() })
    }
}

struct RunCaller {
    run: Arc<Run>,
    call_id: String,
}

impl Caller for RunCaller {
    fn ask(&self, approval: Approval) -> BoxFuture<'_, Answer> {
        Box::pin(async move {
            let (id, answer) = self.run.session.approvals.open();
            let call_id = self.call_id.clone();
            self.run.emit(EventKind::ApprovalRequested { id, call_id, approval });
            let asked = Instant::now();
            let answer = self.run.unless_cancelled(answer).await;
            *self.run.approval_waits.lock().entry(self.call_id.clone()).or_default() +=
                asked.elapsed();
            let answer = answer.ok().and_then(Result::ok).unwrap_or(Answer::Nobody);
            self.run.emit(EventKind::ApprovalAnswered { id, answer: answer.clone() });
            answer
        })
    }

    fn record(&self, effect: Effect) {
        self.run.emit(EventKind::Effect { call_id: self.call_id.clone(), effect });
    }

    fn show_output(&self, tail: String) {
        self.run.emit(EventKind::ToolOutput { call_id: self.call_id.clone(), tail });
    }

    fn warn(&self, text: String) {
        self.run.session.journal.notice(text);
    }
}

pub fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}

/// In hexadecimal, because JSON readers round large numbers.
pub fn state_name(files_state: u64) -> String {
    format!("{files_state:016x}")
}
