//! Keys and pastes, in the bursts that they arrive in.

use std::future::poll_fn;
use std::io;
use std::task::Poll;

use crossterm::event::{Event, EventStream, KeyCode, KeyEvent, KeyModifiers};
use deepreef_protocol::Theme;
use futures_util::StreamExt;

use super::background::Background;

/// Reads the terminal until it is dropped.
#[derive(Default)]
pub struct Keyboard {
    events: EventStream,
    background: Background,
}

impl Keyboard {
    /// All that is waiting. It is empty when only the terminal itself has spoken.
    pub async fn read(&mut self) -> io::Result<Vec<Event>> {
        poll_fn(|context| {
            let mut burst = Vec::new();
            while let Poll::Ready(event) = self.events.poll_next_unpin(context) {
                burst.push(event.ok_or(io::ErrorKind::UnexpectedEof)??);
            }
            if burst.is_empty() {
                return Poll::Pending;
            }
            burst.retain(|event| !self.background.takes(event));
            Poll::Ready(Ok(pasted(&burst).map_or(burst, |text| vec![Event::Paste(text)])))
        })
        .await
    }

    /// `Auto` unless the terminal has told it.
    pub fn theme(&self) -> Theme {
        self.background.theme
    }
}

/// Not every terminal marks a paste. Nobody types several lines in one instant.
fn pasted(burst: &[Event]) -> Option<String> {
    let character = |event: &Event| {
        let KeyEvent { code, modifiers, .. } = event.as_key_event()?;
        match (code, modifiers - KeyModifiers::SHIFT) {
            (KeyCode::Char(c), KeyModifiers::NONE) => Some(c),
            (KeyCode::Tab, KeyModifiers::NONE) => Some('\t'),
            (KeyCode::Enter, KeyModifiers::NONE) => Some('\r'),
            (KeyCode::Char('j'), KeyModifiers::CONTROL) => Some('\n'),
            _ => None,
        }
    };
    let text: String = burst.iter().map(character).collect::<Option<_>>()?;
    text.trim().contains('\r').then_some(text)
}
