//! Events as lines of text, for a live run and for a saved one.

use std::collections::HashMap;
use std::io::{self, IsTerminal};

use deepreef_protocol::{
    AgentId, Answer, CheckStatus, Compaction, EventKind, Role, RunFinished, ToolFinished, Verdict,
    excerpt,
};
use deepreef_report::NO_ENDING;

use super::receipt;
use crate::terminal::{self, inert};

const WIDTH: usize = 160;

#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Plain,
    Faint,
    Good,
    Doubtful,
    Bad,
}

pub struct Renderer {
    /// A saved session is all result, so it all goes to stdout.
    is_saved: bool,
    /// On a terminal, text shows as it arrives. A pipe gets the final answer and nothing else.
    streams: bool,
    colours: bool,
    is_mid_line: bool,
    is_mid_run: bool,
    /// The run asked a question, which a prompt can answer.
    has_asked: bool,
    last_said: String,
    session: String,
    /// What each running call is about.
    running: HashMap<(AgentId, String), String>,
}

impl Renderer {
    pub fn live() -> Self {
        let colours = takes_colours(&io::stderr());
        Self { is_saved: false, streams: io::stdout().is_terminal(), colours, ..Self::saved() }
    }

    /// For a saved session that is to look as it did live.
    pub fn replayed() -> Self {
        let stdout = io::stdout();
        Self { streams: stdout.is_terminal(), colours: takes_colours(&stdout), ..Self::saved() }
    }

    pub fn saved() -> Self {
        Self {
            is_saved: true,
            streams: false,
            colours: false,
            is_mid_line: false,
            is_mid_run: false,
            has_asked: false,
            last_said: String::new(),
            session: String::new(),
            running: HashMap::new(),
        }
    }

    /// Says so if the events have stopped in the middle of a run.
    pub fn end(&mut self) {
        if std::mem::take(&mut self.is_mid_run) {
            self.running.clear();
            self.line(Tone::Bad, &format!("\n✗ unfinished: {NO_ENDING}"));
        }
    }

    pub fn show(&mut self, event: &EventKind) {
        match event {
            EventKind::RunStarted { session, prompt, .. } => {
                self.end();
                self.is_mid_run = true;
                self.last_said.clear();
                self.session.clone_from(session);
                if self.is_saved {
                    self.line(
                        Tone::Plain,
                        &format!("\n> {}\n", prompt.as_deref().unwrap_or("(continued)")),
                    );
                }
            }
            // Live, the user saw these as questions.
            EventKind::ApprovalRequested { approval, .. } if self.is_saved => {
                let wish = excerpt(&approval.subject.to_string(), WIDTH);
                self.line(Tone::Doubtful, &format!("? {} wants to {wish}", approval.tool));
            }
            EventKind::ApprovalAnswered { answer, .. } if self.is_saved => {
                let is_yes = matches!(answer, Answer::Allow { .. });
                self.line(
                    if is_yes { Tone::Faint } else { Tone::Doubtful },
                    &format!("  {answer}"),
                );
            }
            EventKind::QuestionAsked { question, .. } => {
                self.has_asked = true;
                if self.is_saved {
                    self.line(Tone::Doubtful, &format!("? {question}"));
                }
            }
            EventKind::TextDelta { agent, text } if self.streams_for(*agent) => {
                terminal::write(io::stdout(), &inert(text));
                self.is_mid_line = !text.ends_with('\n');
            }
            EventKind::ModelReplied(replied) => {
                let (text, is_remark) =
                    (replied.message.text.trim(), !replied.message.calls.is_empty());
                if self.streams_for(replied.agent) {
                    self.end_line();
                    text.clone_into(&mut self.last_said);
                } else if is_remark && !text.is_empty() {
                    self.line(Tone::Plain, &labelled(replied.agent, text));
                }
            }
            EventKind::ToolStarted(started) if !started.tool.starts_with("submit_") => {
                let about = format!("{} {}", started.tool, excerpt(&started.gist(), WIDTH));
                // These can take minutes, so they show when they start.
                if matches!(
                    started.tool.as_str(),
                    "run_command" | "job" | "explore" | "delegate" | "followup_task"
                ) {
                    self.line(Tone::Faint, &labelled(started.agent, &format!("· {about}")));
                } else {
                    self.running.insert((started.agent, started.call_id.clone()), about);
                }
            }
            EventKind::ToolFinished(finished) => self.tool_finished(finished),
            EventKind::RunFinished(finished) => self.run_finished(finished),
            other => {
                if let Some((tone, text)) = progress(other) {
                    self.line(tone, &text);
                }
            }
        }
    }

    fn streams_for(&self, agent: AgentId) -> bool {
        self.streams && matches!(agent, AgentId::Worker | AgentId::Supervisor)
    }

