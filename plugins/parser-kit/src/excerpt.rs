//! Code on its way from one text to another.

use std::fmt;

use crate::TokenKind;
use crate::text::indentation;

/// A piece of code that knows where its comments and strings are, so that it can be re-indented and
/// split into lines without being parsed. It starts after the indentation of its first line.
#[derive(Default)]
pub struct Excerpt {
    segments: Vec<Segment>,
}

/// A token, or all the code between two tokens.
struct Segment {
    token: Option<TokenKind>,
    text: String,
}

/// A line of an excerpt. A string or a comment is never split, so a line may hold newlines.
#[derive(Default)]
pub(crate) struct Line {
    pub text: String,
    /// The text without its comments.
    code: String,
    /// The comment that ends it, with the space before.
    pub trailing_comment: String,
}

impl Excerpt {
    /// Appends code that holds no comment and no string.
    pub fn push_code(&mut self, code: &str) {
        match self.segments.last_mut() {
            Some(Segment { token: None, text }) => text.push_str(code),
            _ => self.segments.push(Segment { token: None, text: code.to_owned() }),
        }
    }

    /// Appends text that is never to be re-indented.
    pub fn push_verbatim(&mut self, text: &str) {
        self.push_token(TokenKind::String, text);
    }

    /// Appends another excerpt.
    pub fn push(&mut self, other: Self) {
        for Segment { token, text } in other.segments {
            match token {
                Some(kind) => self.push_token(kind, &text),
                None => self.push_code(&text),
            }
        }
    }

    pub(crate) fn push_token(&mut self, kind: TokenKind, text: &str) {
        self.segments.push(Segment { token: Some(kind), text: text.to_owned() });
    }

    /// Passes the indentation of each line through `convert`, except in strings and blank lines.
    pub(crate) fn map_indentation(&mut self, convert: impl Fn(&str) -> String) {
        for segment in self.segments.iter_mut().filter(|it| it.token != Some(TokenKind::String)) {
            let mut lines = segment.text.split_inclusive('\n');
            let mut text = lines.next().unwrap_or_default().to_owned();
            // A final newline starts a line too: the next segment is on it.
            for line in lines.chain(segment.text.ends_with('\n').then_some("")) {
                let (margin, rest) = line.split_at(indentation(line).len());
                if rest != "\n" {
                    text.push_str(&convert(margin));
                }
                text.push_str(rest);
            }
            segment.text = text;
        }
    }

    pub(crate) fn lines(&self) -> Vec<Line> {
        let mut lines = Vec::new();
        let mut line = Line::default();
        for Segment { token, text } in &self.segments {
            match token {
                Some(TokenKind::Comment) => line.push_comment(text),
                Some(_) => line.push_code(text),
                None => {
                    let mut parts = text.split('\n');
                    line.push_code(parts.next().unwrap_or_default());
                    for part in parts {
                        lines.push(std::mem::take(&mut line));
                        line.push_code(part);
                    }
                }
            }
        }
        lines.push(line);
        lines
    }
}

impl fmt::Display for Excerpt {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.segments.iter().try_for_each(|segment| formatter.write_str(&segment.text))
    }
}

impl Line {
    /// The line without comments and outer white space.
    pub fn code(&self) -> &str {
        self.code.trim()
    }

    pub fn indentation(&self) -> &str {
        indentation(&self.text)
    }

    pub fn has_comment(&self) -> bool {
        self.text.len() != self.code.len()
    }

    fn push_code(&mut self, code: &str) {
        if !code.trim().is_empty() {
            self.trailing_comment.clear();
        }
        self.text.push_str(code);
        self.code.push_str(code);
    }

    fn push_comment(&mut self, comment: &str) {
        self.trailing_comment = format!("{}{comment}", &self.text[self.text.trim_end().len()..]);
        self.text.push_str(comment);
    }
}
