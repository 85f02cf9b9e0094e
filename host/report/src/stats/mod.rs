//! Cost, cache hits and failures over many sessions.

mod table;

use std::collections::BTreeMap;

use deepreef_protocol::{Event, Outcome, Role, ToolErrorKind};
use serde::Serialize;
use serde_json::{Value, json};

use crate::bill::{Bill, ratio};
use crate::story::{Call, Run, Step, Story};

/// The version of the JSON document.
const FORMAT: u32 = 1;
/// Stands for every name that a model made up.
const NO_SUCH_TOOL: &str = "(no such tool)";

#[derive(Default)]
pub struct Stats {
    sessions: usize,
    total: Bill,
    teams: BTreeMap<Team, TeamStats>,
    models: BTreeMap<String, ModelStats>,
    tools: BTreeMap<String, ToolStats>,
}

/// One session's events, on their way into [`Stats`].
#[derive(Default)]
pub struct SessionTally(Story);

/// The models that a run started with.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Team {
    worker: String,
    supervisor: Option<String>,
}

#[derive(Default, Serialize)]
struct TeamStats {
    runs: u64,
    completed: u64,
    verified: u64,
    /// By status, or `unfinished`.
    endings: BTreeMap<String, u64>,
    /// Of every role and every run, the failed ones too.
    #[serde(skip)]
    bill: Bill,
    #[serde(skip)]
    supervisor_bill: Bill,
}

#[derive(Default, Serialize)]
struct ModelStats {
    failed_requests: u64,
    retries: u64,
    calls: u64,
    failed_calls: u64,
    /// With arguments that could not be repaired, or to no tool at all.
    malformed_calls: u64,
    #[serde(skip)]
    bill: Bill,
}

#[derive(Default, Serialize)]
struct ToolStats {
    calls: u64,
    errors: BTreeMap<String, u64>,
    failed_commands: u64,
    duration_ms: u64,
    /// Its calls' shares of the requests that made them.
    #[serde(skip)]
    bill: Bill,
}

impl SessionTally {
    /// Whether events of this `type` count. The others are much of a log, and need no parsing.
    pub fn wants(kind: &[u8]) -> bool {
        let wanted = [
            "run_started",
            "usage_recorded",
            "request_failed",
            "retrying",
            "tool_finished",
            "run_finished",
        ];
        wanted.iter().any(|wanted| wanted.as_bytes() == kind)
    }

    pub fn add(&mut self, event: Event) {
        self.0.add(event);
    }
}

impl Stats {
    pub fn add(&mut self, session: &str, SessionTally(story): SessionTally) {
        self.sessions += 1;
        // What a fork inherited was paid for once, and counts with the original.
        let is_inherited = |run: &Run| run.start.as_ref().is_some_and(|it| it.session != session);
        let inherited = story.runs.iter().rposition(is_inherited).map_or(0, |last| last + 1);
        for run in &story.runs[inherited..] {
            self.add_run(run);
            run.steps.iter().for_each(|step| self.add_step(step));
        }
    }

    fn add_run(&mut self, run: &Run) {
        let model = |role| run.start.as_ref()?.models.get(&role).cloned();
        let Some(worker) = model(Role::Worker) else { return };
        let team = Team { worker, supervisor: model(Role::Supervisor) };
        let (team, finished) = (self.teams.entry(team).or_default(), run.finished.as_ref());
        team.runs += 1;
        team.completed += u64::from(run.is_completed());
        team.verified += u64::from(finished.and_then(|it| it.outcome) == Some(Outcome::Verified));
        let ending = finished.map_or("unfinished".to_owned(), |it| it.status.to_string());
        *team.endings.entry(ending).or_default() += 1;
        team.bill += run.bill();
        let supervisors = run.steps.iter().filter(|step| step.agent.role() == Role::Supervisor);
        team.supervisor_bill += supervisors.map(|step| step.bill).sum::<Bill>();
    }

    fn add_step(&mut self, step: &Step) {
        self.total += step.bill;
        let model = self.models.entry(step.model.clone()).or_default();
        model.bill += step.bill;
        model.retries += step.retries;
        model.failed_requests += u64::from(step.failure.is_some());

        // A call that the user cancelled says nothing of the tool, or of the model.
        let counts = |call: &&Call| call.error != Some(ToolErrorKind::Cancelled);
        for call in step.calls.iter().filter(counts) {
            let is_made_up = call.error == Some(ToolErrorKind::UnknownTool);
            model.calls += 1;
            model.failed_calls += u64::from(call.error.is_some());
            model.malformed_calls +=
                u64::from(is_made_up || call.error == Some(ToolErrorKind::InvalidArguments));

            let name = if is_made_up { NO_SUCH_TOOL } else { call.tool.as_str() };
            let tool = self.tools.entry(name.to_owned()).or_default();
            tool.calls += 1;
            tool.failed_commands += u64::from(call.command_failed);
            tool.duration_ms += call.time.map_or(0, |time| time.millis());
            tool.bill += step.bill.split(step.calls.len());
            if let Some(error) = call.error {
                *tool.errors.entry(error.to_string()).or_default() += 1;
            }
        }
    }

    /// What is not known is `null`.
    pub fn json(&self) -> Value {
        let teams = self.teams.iter().map(|(team, it)| {
            let derived = json!({
                "cost_per_completed": it.cost_per(it.completed),
                "cost_per_verified": it.cost_per(it.verified),
                "supervisor_share": it.supervisor_share(),
            });
            row([json!(team), json!(it), derived], &it.bill)
        });
        let models = self.models.iter().map(|(model, it)| {
            let derived = json!({ "request_failure_rate": it.request_failure_rate() });
            row([json!({ "model": model }), json!(it), derived], &it.bill)
        });
        let tools = self.tools.iter().map(|(tool, it)| {
            let derived = json!({ "failure_rate": it.failure_rate() });
            row([json!({ "tool": tool }), json!(it), derived], &it.bill)
        });
        json!({
            "format": FORMAT,
            "sessions": self.sessions,
            "total": row([], &self.total),
            "teams": Value::from_iter(teams),
            "models": Value::from_iter(models),
            "tools": Value::from_iter(tools),
        })
    }
}

/// The fields of several objects and of a bill, as one object.
fn row<const N: usize>(parts: [Value; N], bill: &Bill) -> Value {
    let derived = json!({ "cost": bill.cost(), "cache_hit_rate": bill.cache_hit_rate() });
    let objects = parts.into_iter().chain([json!(bill), derived]).filter_map(|part| match part {
        Value::Object(fields) => Some(fields),
        _ => None,
    });
    Value::Object(objects.flatten().collect())
}

impl TeamStats {
    fn cost_per(&self, runs: u64) -> Option<f64> {
        Some(self.bill.cost()? * ratio(1, runs)?)
    }

    fn supervisor_share(&self) -> Option<f64> {
        Some(self.supervisor_bill.known_cost / self.bill.cost().filter(|cost| *cost > 0.0)?)
    }
}

impl ModelStats {
    /// Of all tries, the retried ones too.
    fn request_failure_rate(&self) -> Option<f64> {
        let failed = self.failed_requests + self.retries;
        ratio(failed, failed + self.bill.requests)
    }
}

impl ToolStats {
    fn failure_rate(&self) -> Option<f64> {
        ratio(self.errors.values().sum(), self.calls)
    }
}