    fn tool_finished(&mut self, finished: &ToolFinished) {
        if let Some(about) = self.running.remove(&(finished.agent, finished.call_id.clone())) {
            self.line(Tone::Faint, &labelled(finished.agent, &format!("· {about}")));
        }
        // A command's status, and the jail's word on it, close its result.
        let status = finished.text.lines().rev().take_while(|line| line.starts_with('['));
        let status: Vec<_> = status
            .filter(|_| finished.tool == "run_command")
            .filter(|line| *line != "[exit status 0]")
            .collect();
        if finished.error.is_some() {
            self.line(
                Tone::Doubtful,
                &format!("  {}", excerpt(&finished.text.replace('\n', " "), 2 * WIDTH)),
            );
        } else {
            status.iter().take(2).rev().for_each(|line| {
                self.line(Tone::Doubtful, &format!("  {}", excerpt(line, 3 * WIDTH)))
            });
        }
    }

    fn run_finished(&mut self, finished: &RunFinished) {
        let answer = finished.answer.trim();
        self.is_mid_run = false;
        self.end_line();
        let was_streamed = !self.last_said.is_empty() && answer.ends_with(&self.last_said);
        if !answer.is_empty() && !was_streamed {
            terminal::say(answer);
        }
        let has_asked = std::mem::take(&mut self.has_asked);
        for (tone, line) in receipt::lines(finished, &self.session, has_asked) {
            self.line(tone, &line);
        }
    }

    fn end_line(&mut self) {
        if std::mem::take(&mut self.is_mid_line) {
            terminal::say("");
        }
    }

    fn line(&mut self, tone: Tone, text: &str) {
        self.end_line();
        let code = match tone {
            Tone::Plain => "0",
            Tone::Faint => "2",
            Tone::Good => "32",
            Tone::Doubtful => "33",
            Tone::Bad => "31",
        };
        let text = inert(text);
        let line =
            if self.colours { format!("\x1b[{code}m{text}\x1b[0m\n") } else { format!("{text}\n") };
        if self.is_saved {
            terminal::write(io::stdout(), &line)
        } else {
            terminal::write(io::stderr(), &line)
        }
    }
}

fn takes_colours(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|set| set.is_empty())
}

fn labelled(agent: AgentId, text: &str) -> String {
    match agent.role() {
        Role::Worker => text.to_owned(),
        Role::Supervisor => format!("supervisor: {text}"),
        Role::Subagent => format!("{agent}: {text}"),
    }
}

fn progress(event: &EventKind) -> Option<(Tone, String)> {
    let list = |items: &[String], mark: &str| {
        items.iter().map(|item| format!("\n  {mark} {item}")).collect::<String>()
    };
    Some(match event {
        // Ever more rarely, since a local model can take minutes.
        EventKind::Waiting { seconds, .. } if (seconds / 2).is_power_of_two() => {
            (Tone::Faint, format!("Waiting for the model: {seconds} s so far."))
        }
        EventKind::Retrying { delay_ms, cause, .. } => (
            Tone::Doubtful,
            format!("{cause}. Trying again in {:.1} s.", *delay_ms as f64 / 1000.0),
        ),
        EventKind::Compacted(compacted) => (
            Tone::Faint,
            labelled(
                compacted.agent,
                match compacted.method {
                    Compaction::DroppedOutput => "Dropped old tool output to make room.",
                    Compaction::Summarised => "Summarised the conversation to make room.",
                    Compaction::Cleared => return None,
                },
            ),
        ),
        EventKind::TodoUpdated(todo) => {
            let items = todo
                .items
                .iter()
                .map(|item| format!("  [{}] {}", if item.done { 'x' } else { ' ' }, item.text));
            (Tone::Plain, items.collect::<Vec<_>>().join("\n"))
        }
        EventKind::PhaseChanged { phase, round } => {
            (Tone::Faint, format!("— {}, round {round}", phase.activity()?))
        }
        EventKind::Planned { plan } => {
            let terms = list(&plan.checks, "check:") + &list(&plan.protect, "protect:");
            (Tone::Plain, format!("supervisor: {}{}{terms}", plan.summary, list(&plan.steps, "-")))
        }
        EventKind::Decided { decision } => {
            let is_replanned = !matches!(decision.decision, Verdict::Approve | Verdict::AskUser);
            let checks =
                if is_replanned { list(&decision.checks, "check:") } else { String::new() };
            (Tone::Plain, format!("supervisor: {}: {}{checks}", decision.decision, decision.reason))
        }
        EventKind::CheckStarted { command } => {
            (Tone::Faint, format!("· check {}", excerpt(command, WIDTH)))
        }
        EventKind::CheckFinished { status: CheckStatus::Passed, .. } => {
            (Tone::Faint, "  passed".to_owned())
        }
        EventKind::CheckFinished { status, output, .. } => {
            let last_words =
                output.lines().rev().find(|line| !line.starts_with('[') && !line.trim().is_empty());
            (Tone::Faint, format!("  {status}: {}", excerpt(last_words.unwrap_or(output), WIDTH)))
        }
        EventKind::FocusChanged { focus } => (Tone::Faint, format!("· looking at {focus}")),
        EventKind::CandidateChecked { candidate } => (Tone::Faint, format!("  {candidate}")),
        EventKind::ShellFinished { command, output, .. } => {
            (Tone::Plain, format!("$ {command}\n{output}"))
        }
        EventKind::Notice { text } => (Tone::Doubtful, text.to_string()),
        _ => return None,
    })
}
