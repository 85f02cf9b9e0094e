//! What each update from the service does.

use std::time::Duration;

use deepreef_protocol::{
    Event, EventKind, GoalStatus, Operation, RefusalKind, Status, Task, Trust, Update,
};

use super::App;
use crate::commands;
use crate::composer::{Completing, Suggestion};
use crate::panel::questions;
use crate::reports;
use crate::text::Row;
use crate::text::diff::Diff;
use crate::text::style::{BOLD, FAINT};
use crate::transcript::{Run, Transcript};
use crate::words::fill;

/// After a run this long, the user has probably looked away.
const RING_AFTER: Duration = Duration::from_secs(10);
/// Of a session that is opened, and of a diff. The full-screen view has the rest.
const ROWS_PRINTED: usize = 400;

impl App {
    pub fn update(&mut self, update: Update) {
        let words = self.words();
        match update {
            Update::Event(event) => self.event(event),
            Update::Status(status) => self.set_status(*status),
            Update::Notice(text) => self.paper().notice(&text, words),
            Update::Refused(refusal) => {
                (self.choosing, self.announces) = (None, self.announces.saturating_sub(1));
                if refusal.kind != RefusalKind::Cancelled {
                    self.paper().error(&words.remark(&refusal.message));
                }
            }
            Update::History(events) => {
                self.forget_session();
                self.backlog = events.into();
            }
            Update::Preview { revision, diff, notes, .. } => {
                self.print_diff(&diff);
                self.paper()
                    .print(notes.iter().map(|note| Row::of(words.remark(note), FAINT).indented(2)));
                self.panels.push_back(questions::confirmation(revision, words));
            }
            Update::Text(text) => self.paper().note(&text),
            Update::Providers(providers) => {
                let panel = self
                    .choosing
                    .take()
                    .map(|wanted| questions::provider(wanted, providers, words));
                self.panels.extend(panel);
            }
            Update::Models { provider, models } => {
                self.panels
                    .iter_mut()
                    .for_each(|panel| questions::add_models(panel, &provider, &models));
            }
            Update::Sessions(sessions) if sessions.is_empty() => {
                self.paper().note(words.no_sessions)
            }
            Update::Sessions(sessions) => {
                self.panels.push_back(questions::session(sessions, words))
            }
            Update::Files { typed, paths } => {
                if self.composer.completing() == Some(Completing::File(typed)) {
                    self.composer
                        .suggest(paths.iter().map(|path| Suggestion::of_path(path)).collect());
                }
            }
            Update::Prompts(prompts) => self.composer.remember(prompts),
            Update::Diff(diff) if diff.is_empty() => self.paper().note(words.no_changes),
            Update::Diff(diff) => self.print_diff(&diff),
            Update::Context(used) => self.paper().block(reports::context(&used, words)),
            Update::Permissions(rules) => self.paper().block(reports::permissions(&rules, words)),
            Update::Plugins(plugins) => self.paper().block(reports::plugins(&plugins, words)),
            Update::Config { path, text } => self.paper().block(reports::config(&path, &text)),
        }
    }

    pub fn forget_session(&mut self) {
        self.transcript =
            Transcript { paper: std::mem::take(self.paper()), ..Transcript::default() };
    }

    /// Shows the next event of a session that is being opened, if there is one. It asks nothing of the user.
    pub fn replay(&mut self) -> bool {
        let (Some(event), look) = (self.backlog.pop_front(), self.look()) else { return false };
        self.transcript.show(event, look);
        if self.backlog.is_empty() {
            (self.transcript.run, self.backlog) = Default::default();
        }
        let printed = &mut self.transcript.paper.printed;
        if printed.len() > 2 * ROWS_PRINTED {
            printed
                .splice(..printed.len() - ROWS_PRINTED, [Row::of(look.words.earlier_lines, FAINT)]);
        }
        true
    }

    fn print_diff(&mut self, text: &str) {
        let words = self.words();
        self.paper().begin_paragraph();
        let Diff { rows, files, .. } = Diff::new(text);
        let is_cut = rows.len() > ROWS_PRINTED;
        self.paper().excerpt(rows, ROWS_PRINTED, words);
        self.paper().brief(is_cut.then(|| Row::of(files.join(", "), BOLD).indented(2)));
    }

