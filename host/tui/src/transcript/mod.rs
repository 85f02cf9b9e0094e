//! Turns events into finished rows, and keeps what is still going on for the live area.

mod call;
mod paper;
mod replies;
mod run;
mod speech;
mod workflow;

use std::time::Instant;

use deepreef_protocol::{
    Action, AgentId, Compaction, Event, EventKind, Origin, Role, RunFinished, Usage,
};
use ratatui::style::Color;

use crate::markdown::Markdown;
use crate::text::style::{self, ACCENT, BOLD, DOUBTFUL, FAINT, strong};
use crate::text::{Row, one_line, rows, units};
use crate::words::{Words, fill};
use call::CHECK;
pub use call::{Call, SHELL, last_lines};
pub use paper::Paper;
use paper::led;
use replies::{addresses_user, aside};
pub use run::{Doing, Run};
pub use workflow::{bill, cache_hits, candidate, checklist};

/// What rendering depends on.
#[derive(Clone, Copy)]
pub struct Look {
    pub words: &'static Words,
    pub columns: usize,
    pub now: Instant,
}

#[derive(Default)]
pub struct Transcript {
    pub paper: Paper,
    pub run: Run,
    /// By the whole session.
    pub spent: Usage,
    /// The size of the last request and reply of the agent that does the work.
    pub context: Option<(Role, u64)>,
}

impl Transcript {
    /// What the user said.
    pub fn echo(&mut self, text: &str) {
        let rows = led(rows(text, BOLD), "› ", strong(ACCENT));
        self.paper.paragraph(rows.map(|row| row.tinted(Color::Gray)));
    }

