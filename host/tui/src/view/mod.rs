//! The live area: what is going on, then the composer or a panel, then the status line.

mod activity;
mod status_line;

use deepreef_protocol::Mode;

use crate::app::App;
use crate::commands;
use crate::panel::{Choice, Item, list};
use crate::text::style::{self, DOUBTFUL, FAINT, strong};
use crate::text::{Line, Row};
use crate::words::fill;

const DRAFT_LINES: usize = 10;

/// It leaves a row of the screen free, so that drawing it never scrolls any of it away.
pub fn live_area(app: &mut App) -> Vec<Line> {
    let (look, height) = (app.look(), app.size.rows.saturating_sub(1).max(1));
    let is_drafting = !app.panels.is_empty() && !app.composer.field.is_empty();
    let below = if is_drafting { draft(app, 1) } else { Vec::new() };
    let mut lines = match app.panels.front_mut() {
        Some(panel) => {
            let panel = panel.lines(look, height.saturating_sub(1 + below.len()), is_drafting);
            [vec![Line::default()], panel, below].concat()
        }
        None => {
            let input =
                [draft(app, DRAFT_LINES.min(height.div_ceil(2))), footer(app, height / 2)].concat();
            let activity = activity::lines(app, height.saturating_sub(input.len() + 1));
            [activity, vec![Line::default()], input].concat()
        }
    };
    lines.split_off(lines.len().saturating_sub(height))
}

/// Whether nothing wide stands above the caret. See [`Screen`](crate::terminal::Screen).
pub fn has_cursor(app: &App) -> bool {
    !app.is_busy() && app.panels.is_empty() && app.held.is_none() && !app.is_resizing
}

fn draft(app: &App, height: usize) -> Vec<Line> {
    let words = app.words();
    let placeholder = match app.talk_to {
        _ if app.is_busy() => words.placeholder_busy.to_owned(),
        Some(role) => fill(words.placeholder_talk, &[&words.role(role)]),
        None => words.placeholder.to_owned(),
    };
    let mode = app.status.as_ref().map_or(Mode::Ask, |status| status.mode);
    app.composer.field.lines(strong(style::of_mode(mode)), &placeholder, app.size.columns, height)
}

fn footer(app: &App, room: usize) -> Vec<Line> {
    let (look, composer) = (app.look(), &app.composer);
    let mut rows = vec![Row::of("─".repeat(look.columns), FAINT)];
    if !composer.suggestions.is_empty() {
        let items = composer.suggestions.iter();
        let items: Vec<_> =
            items.map(|item| Item::new(&item.word, &item.detail, Choice::Nothing)).collect();
        rows.extend(list(&items, Some(composer.selected), look, room.saturating_sub(2).max(1)));
    } else if app.is_leaving {
        rows.push(Row::of(look.words.quit_again, DOUBTFUL).indented(2));
    } else if let Some(arguments) = commands::arguments_of(composer.field.around_caret().0) {
        rows.push(Row::of(arguments, FAINT).indented(2));
    } else if composer.field.around_caret().0.starts_with('!') && composer.field.is_on_first_line()
    {
        rows.push(Row::of(look.words.shell_hint, DOUBTFUL).indented(2));
    } else {
        rows.extend(status_line::rows(app));
    }
    rows.iter().flat_map(|row| row.lines(look.columns)).collect()
}
