//! Text from models, files and users, made safe to show.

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
