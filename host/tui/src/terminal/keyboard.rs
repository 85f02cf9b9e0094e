//! Keys and pastes, in the bursts that they arrive in.

use std::future::poll_fn;
use std::io;
use std::task::Poll;

use crossterm::event::{Event, EventStream, KeyCode, KeyEvent, KeyModifiers};
use futures_util::StreamExt;

/// Reads the terminal until it is dropped.
#[derive(Default)]
pub struct Keyboard(EventStream);

impl Keyboard {
    /// All that is waiting, which is at least one event.
    pub async fn read(&mut self) -> io::Result<Vec<Event>> {
        poll_fn(|context| {
            let mut burst = Vec::new();
            while let Poll::Ready(event) = self.0.poll_next_unpin(context) {
                burst.push(event.ok_or(io::ErrorKind::UnexpectedEof)??);
            }
            match pasted(&burst) {
                _ if burst.is_empty() => Poll::Pending,
                Some(text) => Poll::Ready(Ok(vec![Event::Paste(text)])),
                None => Poll::Ready(Ok(burst)),
            }
        })
        .await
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
