//! What is going on: text that is still arriving, running calls, who is at work, and what is left.

use std::time::Duration;

use deepreef_protocol::{Operation, Phase, Role};

use crate::app::App;
use crate::text::style::{self, ACCENT, ASIDE, BOLD, DOUBTFUL, FAINT, PLAIN, strong};
use crate::text::{Line, Row, first_line, one_line, units};
use crate::transcript::{Doing, Look, Run, checklist, last_lines};
use crate::words::fill;

const SPINNER: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];
const THOUGHT_LINES: usize = 3;
const OUTPUT_LINES: usize = 5;
const SPEECH_LINES: usize = 12;
const CHECKLIST_ROWS: usize = 5;
/// A server that has been silent for this long is said to be.
const SLOW: Duration = Duration::from_secs(5);

/// When room is short, the oldest lines give way.
pub fn lines(app: &App, room: usize) -> Vec<Line> {
    let (look, run) = (app.look(), &app.transcript.run);
    let wrap = |rows: Vec<Row>| -> Vec<_> {
        rows.iter().flat_map(|row| row.lines(look.columns)).collect()
    };
    let mut lines = Vec::new();

    if let Some(speech) = &run.speech {
        lines.extend((!speech.is_printing()).then(Line::default));
        lines.extend(last(wrap(speech.live(look.columns)), SPEECH_LINES));
    }
    lines.extend((!run.calls.is_empty() && !app.transcript.paper.is_listing()).then(Line::default));
    lines.extend(wrap(calls(run, look)));

    let mut block = wrap(headline(app).into_iter().chain(stages(run, look)).collect());
    if let Some(latest) = &run.candidate {
        block.extend(wrap(vec![
            Row::of(crate::transcript::candidate(latest, look.words), FAINT).indented(2),
        ]));
    }
    if let Some(thought) = &run.thought {
        let text = Row::of(one_line(recent(&thought.text)), ASIDE).indented(2);
        block.extend(last(text.lines(look.columns), THOUGHT_LINES));
    }
    block.extend(wrap([remaining(run, look), queued(app)].concat()));
    lines.extend((!block.is_empty()).then(Line::default));
    lines.extend(block);
    last(lines, room)
}

fn last(mut lines: Vec<Line>, count: usize) -> Vec<Line> {
    lines.split_off(lines.len().saturating_sub(count))
}

/// The end of a long text. Its start moves in strides, so that the lines do not shift with each word.
fn recent(text: &str) -> &str {
    const STRIDE: usize = 2_000;
    &text[text.floor_char_boundary((text.len() / STRIDE).saturating_sub(1) * STRIDE)..]
}

fn spinner(elapsed: Duration) -> &'static str {
    SPINNER[(elapsed.as_millis() / 100) as usize % SPINNER.len()]
}

fn calls(run: &Run, look: Look) -> Vec<Row> {
    let mut rows = Vec::new();
    for call in &run.calls {
        let elapsed = call.elapsed(look);
        let time = if elapsed.as_secs() > 0 {
            format!(" · {}", units::clock(elapsed))
        } else {
            String::new()
        };
        rows.push(call.heading((spinner(elapsed), ACCENT), Row::of(time, FAINT), look.columns));
        rows.extend(last_lines(call.tail.lines(), OUTPUT_LINES));
    }
    rows
}

fn headline(app: &App) -> Option<Row> {
    let (words, run) = (app.words(), &app.transcript.run);
    let Some(since) = app.busy_since else {
        return app.choosing.map(|_| Row::of(words.loading, FAINT).behind("… ", ACCENT));
    };
    let role = run.agent.map(|agent| agent.role());
    let style = style::of_role(role.unwrap_or(Role::Worker)).1;
    let mut row = Row::default().behind(format!("{} ", spinner(app.now - since)), style);
    if let Some(role) = role.filter(|_| run.is_team()) {
        row = row.then(words.role(role), strong(style)).then(" · ", FAINT);
    }
    let (doing, since, clock_style) = match run.doing {
        _ if app.is_stopping => (words.stopping, since, FAINT),
        Doing::Waiting(asked) if app.now - asked >= SLOW => (words.waiting, asked, DOUBTFUL),
        Doing::Thinking => (words.thinking, since, FAINT),
        Doing::Writing => (words.writing, since, FAINT),
        Doing::Waiting(_) | Doing::Working => (words.working, since, FAINT),
    };
    let row =
        row.then(doing, BOLD).then(" · ", FAINT).then(units::clock(app.now - since), clock_style);
    Some(row.then(" · ", FAINT).then(words.esc_stops, FAINT).clipped())
}

/// The loop's stages, with the current one standing out.
fn stages(run: &Run, Look { words, .. }: Look) -> Option<Row> {
    let (phase, round) = run.phase.filter(|_| run.is_team())?;
    let current = match phase {
        Phase::SupervisorAnalyse => 0,
        Phase::WorkerDo => 1,
        Phase::WorkerReport => 2,
        Phase::SupervisorCheck | Phase::SupervisorIntervene => 3,
        _ => return None,
    };
    let mut row = Row::default().indented(2).clipped();
    let names = [words.phase_plan, words.phase_work, words.phase_check, words.phase_review];
    for (index, name) in names.into_iter().enumerate() {
        row.push(if index == 0 { "" } else { " › " }, FAINT);
        row.push(name, if index == current { strong(ACCENT) } else { FAINT });
    }
    Some(if round > 1 {
        row.then(format!(" · {}", fill(words.round, &[&round])), FAINT)
    } else {
        row
    })
}

/// The checklist, from just before the first item that is not done.
fn remaining(run: &Run, look: Look) -> Vec<Row> {
    let is_working = matches!(run.phase, Some((Phase::WorkerDo, _)));
    let items = if run.todo.is_empty() && is_working { &run.steps } else { &run.todo };
    let done = items.iter().take_while(|item| item.done).count();
    let first = done.saturating_sub(1).min(items.len().saturating_sub(CHECKLIST_ROWS));
    let mut rows: Vec<_> = checklist(items).into_iter().skip(first).take(CHECKLIST_ROWS).collect();
    if let Some(more @ 1..) = items.len().checked_sub(first + CHECKLIST_ROWS) {
        rows.push(Row::of(fill(look.words.and_more, &[&more]), FAINT));
    }
    rows.into_iter().map(|row| row.indented(2).clipped()).collect()
}

fn queued(app: &App) -> Vec<Row> {
    let held = app.held.iter().filter_map(|task| Some(first_line(&task.prompt.as_ref()?.text)));
    let messages = app.unheard.iter().map(|message| first_line(&message.text));
    let jobs = app.deferred.iter().filter_map(|job| match job {
        Operation::Shell(line) => Some(format!("!{line}")),
        Operation::Compact => Some("/compact".to_owned()),
        Operation::Command { name, arguments } => {
            Some(format!("/{name} {}", first_line(arguments)))
        }
        _ => None,
    });
    let label = format!("  ↳ {}: ", app.words().queued);
    held.chain(messages)
        .chain(jobs)
        .map(|text| Row::of(text, PLAIN).behind(&label, FAINT).clipped())
        .collect()
}
