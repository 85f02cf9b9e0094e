//! A file's text, and positions in it as the protocol counts them.

use deepreef_sdk::{FailureKind, Result, workspace};
use serde::{Deserialize, Serialize};

const MAX_MIB: u32 = 2;

/// From 0, and `character` in UTF-16 code units.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub line: usize,
    pub character: usize,
}

#[derive(Clone, Copy, Deserialize)]
pub struct Range {
    pub start: Position,
}

/// Without a byte-order mark, which no editor would send.
pub fn load(path: &str) -> Result<String> {
    let file = workspace::open(path)?;
    if file.size() > u64::from(MAX_MIB) << 20 {
        let message = format!("{path} is over {MAX_MIB} MiB, too large for the language server.");
        return Err(FailureKind::TooLarge.because(message));
    }
    let mut bytes = Vec::new();
    while let chunk @ [_, ..] = file.read(MAX_MIB << 20)?.as_slice() {
        bytes.extend_from_slice(chunk);
    }
    if bytes.contains(&0) {
        let message = format!("{path} is UTF-16 or binary, and the language server takes UTF-8.");
        return Err(FailureKind::InvalidArguments.because(message));
    }
    Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
}

/// The whole-word occurrence of `symbol` that is nearest to a line. In `a.b` or `a::b()` it is `b`
/// that is meant.
pub fn find(text: &str, symbol: &str, near: usize) -> Option<Position> {
    let symbol = symbol.trim().trim_end_matches("()");
    let last_word = symbol.trim_end_matches(|c| !is_word(c)).trim_end_matches(is_word).len();
    let within = |(line, text): (usize, &str)| {
        let is_whole = |&(at, _): &(usize, &str)| {
            !(symbol.starts_with(is_word) && text[..at].ends_with(is_word)
                || symbol.ends_with(is_word) && text[at + symbol.len()..].starts_with(is_word))
        };
        let (at, _) = text.match_indices(symbol).find(is_whole)?;
        Some(Position { line, character: text[..at + last_word].encode_utf16().count() })
    };
    let found = text.lines().enumerate().filter_map(within);
    found.min_by_key(|found| found.line.abs_diff(near)).filter(|_| !symbol.is_empty())
}

impl Position {
    pub fn line_in(self, text: &str) -> &str {
        text.lines().nth(self.line).unwrap_or_default()
    }

    /// In characters, from 1.
    pub fn column_in(self, line: &str) -> usize {
        char::decode_utf16(line.encode_utf16().take(self.character)).count() + 1
    }
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_symbol_is_a_whole_word_on_the_nearest_line() {
        let text = "sum = 1\r\n\r\n'😀' + summary + sum\r\nself.total()";
        let at = |symbol, near| find(text, symbol, near).map(|it| (it.line, it.character));
        assert_eq!(at("sum", 0), Some((0, 0)));
        assert_eq!(at("sum", 9), Some((2, 17)));
        assert_eq!(at("self.total()", 0), Some((3, 5)));
        assert_eq!([at("summ", 2), at(" ", 2)], [None, None]);
    }
}
