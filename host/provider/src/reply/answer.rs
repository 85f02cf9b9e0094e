//! Unwraps `{"answer":"…"}` as it streams, for a model whose tools were described in the prompt.
//! Any other reply passes through unchanged.

use std::mem::take;

const OPENING: &str = r#"{"answer":""#;
/// Past this much whitespace, the reply is not the opening.
const LONGEST_OPENING: usize = 256;

#[derive(Default)]
pub struct AnswerDecoder {
    state: State,
    /// What may yet be the opening, or an unfinished escape.
    held: String,
}

#[derive(Default, PartialEq)]
enum State {
    #[default]
    Opening,
    Inside,
    Closed,
    Other,
}

impl AnswerDecoder {
    pub fn push(&mut self, text: &str) -> String {
        let mut out = String::new();
        for c in text.chars() {
            match self.state {
                State::Opening => self.opening(c, &mut out),
                State::Inside if c == '\\' || !self.held.is_empty() => self.escape(c, &mut out),
                State::Inside if c == '"' => self.state = State::Closed,
                State::Closed if c == '}' => self.state = State::Other,
                State::Closed if c.is_whitespace() => {}
                // The quote did not close the answer after all: the model forgot to escape it.
                State::Closed => {
                    out.extend(['"', c]);
                    self.state = State::Inside;
                }
                State::Inside | State::Other => out.push(c),
            }
        }
        out
    }

    pub fn finish(self) -> String {
        if self.state == State::Opening { self.held } else { String::new() }
    }

    fn opening(&mut self, c: char, out: &mut String) {
        self.held.push(c);
        let seen: String = self.held.split_whitespace().collect();
        if seen == OPENING {
            self.held.clear();
            self.state = State::Inside;
        } else if !OPENING.starts_with(&seen) || self.held.len() > LONGEST_OPENING {
            out.push_str(&take(&mut self.held));
            self.state = State::Other;
        }
    }

    fn escape(&mut self, c: char, out: &mut String) {
        self.held.push(c);
        // A surrogate pair, the longest escape, is `\uXXXX\uXXXX`.
        let may_grow = self.held == "\\" || (self.held.starts_with("\\u") && self.held.len() < 12);
        match serde_json::from_str::<String>(&format!("\"{}\"", self.held)) {
            Ok(decoded) => out.push_str(&decoded),
            Err(_) if may_grow => return,
            Err(_) => out.push_str(&self.held),
        }
        self.held.clear();
    }
}
