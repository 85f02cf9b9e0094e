//! Whether the terminal is light or dark. It is asked once, and nothing waits for the answer.
//!
//! crossterm does not know the answer's form, and reports it as keys: Alt+], its text, and then
//! Alt+\ or Ctrl+G. So it is picked out from among them.

use crossterm::event::{Event, KeyCode, KeyModifiers};
use deepreef_protocol::Theme;

pub const QUESTION: &str = "\x1b]11;?\x1b\\";
const PREFIX: &str = "11;rgb";

#[derive(Default)]
pub struct Background {
    /// `Auto` until the terminal has answered.
    pub theme: Theme,
    /// The text of an answer that has begun.
    answer: Option<String>,
}

impl Background {
    /// Whether `event` is a part of the answer, and so no key.
    pub fn takes(&mut self, event: &Event) -> bool {
        let Some(key) = event.as_key_event() else { return false };
        match (self.answer.take(), key.code, key.modifiers - KeyModifiers::SHIFT) {
            (_, KeyCode::Char(']'), KeyModifiers::ALT) => self.answer = Some(String::new()),
            (Some(answer), KeyCode::Char('\\'), KeyModifiers::ALT)
            | (Some(answer), KeyCode::Char('g'), KeyModifiers::CONTROL) => {
                self.theme = theme_of(&answer).unwrap_or_default();
            }
            (Some(answer), KeyCode::Char(c), KeyModifiers::NONE) if goes_on(&answer, c) => {
                self.answer = Some(format!("{answer}{c}"));
            }
            _ => return false,
        }
        true
    }
}

fn goes_on(answer: &str, c: char) -> bool {
    let expected = PREFIX.chars().nth(answer.len());
    expected.map_or(c.is_ascii_hexdigit() || ":/".contains(c), |expected| c == expected)
}

/// From `11;rgb:RRRR/GGGG/BBBB`. The first digit of each part is exact enough.
fn theme_of(answer: &str) -> Option<Theme> {
    let mut parts = answer.split_once(':')?.1.split('/');
    let mut next = || parts.next()?.chars().next()?.to_digit(16);
    let brightness = 3 * next()? + 6 * next()? + next()?;
    Some(if brightness >= 80 { Theme::Light } else { Theme::Dark })
}