    fn event(&mut self, mut event: Event) {
        let look = self.look();
        self.follow_goal(&event.kind);
        match &mut event.kind {
            EventKind::RunStarted { prompt, .. } => {
                self.announces = 0;
                let text = prompt.clone().unwrap_or_default();
                if self.hear(&text) {
                    *prompt = None;
                } else {
                    // Messages that came too late for one run are joined to start the next.
                    self.unheard.retain(|message| !text.contains(&message.text));
                }
            }
            EventKind::MessageAdded(added) if self.hear(&added.message.text) => return,
            EventKind::ApprovalRequested { id, approval, .. } => {
                self.panels.push_back(questions::approval(*id, approval, look.words));
                self.outbox.rings = true;
            }
            EventKind::QuestionAsked { id, .. } => {
                self.panels.push_back(questions::answer(*id, look.words));
                self.outbox.rings = true;
            }
            EventKind::ApprovalAnswered { id, .. } => {
                self.panels.retain(|panel| panel.request != Some(*id))
            }
            _ => {}
        }
        self.transcript.show(event, look);
    }

    /// Whether `text` was waiting to be heard. It is printed now, unless it was as part of a command.
    fn hear(&mut self, text: &str) -> bool {
        let heard = self.unheard.extract_if(.., |message| message.text == text).next();
        if heard.as_ref().is_some_and(|message| message.typed == text) {
            self.transcript.echo(text);
        }
        heard.is_some()
    }

    /// Keeps the goal in the status line up to date during a run.
    fn follow_goal(&mut self, event: &EventKind) {
        let Some(Status { goal, .. }) = &mut self.status else { return };
        match (event, goal) {
            (EventKind::UsageRecorded { usage, .. }, Some(goal))
                if goal.status == GoalStatus::Active =>
            {
                goal.used += *usage
            }
            (EventKind::GoalUpdated { goal: updated }, goal) => *goal = Some(updated.clone()),
            _ => {}
        }
    }

    fn set_status(&mut self, status: Status) {
        let before = self.status.replace(status.clone());
        let words = self.words();
        match &before {
            None => self.paper().paragraph(reports::banner(&status, words)),
            Some(before) if self.announces > 0 => {
                let changes = reports::changes(before, &status, words);
                if !changes.is_empty() {
                    self.announces -= 1;
                    self.paper().block(changes);
                }
            }
            Some(_) => {}
        }
        if status.trust == Trust::Trusted
            && before.as_ref().is_some_and(|it| it.trust != status.trust)
        {
            self.paper().note(&fill(words.trust_given, &[&status.workspace]));
        }
        if let Some(Err(why)) = &status.jail
            && before.as_ref().is_none_or(|before| before.jail.is_none())
        {
            self.paper().error(&fill(words.jail_failed_because, &[why]));
        }
        if status.is_busy {
            self.busy_since.get_or_insert(self.now);
        } else if before.is_some_and(|before| before.is_busy) {
            self.fall_idle();
        }
        self.advance_setup();
    }

    /// What was never heard goes back into the draft, and what waited is sent.
    fn fall_idle(&mut self) {
        let was_long = self.busy_since.take().is_some_and(|since| self.now - since > RING_AFTER);
        self.outbox.rings |= was_long && !self.is_stopping;
        self.is_stopping = false;
        self.transcript.run = Run::default();
        self.panels.retain(|panel| panel.request.is_none());

        let deferred = std::mem::take(&mut self.deferred);
        let starts = |job: &Operation, text: &str| matches!(job, Operation::Start(Task { prompt: Some(prompt), .. }) if prompt.text == text);
        let lost = self
            .unheard
            .extract_if(.., |message| !deferred.iter().any(|job| starts(job, &message.text)));
        let mut draft: Vec<_> = lost.map(|message| message.typed).collect();
        if !draft.is_empty() {
            draft.push(self.composer.field.text());
            self.composer.set(draft.join("\n").trim_end());
        }
        for operation in deferred {
            match operation {
                Operation::Goal(_) => self.alter(operation),
                Operation::Command { name, arguments } => {
                    commands::run(self, &format!("/{name} {arguments}"))
                }
                job => self.begin(job),
            }
        }
    }
}
