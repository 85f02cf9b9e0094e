//! Token estimates that need no tokenizer. They lean high, and reported usage corrects them.

use std::borrow::Cow;

use deepreef_protocol::{AssistantMessage, Message, ToolSpec};

/// The template's markup around a message, a call or a tool.
const FRAMING: u64 = 6;
const IMAGE: u64 = 1500;

/// ASCII runs at three to four bytes a token, CJK at one a character.
pub fn of_text(text: &str) -> u64 {
    (3 * text.len() as u64 + bytes_beyond_ascii(text)).div_ceil(10)
}

/// Eight at a time, since resuming weighs a whole session and this crate is not vectorised.
fn bytes_beyond_ascii(text: &str) -> u64 {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    let (words, rest) = text.as_bytes().as_chunks();
    // Multiplying sums the bytes into the highest.
    let count = |word: &[u8; 8]| ((u64::from_ne_bytes(*word) >> 7) & ONES).wrapping_mul(ONES) >> 56;
    words.iter().map(count).chain(rest.iter().map(|byte| u64::from(byte >> 7))).sum()
}

pub fn of_reply(message: &AssistantMessage) -> u64 {
    let calls = message.calls.iter();
    let calls = calls
        .map(|call| FRAMING + of_text(&call.id) + of_text(&call.name) + of_text(&call.arguments));
    of_text(&message.text) + of_text(&message.reasoning) + calls.sum::<u64>()
}

pub fn of_message(message: &Message) -> u64 {
    FRAMING
        + match message {
            Message::User(user) => of_text(&user.text) + IMAGE * user.images.len() as u64,
            Message::Assistant(reply) => of_reply(reply),
            Message::Tool { call_id, text } => of_text(call_id) + of_text(text),
        }
}

pub fn of_messages(messages: &[Message]) -> u64 {
    messages.iter().map(of_message).sum()
}

pub fn of_prefix(system: &str, tools: &[ToolSpec]) -> u64 {
    let tool = |tool: &ToolSpec| {
        3 * FRAMING
            + of_text(&tool.name)
            + of_text(&tool.description)
            + of_text(&tool.parameters.to_string())
    };
    FRAMING + of_text(system) + tools.iter().map(tool).sum::<u64>()
}

/// `text` within about `limit` tokens: its head and tail, and a line that says what was cut.
pub fn clip<'a>(text: &'a str, limit: u64, advice: &str) -> Cow<'a, str> {
    let whole = of_text(text);
    if whole <= limit {
        return Cow::Borrowed(text);
    }
    let room = limit.saturating_sub(15 + of_text(advice));
    let kept = (text.len() as u64 * room / whole) as usize;
    let head = &text[..text.floor_char_boundary(kept * 2 / 3)];
    let tail = &text[text.ceil_char_boundary(text.len() - kept / 3)..];
    // Whole lines, unless that would lose most of the room.
    let head =
        head.rfind('\n').filter(|&end| end > head.len() / 2).map_or(head, |end| &head[..end]);
    let tail =
        tail.find('\n').filter(|&end| end < tail.len() / 2).map_or(tail, |end| &tail[end + 1..]);
    let cut = text.len() - head.len() - tail.len();
    Cow::Owned(format!("{head}\n[… {cut} bytes cut here{advice}]\n{tail}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cjk_costs_at_least_a_token_a_character() {
        assert!(of_text(&"語".repeat(100)) >= 100);
        assert_eq!(of_text(&"abcd ".repeat(100)), 150);
        assert_eq!(of_text(&"a語".repeat(101)), (101 * (3 + 3 * 4_u64)).div_ceil(10));
    }

    #[test]
    fn a_clipped_text_fits_and_keeps_both_ends() {
        for filler in ["some line of text\n", "語", "x"] {
            let text = format!("FIRST{}LAST", filler.repeat(5000));
            let clipped = clip(&text, 200, "");
            assert!(of_text(&clipped) <= 200, "{filler}");
            assert!(clipped.starts_with("FIRST") && clipped.ends_with("LAST"));
            assert!(clipped.contains("bytes cut here"));
        }
    }
}
