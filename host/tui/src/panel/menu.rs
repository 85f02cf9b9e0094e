//! A list to pick from: by a key for each item, or by typing to narrow it.
//!
//! A list with keys is a question, which may come up while the user writes something else. So its
//! first item is the safe one, a key only selects, and whatever may be typing is left to the draft.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::Choice;

#[derive(Debug, Clone)]
pub struct Item {
    pub key: Option<char>,
    pub label: String,
    pub detail: String,
    pub choice: Choice,
}

#[derive(Default)]
pub struct Menu {
    items: Vec<Item>,
    pub filter: String,
    pub selected: usize,
    /// Offers what was typed as well: the command that it completes, and a word on it.
    pub as_typed: Option<(String, &'static str)>,
    moved: Option<Move>,
}

/// How the selection came to be the user's own.
#[derive(Clone, Copy)]
enum Move {
    /// It may yet turn out to be the first of a word.
    Letter(char),
    Arrow,
}

impl Item {
    pub fn new(label: impl Into<String>, detail: impl Into<String>, choice: Choice) -> Self {
        Self { key: None, label: label.into(), detail: detail.into(), choice }
    }

    pub fn on(self, key: char) -> Self {
        Self { key: Some(key), ..self }
    }
}

impl Menu {
    pub fn new(items: impl IntoIterator<Item = Item>) -> Self {
        Self { items: items.into_iter().collect(), ..Self::default() }
    }

    pub fn has_keys(&self) -> bool {
        self.items.iter().any(|item| item.key.is_some())
    }

    /// Adds those that it does not have yet.
    pub fn extend(&mut self, items: impl IntoIterator<Item = Item>) {
        for item in items {
            if self.items.iter().all(|known| known.label != item.label) {
                self.items.push(item);
            }
        }
    }

    /// The items that hold every word of the filter.
    pub fn visible(&self) -> Vec<Item> {
        let filter = self.filter.to_lowercase();
        let matches = |item: &&Item| {
            let label = item.label.to_lowercase();
            filter.split_whitespace().all(|word| label.contains(word))
        };
        let mut items: Vec<_> = self.items.iter().filter(matches).cloned().collect();
        let typed = self.filter.trim();
        items.sort_by_key(|item| item.label != typed);
        if let Some((command, detail)) = &self.as_typed
            && !typed.is_empty()
            && items.iter().all(|item| item.label != typed)
        {
            items.push(Item::new(typed, *detail, Choice::Command(format!("{command}{typed}"))));
        }
        items
    }

    pub fn type_in(&mut self, text: &str) {
        self.filter.push_str(text);
        self.selected = 0;
    }

    /// Whether Enter would send the draft, and not an answer.
    pub fn yields_to(&self, is_drafting: bool) -> bool {
        self.has_keys() && is_drafting && self.moved.is_none()
    }

    /// Whether the key is meant for this list, and not for the draft.
    pub fn takes(&self, key: KeyEvent, is_drafting: bool) -> bool {
        match (key.code, key.modifiers) {
            (KeyCode::Up | KeyCode::Down | KeyCode::PageUp | KeyCode::PageDown, _)
            | (KeyCode::Char('p' | 'n'), KeyModifiers::CONTROL) => true,
            _ if !self.has_keys() => true,
            (KeyCode::Enter, KeyModifiers::NONE) => !self.yields_to(is_drafting),
            (KeyCode::Char(c), KeyModifiers::NONE | KeyModifiers::SHIFT) => {
                let is_first = !is_drafting && !matches!(self.moved, Some(Move::Letter(_)));
                is_first && self.place_of(c).is_some()
            }
            _ => false,
        }
    }

    /// Goes back to the first item, and gives up the letter that had selected another.
    pub fn reset(&mut self) -> Option<char> {
        self.selected = 0;
        match self.moved.take()? {
            Move::Letter(letter) => Some(letter),
            Move::Arrow => None,
        }
    }

    fn place_of(&self, key: char) -> Option<usize> {
        self.items.iter().position(|item| item.key == Some(key.to_ascii_lowercase()))
    }

    pub fn key(&mut self, key: KeyEvent) -> Option<Choice> {
        let items = self.visible();
        let count = items.len().max(1);
        match (key.code, key.modifiers - KeyModifiers::SHIFT) {
            (KeyCode::Enter, _) => {
                let item = items.into_iter().nth(self.selected)?;
                self.reset();
                return Some(item.choice);
            }
            (KeyCode::Up, _) | (KeyCode::Char('p'), KeyModifiers::CONTROL) => {
                // Up and Enter is also how the last prompt is sent again, so it never reaches a yes.
                let round = if self.has_keys() { 0 } else { count - 1 };
                self.selected = self.selected.checked_sub(1).unwrap_or(round);
                self.moved = Some(Move::Arrow);
            }
            (KeyCode::Down | KeyCode::Tab, _)
            | (KeyCode::Char('n' | 'r'), KeyModifiers::CONTROL) => {
                (self.selected, self.moved) = ((self.selected + 1) % count, Some(Move::Arrow));
            }
            (KeyCode::Backspace, _) if self.filter.pop().is_some() => self.selected = 0,
            (KeyCode::Char(c), KeyModifiers::NONE) if self.has_keys() => {
                (self.selected, self.moved) = (self.place_of(c)?, Some(Move::Letter(c)));
            }
            (KeyCode::Char(c), KeyModifiers::NONE) => self.type_in(&c.to_string()),
            _ => {}
        }
        None
    }
}
