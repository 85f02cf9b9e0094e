//! The draft, with its history, its folded pastes and its completions.

mod field;
pub mod images;

use crate::words::{Words, fill};
pub use field::Field;

/// A paste longer than either of these is folded into a label.
const PASTE_LINES: usize = 12;
const PASTE_BYTES: usize = 1_500;

#[derive(Default)]
pub struct Composer {
    pub field: Field,
    /// Oldest first.
    pub history: Vec<String>,
    /// The entry that is shown, and the draft that it took the place of.
    browsing: Option<(usize, String)>,
    /// Each label, and the text that it stands for.
    pastes: Vec<(String, String)>,
    pub suggestions: Vec<Suggestion>,
    pub selected: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Suggestion {
    /// Takes the place of the word before the caret.
    pub word: String,
    pub detail: String,
}

/// The word before the caret, when something can complete it. It is without its sign.
#[derive(Debug, Clone, PartialEq)]
pub enum Completing {
    Command(String),
    File(String),
}

impl Suggestion {
    pub fn of_path(path: &str) -> Self {
        let word = if path.contains(' ') { format!("@\"{path}\"") } else { format!("@{path}") };
        Self { word, detail: String::new() }
    }
}

impl Composer {
    /// With pastes unfolded.
    pub fn text(&self) -> String {
        self.pastes
            .iter()
            .fold(self.field.text(), |text, (label, paste)| text.replace(label, paste))
    }

    pub fn set(&mut self, text: &str) {
        self.field.set(text);
        self.browsing = None;
        self.suggest(Vec::new());
    }

    /// Empties the draft into the history.
    pub fn take(&mut self) -> String {
        let text = self.text();
        if !text.trim().is_empty() && self.history.last() != Some(&text) {
            self.history.push(text.clone());
        }
        self.set("");
        self.pastes.clear();
        text
    }

    pub fn paste(&mut self, text: &str, words: &Words) {
        if text.len() <= PASTE_BYTES && text.lines().count() <= PASTE_LINES {
            return self.field.insert(text);
        }
        let label = fill(words.pasted, &[&(self.pastes.len() + 1), &text.chars().count()]);
        self.field.insert(&label);
        self.pastes.push((label, text.to_owned()));
    }

    /// Whether the draft is an entry of the history, as it was.
    pub fn is_browsing(&self) -> bool {
        self.browsing.as_ref().is_some_and(|(index, _)| self.history[*index] == self.field.text())
    }

    /// Puts those of earlier sessions before this one's.
    pub fn remember(&mut self, earlier: Vec<String>) {
        self.browsing.iter_mut().for_each(|(index, _)| *index += earlier.len());
        self.history.splice(..0, earlier);
    }

    pub fn recall_earlier(&mut self) {
        let shown = self.browsing.as_ref().map_or(self.history.len(), |(index, _)| *index);
        if let Some(index) = shown.checked_sub(1) {
            let draft = self.browsing.take().map_or_else(|| self.field.text(), |(_, draft)| draft);
            self.field.set(&self.history[index]);
            self.browsing = Some((index, draft));
        }
    }

    pub fn recall_later(&mut self) {
        let Some((index, draft)) = self.browsing.take() else { return };
        self.field.set(self.history.get(index + 1).unwrap_or(&draft));
        self.browsing = (index + 1 < self.history.len()).then_some((index + 1, draft));
    }

    pub fn completing(&self) -> Option<Completing> {
        let (word, is_start) = self.word();
        match word.split_at_checked(1)? {
            ("/", name) if is_start => Some(Completing::Command(name.to_owned())),
            ("@", path) => Some(Completing::File(path.to_owned())),
            _ => None,
        }
    }

    pub fn suggest(&mut self, suggestions: Vec<Suggestion>) {
        (self.suggestions, self.selected) = (suggestions, 0);
    }

    /// A folder is left open, so that completion goes on inside it.
    pub fn accept_suggestion(&mut self) {
        if let Some(Suggestion { word, .. }) =
            std::mem::take(&mut self.suggestions).get(self.selected)
        {
            let end = if word.ends_with('/') { "" } else { " " };
            self.field.replace_before_caret(self.word().0.chars().count(), &format!("{word}{end}"));
        }
    }

    /// The word before the caret, and whether the draft starts with it.
    fn word(&self) -> (&str, bool) {
        let before = self.field.around_caret().0;
        let word = before.rsplit(char::is_whitespace).next().unwrap_or(before);
        (word, word == before && self.field.is_on_first_line())
    }
}
