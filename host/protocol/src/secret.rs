//! A string that must not reach a log, an error or a screen by accident.

use std::borrow::Cow;
use std::fmt;

/// What stands in for a secret wherever one would have been shown.
pub const REDACTED: &str = "[redacted]";

/// Local servers take placeholder keys such as `x` or `ollama`; replacing those would garble text.
const SHORTEST_REDACTED: usize = 8;

#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    pub fn new(value: impl Into<String>) -> Self {
        Self(value.into())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    /// `text` without this secret in it.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.0.len() >= SHORTEST_REDACTED && text.contains(&self.0) {
            Cow::Owned(text.replace(&self.0, REDACTED))
        } else {
            Cow::Borrowed(text)
        }
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(REDACTED)
    }
}
