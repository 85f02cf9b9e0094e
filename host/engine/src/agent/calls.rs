//! Runs the calls of one step. Neighbours that cannot write run together; any other runs alone.

use std::sync::Arc;
use std::time::{Duration, Instant};

use deepreef_protocol::{
    EventKind, Harness, Origin, Role, ToolCall, ToolError, ToolErrorKind, ToolFinished,
    ToolOutcome, ToolStarted,
};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use serde_json::Value;

use super::access::Access;
use super::menu::{Menu, Resolved};
use super::{Agent, Duty, prompt};
use crate::context::{NOT_RUN, OUTCOME_UNKNOWN, shrink, tokens};
use crate::run::{millis, state_name};

const CALLS_PER_STEP: usize = 8;
/// The Supervisor pays for every token it reads, so its looks are few and short.
pub const SUPERVISOR_READS: u32 = 6;
const SUPERVISOR_READ_TOKENS: u64 = 2000;

const OVERVIEW_TOKENS: u64 = 600;

const NOT_ANSWERED: &str = "Not run: the question before it has no answer yet.";
const NOT_APPROVED: &str = "Not run: it was cancelled while it waited for approval.";

struct Planned<'a> {
    call: &'a ToolCall,
    resolved: Result<Resolved<'a>, ToolError>,
}

impl Planned<'_> {
    fn may_write(&self) -> bool {
        matches!(&self.resolved, Ok(Resolved::Tool(tool, ..)) if !tool.read_only)
    }

    /// The tool and arguments as understood, or else as written.
    fn meaning(&self) -> (&str, Value) {
        match &self.resolved {
            Ok(Resolved::Tool(tool, arguments, _)) => (&tool.name, arguments.clone()),
            Ok(Resolved::Submission(arguments)) => (&self.call.name, arguments.clone()),
            _ => (&self.call.name, self.call.arguments.as_str().into()),
        }
    }
}

impl Agent {
    /// Gives each call exactly one result. Returns the plan or decision, if one was submitted.
    pub(super) async fn run_calls(&mut self, calls: &[ToolCall]) -> Option<Value> {
        let menu = Arc::clone(&self.menu);
        let planned: Vec<_> =
            (0..).zip(calls).map(|(index, call)| self.plan(&menu, index, call)).collect();
        let mut room = self.gauge.share(3) / calls.len().clamp(1, CALLS_PER_STEP) as u64;
        if self.reads_are_rationed() {
            room = room.min(SUPERVISOR_READ_TOKENS);
        }

        for group in planned.chunk_by(|a, b| !a.may_write() && !b.may_write()) {
            let mut running: FuturesUnordered<_> =
                group.iter().map(|planned| self.start(planned)).collect();
            while let Some((planned, outcome, took)) = running.next().await {
                self.finish(planned, outcome, took, room);
            }
        }
        planned.into_iter().find_map(|planned| match planned.resolved {
            Ok(Resolved::Submission(arguments)) => Some(arguments),
            _ => None,
        })
    }

    /// Gives a planner its bearings for less than the request that it would spend on them.
    pub async fn look_around(&mut self) {
        let toolbox = Arc::clone(&self.run.session.parts.toolbox);
        if let Some(tool) = toolbox.tools().iter().find(|tool| tool.name == "workspace_overview") {
            let outcome = Access::new(self, "overview").invoke(tool, &serde_json::json!({})).await;
            if outcome.error.is_none() {
                self.tell(
                    Origin::Note,
                    format!(
                        "# The workspace\n{}",
                        tokens::clip(&outcome.text, OVERVIEW_TOKENS, "")
                    ),
                );
            }
        }
    }

    /// Nothing that a killed process was doing is run again.
    pub(super) fn settle_unfinished_calls(&mut self) {
        for (call, known) in self.context.unfinished_calls() {
            let resolved = Err(ToolErrorKind::Cancelled.because(known));
            let outcome = Err(ToolErrorKind::Cancelled.because(known)).into();
            self.finish(&Planned { call: &call, resolved }, outcome, Duration::ZERO, u64::MAX);
        }
    }

