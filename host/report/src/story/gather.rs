//! Finds each event its place in the story. Any event may be missing, since any line may be damaged.

use deepreef_protocol::{
    Action, AgentId, Compaction, Decision, Effect, Event, EventKind, Origin, Phase, Plan,
    ToolFinished,
};

use super::{Call, CheckResult, Deed, Entry, Note, Run, Span, Stage, Start, Step, Story, TOLD};
use crate::bill::Bill;
use crate::words::{duration, head, spaced, tail};

/// How many bytes of each kind of text a report keeps.
const GIST: usize = 300;
const REMARK: usize = 1000;
const NOTE: usize = 4000;
const OUTPUT: usize = 1500;
/// Its result joins what commands printed with what was read, which a report does not hold.
const BATCH_TOOL: &str = "run_steps";

impl Story {
    pub fn add(&mut self, Event { kind, run: number, time, .. }: Event) {
        let starts = matches!(kind, EventKind::RunStarted { .. });
        let last = self.runs.last().filter(|run| run.number == number && !starts);
        let is_past_the_end = last.is_some_and(|run| run.is_aside || run.finished.is_some());
        let is_aside = is_past_the_end || number == 0 || is_users_own(&kind);
        if last.is_none_or(|run| run.is_aside != is_aside) {
            let time = Span::until(time, 0);
            self.runs.push(Run { number, is_aside, time, ..Run::default() });
        }
        if let Some(run) = self.runs.last_mut() {
            run.add(kind, time);
        }
    }
}

/// Whether it happens only outside a run, which shows that a run with no ending is over.
fn is_users_own(kind: &EventKind) -> bool {
    match kind {
        EventKind::Effect { call_id, .. } => call_id == "shell",
        EventKind::UsageRecorded { step, .. } | EventKind::RequestFailed { step, .. } => *step == 0,
        other => matches!(other, EventKind::ShellFinished { .. }),
    }
}

impl Run {
    fn add(&mut self, kind: EventKind, now: i64) {
        let previous = std::mem::replace(&mut self.time.ended, now);
        match kind {
            EventKind::RunStarted { session, mode, prompt, models, .. } => {
                self.start = Some(Start { session, mode, prompt, models });
            }
            EventKind::UsageRecorded { agent, step, model, usage, estimated, duration_ms } => {
                let bill = Bill::of_request(usage, estimated);
                self.add_step(agent, step, model, duration_ms, Ok(bill));
            }
            EventKind::RequestFailed { agent, step, model, cause, duration_ms } => {
                self.add_step(agent, step, model, duration_ms, Err(cause));
            }
            EventKind::Retrying { agent, delay_ms, cause, .. } => {
                *self.retries.entry(agent).or_default() += 1;
                self.note("retry", &format!("{cause}. Trying again in {}.", duration(delay_ms)));
            }
            EventKind::ModelReplied(replied) => {
                if let Some(step) = self.step_of(replied.agent) {
                    step.text = head(&replied.message.text, REMARK).into();
                }
            }
            EventKind::ToolStarted(started) => {
                if let Some(call) = self.call(started.agent, &started.call_id, &started.tool) {
                    call.gist = head(&started.gist(), GIST).into();
                }
            }
            EventKind::ToolFinished(finished) => self.end_call(&finished),
            EventKind::Effect { call_id, effect } => self.add_deed(&call_id, effect),
            EventKind::ApprovalRequested { id, approval, .. } => {
                self.approvals.insert(id, approval);
            }
            EventKind::ApprovalAnswered { id, answer } => {
                if let Some(approval) = self.approvals.remove(&id) {
                    let wish = approval.subject.to_string();
                    let (tool, wish) = (approval.tool, head(&wish, GIST));
                    self.note("asked", &format!("{tool} wants to {wish}\n→ {answer}"));
                }
            }
            EventKind::PhaseChanged { phase, round } => self.enter(phase, round),
            EventKind::CheckFinished { command, baseline, status, output, .. } => {
                // Its start is not logged, but its command's is, and nothing runs beside a check.
                let time = Span { began: previous, ended: now };
                let entry = Entry::Check(self.checks.len());
                self.stage().entries.push(entry);
                self.checks.push(CheckResult {
                    command,
                    is_baseline: baseline,
                    status,
                    output,
                    time,
                });
            }
            EventKind::FilesChanged { since_run, patches } => {
                self.continues = Some(since_run).filter(|since| *since != self.number);
                self.patches = patches;
            }
            EventKind::RunFinished(finished) => self.finished = Some(finished),
            other => {
                if let Some((label, text)) = note_of(other) {
                    self.note(label, &text);
                }
            }
        }
        if let Some(stage) = self.stages.last_mut() {
            stage.time.ended = now;
        }
    }

    fn stage(&mut self) -> &mut Stage {
        if self.stages.is_empty() {
            let entries = Vec::new();
            self.stages.push(Stage { activity: "working", round: None, time: self.time, entries });
        }
        let last = self.stages.len() - 1;
        &mut self.stages[last]
    }

