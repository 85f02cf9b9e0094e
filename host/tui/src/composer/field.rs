//! Text that is being typed, with the editing keys of a shell.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::style::Style;
use ratatui_textarea::{CursorMove, DataCursor, TextArea};
use unicode_segmentation::UnicodeSegmentation;

use crate::text::style::{CARET, FAINT, PLAIN, is_caret};
use crate::text::{Line, Row};

#[derive(Default)]
pub struct Field(TextArea<'static>);

impl Field {
    pub fn text(&self) -> String {
        self.0.lines().join("\n")
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn set(&mut self, text: &str) {
        self.0.clear();
        self.insert(text);
    }

    pub fn insert(&mut self, text: &str) {
        self.0.insert_str(text);
    }

    pub fn key(&mut self, mut key: KeyEvent) {
        // Shift would begin a selection, which is the terminal's business.
        key.modifiers -= KeyModifiers::SHIFT;
        let area = &mut self.0;
        match (key.code, key.modifiers) {
            (KeyCode::Char('u'), KeyModifiers::CONTROL) => _ = area.delete_line_by_head(),
            (KeyCode::Char('_' | '7' | '-'), KeyModifiers::CONTROL) => _ = area.undo(),
            (KeyCode::Char('j'), KeyModifiers::CONTROL) | (KeyCode::Enter, _) => {
                area.insert_newline()
            }
            (KeyCode::Backspace, KeyModifiers::CONTROL) => _ = area.delete_word(),
            (KeyCode::Left, KeyModifiers::ALT) => area.move_cursor(CursorMove::WordBack),
            (KeyCode::Right, KeyModifiers::ALT) => area.move_cursor(CursorMove::WordForward),
            (KeyCode::Tab | KeyCode::BackTab | KeyCode::PageUp | KeyCode::PageDown, _) => {}
            _ => _ = area.input(key),
        }
    }

    pub fn is_on_first_line(&self) -> bool {
        self.0.cursor().0 == 0
    }

    pub fn is_on_last_line(&self) -> bool {
        self.0.cursor().0 + 1 == self.0.lines().len()
    }

    /// The caret's line, before the caret and from it on.
    pub fn around_caret(&self) -> (&str, &str) {
        let DataCursor(row, column) = self.0.cursor();
        let line = &self.0.lines()[row];
        line.split_at(line.char_indices().nth(column).map_or(line.len(), |(at, _)| at))
    }

    /// Replaces the last `characters` before the caret.
    pub fn replace_before_caret(&mut self, characters: usize, text: &str) {
        (0..characters).for_each(|_| _ = self.0.delete_char());
        self.insert(text);
    }

    /// At most `height` lines, with the caret among them.
    pub fn lines(
        &self,
        prompt: Style,
        placeholder: &str,
        columns: usize,
        height: usize,
    ) -> Vec<Line> {
        let (before, after) = if self.is_empty() { ("", placeholder) } else { self.around_caret() };
        let (under, after) = after.split_at(after.graphemes(true).next().map_or(0, str::len));
        let style = if self.is_empty() { FAINT } else { PLAIN };
        let under = if under.is_empty() { " " } else { under };
        let current = Row::of(before, style).then(under, style.patch(CARET)).then(after, style);
        let current = if self.is_empty() { current.clipped() } else { current };

        let caret_row = self.0.cursor().0;
        let near = self.0.lines().iter().enumerate().skip(caret_row.saturating_sub(height));
        let wrapped = near.take(2 * height + 1).flat_map(|(index, text)| {
            let row = if index == caret_row { current.clone() } else { Row::of(text, PLAIN) };
            row.behind(if index == 0 { "› " } else { "  " }, prompt).lines(columns)
        });
        let lines: Vec<_> = wrapped.collect();
        let caret = lines.iter().position(|line| line.iter().any(|span| is_caret(span.style)));
        let first = (caret.unwrap_or(0) + 1).saturating_sub(height);
        lines.into_iter().skip(first).take(height).collect()
    }
}