    pub fn show(&mut self, event: Event, look: Look) {
        let Look { words, now, .. } = look;
        self.run.follow(&event, now);
        match event.kind {
            EventKind::RunStarted { prompt: Some(prompt), .. } => self.echo(&prompt),
            EventKind::MessageAdded(added)
                if added.origin == Origin::Constraint && self.run.replied == Some(added.agent) =>
            {
                self.echo(&added.message.text);
            }
            EventKind::StepStarted { agent, .. } if agent.role() != Role::Subagent => {
                self.break_off(look)
            }
            EventKind::TextDelta { agent, text } if addresses_user(agent) => {
                self.speak(agent, &text, look)
            }
            EventKind::ModelReplied(replied) => self.replied(replied.agent, replied.message, look),
            EventKind::Retrying { agent, delay_ms, cause, .. } => {
                if addresses_user(agent) {
                    self.break_off(look);
                }
                let next = format!(" · {}", fill(words.retrying, &[&units::took(delay_ms)]));
                let row = Row::of(one_line(&cause), DOUBTFUL).then(next, FAINT);
                self.paper.begin_listed();
                self.paper.print([row.behind("  ! ", DOUBTFUL)]);
            }
            EventKind::UsageRecorded { agent, usage, .. } => {
                self.spent += usage;
                if addresses_user(agent) {
                    self.context = Some((agent.role(), usage.input_tokens + usage.output_tokens));
                }
            }
            EventKind::ToolStarted(started) => self.run.calls.push(Call::of_tool(started, look)),
            EventKind::ToolOutput { call_id, tail } => {
                if let Some(call) = self.run.call(&call_id) {
                    call.tail = tail;
                }
            }
            EventKind::Effect { call_id, effect } => {
                if let (Some(call), Action::Wrote { diff, .. }) =
                    (self.run.call(&call_id), effect.action)
                {
                    call.diff.push_str(&diff);
                }
            }
            EventKind::ToolFinished(finished) => {
                let call = self.run.end_call(&finished.call_id, Some(finished.agent));
                let call = call.unwrap_or_else(|| Call::new("", &finished.tool, "", now));
                if call::is_shown(&finished) {
                    self.introduce(finished.agent, look);
                    call.print_tool(&finished, &mut self.paper, look);
                }
            }
            EventKind::CheckStarted { command } => {
                self.run.calls.push(Call::new(CHECK, words.call_check, &command, now))
            }
            EventKind::CheckFinished { command, status, output, .. } => {
                let call = self.run.end_call(CHECK, None);
                let call =
                    call.unwrap_or_else(|| Call::new(CHECK, words.call_check, &command, now));
                call.print_check(status, &output, &mut self.paper, look);
            }
            EventKind::ShellFinished { command, succeeded, output } => {
                self.echo(&format!("!{command}"));
                let call = self.run.end_call(SHELL, None);
                let call = call.unwrap_or_else(|| Call::new(SHELL, words.call_run, &command, now));
                call.print_shell(succeeded, &output, &mut self.paper, look);
            }
            EventKind::Compacted(compacted) => {
                self.context = self.context.filter(|_| !addresses_user(compacted.agent));
                self.paper.begin_listed();
                self.paper.print([aside(match compacted.method {
                    Compaction::DroppedOutput => words.dropped_output,
                    Compaction::Summarised => words.summarised,
                    Compaction::Cleared => words.cleared,
                })]);
            }
            EventKind::FocusChanged { focus } => {
                self.paper.begin_listed();
                self.paper.print([aside(&one_line(&fill(words.looking_at, &[&focus])))]);
            }
            // The others pass by in the activity line, since there can be hundreds.
            EventKind::CandidateChecked { candidate } if candidate.kept => {
                self.paper.begin_listed();
                self.paper.print([aside(&workflow::candidate(&candidate, words))]);
            }
            EventKind::TodoUpdated(todo) => {
                self.paper.detail(checklist(&todo.items).into_iter().map(|row| row.indented(2)))
            }
            EventKind::QuestionAsked { agent, question, .. } => {
                self.say(agent, Markdown::render(&question, speech::inner(look.columns)), look);
            }
            EventKind::Planned { plan } => {
                self.say(AgentId::Planner, workflow::plan(&plan, words), look)
            }
            EventKind::Decided { decision } => {
                self.say(AgentId::Reviewer, workflow::decision(&decision, words), look)
            }
            EventKind::Notice { text } => {
                self.break_off(look);
                self.paper.notice(&text, words);
            }
            EventKind::RunFinished(finished) => self.finish(&finished, look),
            _ => {}
        }
    }

    /// Where there are two roles, a heading names each as it takes over.
    fn introduce(&mut self, agent: AgentId, look: Look) {
        let role = agent.role();
        if role != Role::Subagent
            && self.run.is_team()
            && self.run.speaker.replace(role) != Some(role)
        {
            let style = style::of_role(role).1;
            let model = self.run.models.get(&role).map_or("", String::as_str);
            let name = Row::of(look.words.role(role), strong(style)).behind("── ", style);
            self.paper.heading([name.then(format!(" {model}"), FAINT)]);
        }
    }

    fn say(&mut self, agent: AgentId, rows: Vec<Row>, look: Look) {
        let (mark, style) = style::of_role(agent.role());
        self.introduce(agent, look);
        self.paper.paragraph(led(rows, mark, style));
    }

    fn finish(&mut self, finished: &RunFinished, look: Look) {
        self.break_off(look);
        for call in std::mem::take(&mut self.run.calls) {
            self.paper.begin_listed();
            self.paper.print([call.heading(("■", DOUBTFUL), Row::default(), look.columns)]);
        }
        let (answer, said) = (finished.answer.trim(), &self.run.last_said);
        if !answer.is_empty() && (said.is_empty() || !answer.ends_with(said)) {
            self.say(AgentId::Worker, Markdown::render(answer, speech::inner(look.columns)), look);
        }
        if !self.run.todo.is_empty() {
            self.paper.block(checklist(&self.run.todo));
        }
        self.paper.paragraph(workflow::receipt(finished, self.run.mode, look.words));
        self.run = Run::default();
    }
}