    fn reads_are_rationed(&self) -> bool {
        self.id.role() == Role::Supervisor && self.menu.duty == Duty::Member
    }

    fn plan<'a>(&mut self, menu: &'a Menu, index: usize, call: &'a ToolCall) -> Planned<'a> {
        let most = if self.harness() == Harness::Strict { 1 } else { CALLS_PER_STEP };
        self.progress.calls += 1;
        let resolved = match menu.resolve(&call.name, &call.arguments) {
            _ if index >= most => Err(ToolErrorKind::Skipped.because(prompt::too_many_calls(most))),
            Ok(Resolved::Tool(..))
                if self.reads_are_rationed() && self.progress.calls > SUPERVISOR_READS =>
            {
                Err(ToolErrorKind::Denied.because(prompt::READS_SPENT))
            }
            resolved => resolved,
        };
        Planned { call, resolved }
    }

    fn start<'a, 'b>(
        &mut self,
        planned: &'a Planned<'b>,
    ) -> impl Future<Output = (&'a Planned<'b>, ToolOutcome, Duration)> + use<'a, 'b> {
        let (call_id, started) = (&planned.call.id, Instant::now());
        if self.run.may_act().is_ok() {
            let (tool, arguments) = planned.meaning();
            let (agent, call_id, tool) = (self.id, call_id.clone(), tool.to_owned());
            self.record(EventKind::ToolStarted(ToolStarted { agent, call_id, tool, arguments }));
        }
        let (may_act, access) = (self.run.may_act().is_ok(), Access::new(self, call_id));
        let is_premature = planned.may_write() && self.run.awaits_user();
        async move {
            let mut outcome: ToolOutcome = match &planned.resolved {
                _ if !may_act => Err(ToolErrorKind::Cancelled.because(NOT_RUN)).into(),
                _ if is_premature => Err(ToolErrorKind::Skipped.because(NOT_ANSWERED)).into(),
                Ok(Resolved::Tool(tool, arguments, _)) => access.invoke(tool, arguments).await,
                Ok(Resolved::Usage(text)) => Ok(text.clone()).into(),
                Ok(Resolved::Submission(_)) => {
                    Ok("Handed to the host, which checks it.".to_owned()).into()
                }
                Err(error) => Err(error.clone()).into(),
            };
            if may_act && outcome.error == Some(ToolErrorKind::Cancelled) {
                let known =
                    if access.witness.ended_at_approval() { NOT_APPROVED } else { OUTCOME_UNKNOWN };
                outcome.text = known.into();
            }
            (planned, outcome, started.elapsed())
        }
    }

    fn finish(&mut self, planned: &Planned, outcome: ToolOutcome, took: Duration, room: u64) {
        let (tool, arguments) = planned.meaning();
        let is_new = self.progress.observe(&planned.call.id, tool, &arguments, &outcome);

        // Before the cut, which could leave half a credential.
        let text = self.run.session.parts.settings.credentials.redact(outcome.text);
        let mut text = tokens::clip(&text, room, shrink::ASK_FOR_LESS).into_owned();
        self.last_failure = outcome.error.map(|_| text.clone());
        if outcome.error.is_some() {
            text.insert_str(0, "Error: ");
        }
        if !is_new && self.harness() != Harness::Loose {
            text.push_str(prompt::NOTHING_NEW);
        }
        if text.is_empty() {
            text.push_str("(no output)");
        }
        if let Ok(Resolved::Tool(.., ignored)) = &planned.resolved {
            ignored.tell(&mut text);
        }
        self.record(EventKind::ToolFinished(ToolFinished {
            agent: self.id,
            call_id: planned.call.id.clone(),
            tool: tool.to_owned(),
            text,
            error: outcome.error,
            command_failed: outcome.command_failed,
            files_state: outcome.files_state.map(state_name),
            duration_ms: millis(took.saturating_sub(self.run.take_approval_wait(&planned.call.id))),
        }));
        if let Some(updated) = self.run.take_todo(self.id) {
            self.record(EventKind::TodoUpdated(updated));
        }
    }
}
