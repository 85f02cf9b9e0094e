//! A position in markup. It is `Copy`, so trying a format and backing out costs nothing.

use super::markers::MINIMAX_PREFIX;

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub rest: &'a str,
}

impl<'a> Cursor<'a> {
    /// Runs `parse`, and moves only if it succeeds.
    pub fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let parsed = parse(&mut ahead)?;
        *self = ahead;
        Some(parsed)
    }

    /// The text from the next token on.
    pub fn peek(self) -> &'a str {
        self.rest.trim_start().trim_start_matches(MINIMAX_PREFIX)
    }

    /// Moves past `token` if it comes next.
    pub fn expect(&mut self, token: &str) -> Option<()> {
        self.rest = self.peek().strip_prefix(token)?;
        Some(())
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.expect(token).is_some()
    }

    pub fn eat_any(&mut self, tokens: &[&str]) -> bool {
        tokens.iter().any(|token| self.eat(token))
    }

    /// The text before `end`, exactly as it stands. Moves past `end`.
    pub fn until(&mut self, end: &str) -> Option<&'a str> {
        let (text, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(text)
    }

    /// The name of a tool or an argument, or a bare word or number.
    pub fn word(&mut self) -> Option<&'a str> {
        let text = self.peek();
        let is_part = |c: char| c.is_alphanumeric() || "_-.+".contains(c);
        let (word, rest) = text.split_at(text.find(|c| !is_part(c)).unwrap_or(text.len()));
        (!word.is_empty()).then(|| {
            self.rest = rest;
            word
        })
    }
}
