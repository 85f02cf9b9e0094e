//! Call ids: the server's own wherever they will do, since some models read meaning into them.

use std::iter::repeat_with;

use deepreef_protocol::{Message, ToolCall};

/// The one length that every chat template takes.
const SHORT_ID_LENGTH: usize = 9;

pub fn short_id(seed: u64) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    repeat_with(|| rng.alphanumeric()).take(SHORT_ID_LENGTH).collect()
}

pub fn is_short_id(id: &str) -> bool {
    id.len() == SHORT_ID_LENGTH && id.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// Replaces each id that is missing or already in use.
pub fn make_unique(calls: &mut [ToolCall], history: &[Message]) {
    let earlier = history.iter().flat_map(|message| match message {
        Message::Assistant(assistant) => assistant.calls.as_slice(),
        _ => &[],
    });
    for at in 0..calls.len() {
        let id = &calls[at].id;
        let has_it = |call: &ToolCall| call.id == *id;
        if id.is_empty() || earlier.clone().any(has_it) || calls[..at].iter().any(has_it) {
            calls[at].id = short_id(fastrand::u64(..));
        }
    }
}
