//! Text from models, files and users, cut to size and made safe to show.

use std::borrow::Cow;

/// Whether a character could move the cursor, or reorder what is shown.
fn is_active(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with active characters spelled out. The spelling is JSON's, so JSON keeps its meaning.
pub fn inert(text: &str) -> Cow<'_, str> {
    if !text.contains(is_active) {
        return text.into();
    }
    let spell = |c: char| if is_active(c) { format!("\\u{:04x}", c as u32) } else { c.to_string() };
    text.replace("\r\n", "\n").chars().map(spell).collect()
}

/// A name without the case and punctuation that models get wrong.
pub fn plain_name(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

/// At most `width` characters of the first line, marked if there was more.
pub fn excerpt(text: &str, width: usize) -> String {
    let line: String = text.trim().lines().next().unwrap_or_default().chars().take(width).collect();
    if line.len() < text.trim().len() { line + "…" } else { line }
}

/// The first word, and what follows it.
pub fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

/// More backticks than `text` has in a row, so that nothing in it can end its Markdown fence.
pub fn backticks(text: &str, at_least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    "`".repeat(at_least.max(longest + 1))
}
