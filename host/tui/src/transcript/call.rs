//! A tool call, a check or the user's shell line: live while it runs, and one row when it has ended.

use std::time::{Duration, Instant};

use deepreef_protocol::{AgentId, CheckStatus, Role, ToolErrorKind, ToolFinished, ToolStarted};
use ratatui::style::Style;
use serde_json::Value;

use super::paper::more_lines;
use super::{Look, Paper};
use crate::text::diff::Diff;
use crate::text::style::{self, BAD, BOLD, FAINT, GOOD, PLAIN};
use crate::text::{Row, clip, first_line, rows, units};
use crate::words::{Words, fill};

pub const CHECK: &str = "check";
pub const SHELL: &str = "shell";

const DIFF_ROWS: usize = 30;
const FAILURE_ROWS: usize = 4;
const SHELL_ROWS: usize = 40;

pub struct Call {
    pub id: String,
    pub agent: Option<AgentId>,
    /// For the user's approval, which is no part of its time.
    pub waited: Duration,
    /// The user refused it, with this reason.
    pub refusal: Option<String>,
    /// The last lines that it printed.
    pub tail: String,
    pub diff: String,
    since: Instant,
    verb: String,
    subject: String,
    arguments: Value,
}

impl Call {
    pub fn of_tool(started: ToolStarted, look: Look) -> Self {
        let subject = started.gist();
        let ToolStarted { agent, call_id, tool, arguments } = started;
        let call = Self::new(&call_id, verb(&tool, look.words), &subject, look.now);
        Self { agent: Some(agent), arguments, ..call }
    }

    pub fn new(id: &str, verb: &str, subject: &str, since: Instant) -> Self {
        let (id, verb, subject) = (id.to_owned(), verb.to_owned(), subject.to_owned());
        let (tail, diff, waited, refusal) = Default::default();
        Self {
            id,
            agent: None,
            waited,
            refusal,
            tail,
            diff,
            since,
            verb,
            subject,
            arguments: Value::Null,
        }
    }

    /// The subject gives way, so that the outcome is always in sight.
    pub fn heading(&self, mark: (&str, Style), outcome: Row, columns: usize) -> Row {
        let subagent = self.agent.filter(|agent| agent.role() == Role::Subagent);
        let name = subagent.map(|agent| format!("{agent} ")).unwrap_or_default();
        let head = Row::of(name, style::of_role(Role::Subagent).1).then(&self.verb, BOLD);
        let head = head.behind(format!("  {} ", mark.0), mark.1);
        let room = columns.saturating_sub(head.width() + outcome.width()).max(8);
        let subject = format!(" {}", first_line(&self.subject));
        head.then(clip(subject.trim_end(), room), PLAIN).join(outcome).clipped()
    }

    pub fn print_tool(mut self, finished: &ToolFinished, paper: &mut Paper, look: Look) {
        let ToolFinished { tool, text, error, duration_ms, .. } = finished;
        let mut diff = Diff::new(&self.diff);
        let is_command = tool == "run_command" || tool == "job";
        let exit = bad_exit(text, look.words).filter(|_| is_command);
        let refusal = self.refusal.take().filter(|_| *error == Some(ToolErrorKind::Denied));

        let mut outcome = Row::default();
        if let [name] = &diff.files[..] {
            self.subject.clone_from(name);
            diff.rows.remove(0);
        }
        if !diff.files.is_empty() {
            outcome = outcome.then(" · ", FAINT).join(diff.tally());
        }
        let outcome = match refusal {
            Some(_) => outcome.join(fault(Some(look.words.refused))),
            None => outcome
                .join(fault(exit.as_deref()))
                .then(format!(" · {}", units::took(*duration_ms)), FAINT),
        };
        self.print_heading(error.is_none() && exit.is_none(), outcome, paper, look);

        if let Some(reason) = refusal {
            paper.brief(rows(&reason, FAINT).map(|row| row.indented(4)));
        } else if error.is_some() {
            let why = first_line(text.strip_prefix("Error: ").unwrap_or(text));
            paper.brief([Row::of(clip(&why, 2 * look.columns), FAINT).indented(4)]);
            paper.detail([Row::of(self.arguments.to_string(), FAINT).indented(4)]);
        } else if exit.is_some() {
            paper.brief(last_lines(printed(text), FAILURE_ROWS));
        }
        paper.excerpt(diff.rows, DIFF_ROWS, look.words);
        paper.detail(rows(text, PLAIN).map(quoted));
    }

