//! A list to pick from: by a key for each item, or by typing to narrow it.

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

    pub fn key(&mut self, key: KeyEvent) -> Option<Choice> {
        let items = self.visible();
        let count = items.len().max(1);
        match (key.code, key.modifiers - KeyModifiers::SHIFT) {
            (KeyCode::Enter, _) => return Some(items.into_iter().nth(self.selected)?.choice),
            (KeyCode::Up, _) | (KeyCode::Char('p'), KeyModifiers::CONTROL) => {
                self.selected = (self.selected + count - 1) % count;
            }
            (KeyCode::Down | KeyCode::Tab, _)
            | (KeyCode::Char('n' | 'r'), KeyModifiers::CONTROL) => {
                self.selected = (self.selected + 1) % count;
            }
            (KeyCode::Backspace, _) if self.filter.pop().is_some() => self.selected = 0,
            (KeyCode::Char(c), KeyModifiers::NONE) if self.has_keys() => {
                let keyed = items.into_iter().find(|item| item.key == Some(c.to_ascii_lowercase()));
                return keyed.map(|item| item.choice);
            }
            (KeyCode::Char(c), KeyModifiers::NONE) => self.type_in(&c.to_string()),
            _ => {}
        }
        None
    }
}
