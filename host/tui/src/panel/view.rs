//! How a panel looks. When it is too tall the subject gives way, and never the choices.

use super::{Input, Item, Menu, Panel, Purpose};
use crate::text::style::{ACCENT, BOLD, CARET, DOUBTFUL, FAINT, PLAIN, strong};
use crate::text::{Line, Row, pad, width};
use crate::transcript::Look;
use crate::words::fill;

const ITEMS_SHOWN: usize = 8;
const FIELD_LINES: usize = 5;

impl Panel {
    pub fn is_open(&self, look: Look) -> bool {
        self.guard.is_none_or(|guard| guard.is_open(look.now))
    }

    /// `is_drafting` says that there is a draft, which is shown below and takes what is typed.
    pub fn lines(&mut self, look: Look, height: usize, is_drafting: bool) -> Vec<Line> {
        let Look { words, columns, .. } = look;
        let wrap = |row: &Row| row.clone().indented(2).lines(columns);
        let style = if self.request.is_some() { DOUBTFUL } else { ACCENT };
        let mut head = Row::of("─".repeat(columns), style).lines(columns);
        head.extend(wrap(&self.title));

        let (input, keys) = match &self.input {
            Input::Menu(menu) => {
                let yields = menu.yields_to(is_drafting);
                let keys = match (self.request, menu.has_keys()) {
                    _ if yields => words.keys_drafting,
                    (Some(_), _) => words.keys_stop,
                    (None, true) => words.keys_choose,
                    (None, false) => words.keys_filter,
                };
                (
                    menu_lines(menu, self.is_open(look) && !yields, look, height.saturating_sub(6)),
                    keys,
                )
            }
            Input::Text(field, Purpose::Key(..)) => {
                let dots = "•".repeat(field.text().len().min(columns.saturating_sub(4)));
                (
                    Row::of(dots, FAINT).then(" ", CARET).behind("› ", ACCENT).lines(columns),
                    words.keys_send,
                )
            }
            Input::Text(field, _) => {
                (field.lines(ACCENT, "", columns, FIELD_LINES), words.keys_send)
            }
        };
        let keys = match (self.is_open(look), is_drafting) {
            (true, _) => keys,
            (false, true) => words.keys_wait,
            (false, false) => "",
        };
        let foot = [vec![Line::default()], input, wrap(&Row::of(keys, FAINT).clipped())].concat();

        let room = height.saturating_sub(head.len() + foot.len());
        let notes = self.notes.iter().flat_map(wrap);
        let notes: Vec<_> =
            notes.take(if self.subject.is_empty() { room } else { room / 2 }).collect();
        let subject = self.subject_lines(look, room - notes.len());
        [head, subject, notes, foot].concat()
    }

    /// Each has a margin, so that no line of a command or a diff can pass for the panel's own.
    fn subject_lines(&mut self, look: Look, room: usize) -> Vec<Line> {
        if self.wrapped.0 != look.columns {
            let wrap = |row: &Row| row.clone().behind("  │ ", FAINT).lines(look.columns);
            self.wrapped = (look.columns, self.subject.iter().flat_map(wrap).collect());
        }
        let all = &self.wrapped.1;
        if all.len() <= room {
            return all.clone();
        }
        let shown = room.saturating_sub(1);
        self.scroll = self.scroll.min(all.len() - shown);
        let (first, last) = (self.scroll, self.scroll + shown);
        let place = fill(look.words.scroll_body, &[&(first + 1), &last, &all.len()]);
        [&all[first..last], &Row::of(place, DOUBTFUL).indented(2).clipped().lines(look.columns)]
            .concat()
    }
}

fn menu_lines(menu: &Menu, is_open: bool, look: Look, room: usize) -> Vec<Line> {
    let mut rows = list(&menu.visible(), is_open.then_some(menu.selected), look, room.max(3));
    if !menu.filter.is_empty() {
        rows.insert(0, Row::of(&menu.filter, BOLD).then(" ", CARET).indented(2).clipped());
    }
    rows.iter().flat_map(|row| row.lines(look.columns)).collect()
}

/// The items around the selected one. With none selected they are all faint.
pub fn list(items: &[Item], selected: Option<usize>, look: Look, room: usize) -> Vec<Row> {
    let has_keys = items.iter().any(|item| item.key.is_some());
    let shown = if has_keys { items.len() } else { room.min(ITEMS_SHOWN) };
    let first = (selected.unwrap_or(0) + 1).saturating_sub(shown);
    let column =
        items.iter().map(|item| width(&item.label)).max().unwrap_or(0).min(look.columns / 2);
    let row = |(index, item): (usize, &Item)| {
        let (mark, style, key_style) = match selected {
            Some(selected) if selected == index => ("› ", strong(ACCENT), strong(ACCENT)),
            Some(_) => ("  ", PLAIN, BOLD),
            None => ("  ", FAINT, FAINT),
        };
        let key = item.key.map(|key| format!("{key}  ")).unwrap_or_default();
        let placed = |row: Row| row.behind(&key, key_style).behind(mark, style);
        if item.detail.is_empty() {
            return vec![placed(Row::of(&item.label, style)).clipped()];
        }
        let detail = format!("  {}", item.detail);
        let row = placed(Row::of(pad(&item.label, column), style).then(detail, FAINT));
        // The description of an answer, or of what is picked, is never cut off.
        if row.width() > look.columns && (has_keys || selected == Some(index)) {
            let below = Row::of(&item.detail, FAINT).indented(width(&key) + 4);
            vec![placed(Row::of(&item.label, style)).clipped(), below]
        } else {
            vec![row.clipped()]
        }
    };
    let mut rows: Vec<_> = items.iter().enumerate().skip(first).take(shown).flat_map(row).collect();
    if let Some(more @ 1..) = items.len().checked_sub(first + shown) {
        rows.push(Row::of(fill(look.words.and_more, &[&more]), FAINT).indented(2));
    }
    rows
}
