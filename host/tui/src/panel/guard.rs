//! Keeps keys that were meant for the draft from answering a question that has just appeared.

use std::time::{Duration, Instant};

/// Nobody reads a question in less.
const GLANCE: Duration = Duration::from_millis(400);
/// Someone who has typed nothing for this long is no longer in the middle of a sentence.
const PAUSE: Duration = Duration::from_millis(1_200);

#[derive(Debug, Clone, Copy, Default)]
pub struct Guard {
    /// `None` until the question is on the screen.
    opens: Option<Instant>,
}

impl Guard {
    /// `typed` is when the draft was last typed in, unless it is empty.
    pub fn show(&mut self, now: Instant, typed: Option<Instant>) {
        self.opens.get_or_insert((now + GLANCE).max(typed.map_or(now, |typed| typed + PAUSE)));
    }

    /// Whether a key counts as an answer. One that does not puts the moment off.
    pub fn admits(&mut self, now: Instant) -> bool {
        let is_open = self.is_open(now);
        if !is_open {
            self.put_off(now);
        }
        is_open
    }

    pub fn put_off(&mut self, now: Instant) {
        self.opens = self.opens.map(|_| now + PAUSE);
    }

    pub fn is_open(&self, now: Instant) -> bool {
        self.opens.is_some_and(|opens| now >= opens)
    }
}