    fn enter(&mut self, phase: Phase, round: u32) {
        let waiting = (phase == Phase::WaitingUser).then_some("waiting for the user");
        let Some(activity) = phase.activity().or(waiting) else { return };
        let (round, now) = (Some(round), self.time.ended);
        if let Some(last) = self.stages.last_mut() {
            if (last.activity, last.round) == (activity, round) {
                return;
            }
            last.time.ended = now;
            if last.round.is_none() {
                last.activity = "starting";
            }
        }
        self.stages.push(Stage { activity, round, time: Span::until(now, 0), entries: Vec::new() });
    }

    fn note(&mut self, label: &'static str, text: &str) {
        let note = Note { time: self.time.ended, label, text: head(text, NOTE).into() };
        self.stage().entries.push(Entry::Note(note));
    }

    fn add_step(
        &mut self,
        agent: AgentId,
        number: u32,
        model: String,
        millis: u64,
        result: Result<Bill, String>,
    ) {
        let (index, time) = (self.steps.len(), Span::until(self.time.ended, millis));
        self.time.began = self.time.began.min(time.began);
        self.stage().entries.push(Entry::Step(index));
        self.latest.insert(agent, index);
        self.steps.push(Step {
            agent,
            number,
            model,
            time,
            bill: result.as_ref().copied().unwrap_or_default(),
            retries: self.retries.remove(&agent).unwrap_or_default(),
            failure: result.err(),
            text: String::new(),
            calls: Vec::new(),
        });
    }

    fn step_of(&mut self, agent: AgentId) -> Option<&mut Step> {
        self.steps.get_mut(*self.latest.get(&agent)?)
    }

    /// `None` for a call of a killed run, which the next run closes before its first step.
    fn call(&mut self, agent: AgentId, id: &str, tool: &str) -> Option<&mut Call> {
        let calls = &mut self.step_of(agent)?.calls;
        if calls.iter().all(|call| call.id != id) {
            calls.push(Call { id: id.to_owned(), tool: tool.to_owned(), ..Call::default() });
        }
        calls.iter_mut().find(|call| call.id == id)
    }

    fn end_call(&mut self, finished: &ToolFinished) {
        let time = Span::until(self.time.ended, finished.duration_ms);
        let Some(call) = self.call(finished.agent, &finished.call_id, &finished.tool) else {
            return;
        };
        (call.time, call.error, call.command_failed) =
            (Some(time), finished.error, finished.command_failed);
        if call.tool == BATCH_TOOL {
            return;
        }
        if call.error.is_some() {
            call.output = head(&finished.text, OUTPUT).into();
        } else if call.ran_command {
            call.output = tail(&finished.text, OUTPUT).into();
        }
    }

    fn add_deed(&mut self, call_id: &str, effect: Effect) {
        let is_it = |call: &Call| call.id == call_id && call.time.is_none();
        let steps: Vec<_> = (self.latest.values().copied())
            .filter(|&index| self.steps[index].calls.iter().any(is_it))
            .collect();
        let cause = match (call_id, &steps[..]) {
            // Agents that work side by side can be given the same id, and then it names neither.
            (_, &[index]) => {
                let step = &mut self.steps[index];
                for call in step.calls.iter_mut().filter(|call| is_it(call)) {
                    call.ran_command |= matches!(effect.action, Action::Started { .. });
                }
                format!("step {}, {}", step.number, step.agent)
            }
            ("check" | "hook", _) => format!("a {call_id}"),
            ("shell", _) => "the user".to_owned(),
            ("command", _) => "a slash command".to_owned(),
            _ => "a tool call".to_owned(),
        };
        self.deeds.push(Deed { cause, effect });
    }
}

fn note_of(kind: EventKind) -> Option<(&'static str, String)> {
    Some(match kind {
        EventKind::MessageAdded(added) if added.origin == Origin::Constraint => {
            (TOLD, added.message.text)
        }
        EventKind::Compacted(compacted) => {
            let how = match compacted.method {
                Compaction::DroppedOutput => "lost its old tool output, to make room",
                Compaction::Summarised => "was summarised, to make room",
                Compaction::Cleared => "was cleared for a fresh attempt",
            };
            ("context", format!("The context of {} {how}.", compacted.agent))
        }
        EventKind::SubagentStarted { agent, parent } => {
            ("handover", format!("{parent} started {agent}."))
        }
        EventKind::QuestionAsked { question, .. } => ("question", question),
        EventKind::Planned { plan } => ("plan", plan_text(plan)),
        EventKind::Decided { decision } => ("decision", decision_text(decision)),
        // It ran outside the jail, so its output may be any file of the user's.
        EventKind::ShellFinished { command, .. } => ("shell", format!("$ {command}")),
        EventKind::Notice { text } => ("notice", text.into()),
        _ => return None,
    })
}

fn listed(mark: &str, items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().map(|item| format!("\n{mark} {item}")).collect()
}

fn plan_text(Plan { summary, steps, checks, protect, .. }: Plan) -> String {
    [summary, listed("•", steps), listed("Check:", checks), listed("Protect:", protect)].concat()
}

fn decision_text(Decision { decision, reason, audit, guidance, .. }: Decision) -> String {
    let audit = audit.iter().map(|it| format!("{} ({})", it.requirement, it.evidence.join(", ")));
    format!("{}: {reason}{}{}", spaced(decision), listed("•", audit), listed("Guidance:", guidance))
}