    pub fn print_check(self, status: CheckStatus, output: &str, paper: &mut Paper, look: Look) {
        let (word, has_passed) =
            (look.words.check_status(Some(status)), status == CheckStatus::Passed);
        let outcome = Row::of(" · ", FAINT).then(word, if has_passed { GOOD } else { BAD });
        self.print_heading(has_passed, outcome.join(self.time_taken(look)), paper, look);
        if !has_passed {
            paper.brief(last_lines(printed(output), FAILURE_ROWS));
        }
        paper.detail(rows(output, PLAIN).map(quoted));
    }

    /// The user asked for this output, so more of it is shown.
    pub fn print_shell(self, has_succeeded: bool, output: &str, paper: &mut Paper, look: Look) {
        let exit = bad_exit(output, look.words).filter(|_| !has_succeeded);
        let outcome = fault(exit.as_deref()).join(self.time_taken(look));
        self.print_heading(has_succeeded, outcome, paper, look);
        let all: Vec<_> = printed(output).map(|line| quoted(Row::of(line, PLAIN))).collect();
        let skipped = all.len().saturating_sub(SHELL_ROWS);
        paper.brief((skipped > 0).then(|| more_lines(skipped, look.words)));
        paper.brief(all[skipped..].iter().cloned());
        paper.detail(all);
    }

    pub fn elapsed(&self, look: Look) -> Duration {
        (look.now - self.since).saturating_sub(self.waited)
    }

    /// A replayed call has no time of its own.
    fn time_taken(&self, look: Look) -> Row {
        match self.elapsed(look).as_millis() as u64 {
            0 => Row::default(),
            millis => Row::of(format!(" · {}", units::took(millis)), FAINT),
        }
    }

    fn print_heading(&self, is_good: bool, outcome: Row, paper: &mut Paper, look: Look) {
        let mark = if is_good { ("✓", GOOD) } else { ("✗", BAD) };
        paper.begin_listed();
        paper.brief([self.heading(mark, outcome.clone(), look.columns)]);
        paper.detail([self.heading(mark, outcome, usize::MAX)]);
        paper.detail(rows(self.subject.trim(), PLAIN).skip(1).map(|row| row.indented(6)));
    }
}

/// What these tools do is shown by an event of its own.
pub fn is_shown(finished: &ToolFinished) -> bool {
    let tools = ["submit_plan", "submit_decision", "todo", "ask_user"];
    finished.error.is_some() || !tools.contains(&finished.tool.as_str())
}

/// Blank lines and rules say nothing, and are passed over.
pub fn last_lines<'a>(lines: impl DoubleEndedIterator<Item = &'a str>, count: usize) -> Vec<Row> {
    // Of a progress bar that redraws its line, only the last state counts.
    let lines = lines.filter_map(|line| line.trim_end().rsplit('\r').next());
    let said = lines.rev().filter(|line| line.contains(char::is_alphanumeric)).take(count);
    let mut rows: Vec<_> = said.map(|line| quoted(Row::of(line, FAINT)).clipped()).collect();
    rows.reverse();
    rows
}

fn quoted(row: Row) -> Row {
    row.behind("    │ ", FAINT)
}

fn fault(text: Option<&str>) -> Row {
    text.map_or_else(Row::default, |text| Row::of(" · ", FAINT).then(text, BAD))
}

/// A command's own lines, without the one that says how it ended.
fn printed(result: &str) -> impl DoubleEndedIterator<Item = &str> {
    result.lines().filter(|line| Exit::of(line).is_none())
}

enum Exit<'a> {
    Status(&'a str),
    Signal(&'a str),
}

impl<'a> Exit<'a> {
    /// How a command ended, if this line of its result says so.
    fn of(line: &'a str) -> Option<Self> {
        let text = line.strip_prefix('[')?.strip_suffix(']')?;
        let status = text.strip_prefix("exit status ").map(Self::Status);
        status.or_else(|| text.strip_prefix("ended by signal ").map(Self::Signal))
    }
}

/// How a command ended, if that was badly.
fn bad_exit(result: &str, words: &Words) -> Option<String> {
    match result.lines().rev().find_map(Exit::of)? {
        Exit::Status("0") => None,
        Exit::Status(status) => Some(fill(words.exit_status, &[&status])),
        Exit::Signal(signal) => Some(fill(words.exit_signal, &[&signal])),
    }
}

fn verb<'a>(tool: &'a str, words: &Words) -> &'a str {
    match tool {
        "read_file" => words.call_read,
        "write_file" => words.call_write,
        "edit_file" | "apply_patch" => words.call_edit,
        "list_directory" => words.call_list,
        "search_files" => words.call_search,
        "run_command" => words.call_run,
        "explore" | "delegate" | "followup_task" => words.call_delegate,
        other => other,
    }
}
