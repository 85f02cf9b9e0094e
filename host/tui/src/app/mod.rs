//! The client's whole state. It takes keys and updates, and leaves what must be done in its outbox.

mod keys;
mod sending;
mod setup;
mod updates;

use std::collections::VecDeque;
use std::time::Instant;

use deepreef_protocol::{Budget, Event, Language, Operation, Query, Role, Status, Task};

use crate::composer::Composer;
use crate::panel::{Guard, Panel, Wanted};
use crate::terminal::Size;
use crate::transcript::{Look, Paper, Transcript};
use crate::words::{CHINESE, ENGLISH, Words};
use setup::Setup;

pub struct App {
    pub now: Instant,
    pub size: Size,
    /// The width has changed since the last key, and may be about to again.
    pub is_resizing: bool,
    /// `None` for the moment before the first update.
    pub status: Option<Status>,
    pub transcript: Transcript,
    pub composer: Composer,
    /// The first is shown, and the rest wait their turn.
    pub panels: VecDeque<Panel>,
    /// A task that waits for the first questions to be over.
    pub held: Option<Task>,
    /// Messages that were sent and have not reached an agent yet.
    pub unheard: Vec<Unheard>,
    /// For when the run has ended. Any slash command waits here as a `Command`.
    pub deferred: Vec<Operation>,
    pub busy_since: Option<Instant>,
    pub is_stopping: bool,
    /// The last key was Ctrl+C, with nothing to clear or stop.
    pub is_leaving: bool,
    /// Why the providers are being looked for.
    pub choosing: Option<Wanted>,
    pub talk_to: Option<Role>,
    /// For the next goal.
    pub budget: Budget,
    pub outbox: Outbox,
    locale: &'static Words,
    setup: Setup,
    /// The past of a session that is being opened.
    backlog: VecDeque<Event>,
    last_typed: Instant,
    /// How many settings the user has changed, and is yet to see the result of.
    announces: usize,
}

pub struct Unheard {
    pub text: String,
    /// Goes back into the draft if the message is never heard. A command differs from its message.
    typed: String,
}

#[derive(Default)]
pub struct Outbox {
    pub operations: Vec<Operation>,
    pub rings: bool,
    pub request: Option<Request>,
}

/// What takes the terminal itself.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Request {
    Exit,
    Suspend,
    Editor,
    Pager,
    ClearScreen,
}

impl App {
    pub fn new(first: Option<Task>, locale: &'static Words, size: Size, now: Instant) -> Self {
        Self {
            now,
            size,
            is_resizing: false,
            status: None,
            transcript: Transcript::default(),
            composer: Composer::default(),
            panels: VecDeque::new(),
            held: first,
            unheard: Vec::new(),
            deferred: Vec::new(),
            busy_since: None,
            is_stopping: false,
            is_leaving: false,
            choosing: None,
            talk_to: None,
            budget: Budget::default(),
            outbox: Outbox {
                operations: vec![Operation::Query(Query::Prompts)],
                ..Outbox::default()
            },
            locale,
            setup: Setup::default(),
            backlog: VecDeque::new(),
            last_typed: now,
            announces: 0,
        }
    }

    pub fn words(&self) -> &'static Words {
        match self.status.as_ref().map(|status| status.language) {
            Some(Language::En) => &ENGLISH,
            Some(Language::Zh) => &CHINESE,
            Some(Language::Auto) | None => self.locale,
        }
    }

    pub fn look(&self) -> Look {
        Look { words: self.words(), columns: self.size.columns, now: self.now }
    }

    pub fn resize(&mut self, size: Size) {
        self.is_resizing |= size.columns != self.size.columns;
        self.size = size;
    }

    pub fn paper(&mut self) -> &mut Paper {
        &mut self.transcript.paper
    }

    pub fn is_busy(&self) -> bool {
        self.busy_since.is_some()
    }

    /// Whether the screen changes with time alone.
    pub fn is_animated(&self) -> bool {
        self.panels.front().map_or(self.is_busy(), |panel| !panel.is_open(self.look()))
    }

    /// The live area is about to be drawn, so any question in it is seen from now on.
    pub fn reveal(&mut self) {
        let (now, typed) = (self.now, (!self.composer.field.is_empty()).then_some(self.last_typed));
        self.guard().into_iter().for_each(|guard| guard.show(now, typed));
    }

    /// Something else has the screen, so a question must be seen anew.
    pub fn conceal(&mut self) {
        self.guard().into_iter().for_each(|guard| *guard = Guard::default());
    }

    fn guard(&mut self) -> Option<&mut Guard> {
        self.panels.front_mut()?.guard.as_mut()
    }
}
