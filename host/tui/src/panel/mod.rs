//! What takes the composer's place when the user must choose or answer.

mod guard;
mod menu;
pub mod questions;
mod view;

use std::time::Instant;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use deepreef_protocol::{Operation, ProviderChoice, Role};

use crate::composer::Field;
use crate::text::{Line, Row};
pub use guard::Guard;
pub use menu::{Item, Menu};
pub use view::list;

const SCROLL_STEP: usize = 5;

pub struct Panel {
    title: Row,
    /// What it is about. This scrolls when it is long.
    subject: Vec<Row>,
    notes: Vec<Row>,
    pub input: Input,
    /// The approval or question of the run that waits for it.
    pub request: Option<u64>,
    /// Present when it may appear while the user is typing something else.
    pub guard: Option<Guard>,
    scroll: usize,
    /// The width that the subject was last wrapped for, and the result.
    wrapped: (usize, Vec<Line>),
}

pub enum Input {
    Menu(Menu),
    Text(Box<Field>, Purpose),
}

pub enum Purpose {
    /// For refusing this approval.
    Reason(u64),
    Answer(u64),
    Key(Wanted, ProviderChoice),
}

/// What a provider is picked for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Wanted {
    Model(Role),
    Key,
}

/// What picking an item does.
#[derive(Debug, Clone, PartialEq)]
pub enum Choice {
    Nothing,
    Send(Operation),
    /// Runs a slash command.
    Command(String),
    Draft(String),
    Explain(u64),
    Provider(Wanted, ProviderChoice),
}

pub enum Response {
    Chose(Choice),
    Entered(String),
    Dismissed,
}

impl Panel {
    fn new(title: Row, input: Input) -> Self {
        let (subject, notes, wrapped) = Default::default();
        Self { title, subject, notes, input, request: None, guard: None, scroll: 0, wrapped }
    }

    fn guarded(self) -> Self {
        Self { guard: Some(Guard::default()), ..self }
    }

    fn with_notes(self, notes: impl IntoIterator<Item = Row>) -> Self {
        Self { notes: notes.into_iter().collect(), ..self }
    }

    pub fn takes(&self, key: KeyEvent, is_drafting: bool) -> bool {
        match &self.input {
            Input::Menu(menu) => menu.takes(key, is_drafting),
            Input::Text(..) => true,
        }
    }

    /// The user is typing something else. Gives back a letter that was taken for a choice.
    pub fn stand_back(&mut self, now: Instant) -> Option<char> {
        self.guard.as_mut()?.put_off(now);
        match &mut self.input {
            Input::Menu(menu) => menu.reset(),
            Input::Text(..) => None,
        }
    }

    pub fn key(&mut self, key: KeyEvent) -> Option<Response> {
        match (&mut self.input, key.code) {
            (_, KeyCode::Esc) => return Some(Response::Dismissed),
            (_, KeyCode::PageUp) => self.scroll = self.scroll.saturating_sub(SCROLL_STEP),
            (_, KeyCode::PageDown) => self.scroll += SCROLL_STEP,
            (Input::Menu(menu), _) => return menu.key(key).map(Response::Chose),
            (Input::Text(field, purpose), KeyCode::Enter)
                if key.modifiers == KeyModifiers::NONE =>
            {
                let text = field.text().trim().to_owned();
                let may_be_empty = matches!(purpose, Purpose::Reason(_));
                return (may_be_empty || !text.is_empty()).then_some(Response::Entered(text));
            }
            (Input::Text(field, _), _) => field.key(key),
        }
        None
    }

    /// Whether it has a place for text.
    pub fn paste(&mut self, text: &str) -> bool {
        match &mut self.input {
            Input::Menu(menu) if menu.has_keys() => return false,
            Input::Menu(menu) => menu.type_in(text.trim()),
            Input::Text(field, _) => field.insert(text),
        }
        true
    }
}
