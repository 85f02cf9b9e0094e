//! The two ways to make a context smaller, as pure functions. Sizes are in estimated tokens.

use std::fmt::Write;

use deepreef_protocol::{Message, Pins, UserMessage};

use super::tokens;

pub const DROPPED: &str = "[old output dropped]";
pub const ASK_FOR_LESS: &str = " to fit your context; ask for a smaller part to see them";

/// Keeps the newest tool output within `room` and drops the rest. The last step's is only ever cut.
pub fn drop_old_output(messages: &[Message], mut room: u64) -> Vec<Message> {
    let mut messages = messages.to_vec();
    let is_result = |message: &&Message| matches!(message, Message::Tool { .. });
    let latest = messages.iter().rev().take_while(is_result).count();
    let share = room / latest.max(1) as u64;

    for (age, message) in messages.iter_mut().rev().enumerate() {
        let Message::Tool { text, .. } = message else { continue };
        if age < latest {
            *text = tokens::clip(text, share, ASK_FOR_LESS).into_owned();
        }
        let size = tokens::of_text(text);
        if age >= latest && size > room && text.len() > DROPPED.len() {
            DROPPED.clone_into(text);
        }
        room = room.saturating_sub(size);
    }
    messages
}

/// Where the part that stays as it is begins: whole steps from the end, within `room`.
pub fn tail_start(messages: &[Message], room: u64) -> usize {
    let (mut start, mut size) = (messages.len(), 0);
    for (index, message) in messages.iter().enumerate().rev() {
        size += tokens::of_message(message);
        if size > room {
            break;
        }
        if !matches!(message, Message::Tool { .. }) {
            start = index;
        }
    }
    start
}

/// The conversation as plain text for the summariser, within `room`.
pub fn transcript(messages: &[Message], room: u64) -> String {
    let share = (room / messages.len().max(1) as u64).max(60);
    let mut text = String::new();
    let mut add = |speaker: &str, said: &str, limit| {
        if !said.is_empty() {
            writeln!(text, "{speaker}: {}", tokens::clip(said, limit, "")).ok();
        }
    };
    for message in messages {
        match message {
            // This may be the previous summary, which is all that is left of the distant past.
            Message::User(user) => add("User", &user.text, share.max(room / 3)),
            Message::Assistant(reply) => {
                add("Agent", &reply.text, 2 * share);
                for call in &reply.calls {
                    add(&format!("Agent called {}", call.name), &call.arguments, share);
                }
            }
            Message::Tool { text, .. } if text == DROPPED => {}
            Message::Tool { text, .. } => add("Result", text, share),
        }
    }
    tokens::clip(&text, room, "").into_owned()
}

/// The message that stands in for `replaced`. What is pinned goes in word for word, outside the
/// summary; earlier requests get `room`, newest first.
pub fn stand_in(
    summary: &str,
    pins: &Pins,
    replaced: &[Message],
    kept: &[Message],
    mut room: u64,
) -> Message {
    let is_kept = |text: &str| {
        kept.iter().any(|message| matches!(message, Message::User(user) if user.text == text))
    };
    let mut sections = vec![format!("# Summary of the conversation so far\n{summary}")];

    if let Some((current, earlier)) = pins.requests.split_last() {
        for request in earlier.iter().rev() {
            let Some(left) = room.checked_sub(30) else { break };
            let text = tokens::clip(&request.text, room, "");
            room = left.saturating_sub(tokens::of_text(&text));
            let state = if request.done { "done; do not do it again" } else { "not finished" };
            sections.insert(1, format!("# Earlier request ({state})\n{text}"));
        }
        if !is_kept(&current.text) {
            sections.push(format!("# Current request\n{}", current.text));
        }
    }
    if !pins.todo.is_empty() {
        let items = pins
            .todo
            .iter()
            .map(|item| format!("- [{}] {}", if item.done { 'x' } else { ' ' }, item.text));
        sections.push(format!("# Your todo list\n{}", items.collect::<Vec<_>>().join("\n")));
    }
    sections.extend(pins.guidance.clone().filter(|guidance| !is_kept(guidance)));

    let images = replaced.iter().rev().find_map(|message| match message {
        Message::User(user) if !user.images.is_empty() => Some(user.images.clone()),
        _ => None,
    });
    Message::User(UserMessage { text: sections.join("\n\n"), images: images.unwrap_or_default() })
}
