//! Rebuilds one agent's context from the log.
//!
//! It reads backwards, only as far as the agent's last compaction, and picks lines by their first
//! bytes. That is what keeps resuming a long session close to the cost of reading it.

use std::fs::File;
use std::io;

use deepreef_protocol::{AgentId, EventKind};
use serde::de::DeserializeOwned;

use super::lines;
use crate::context::Context;

pub struct Restored {
    pub context: Context,
    pub damaged: usize,
}

pub fn restore(log: &File, agent: AgentId) -> io::Result<Restored> {
    let agent_field = format!(r#"","agent":"{agent}""#);
    let (mut events, mut damaged) = (Vec::new(), 0);
    let mut in_last_step = true;

    lines::find_backwards(log, |line| {
        let Some((kind, rest)) = split_type(line) else {
            damaged += 1;
            return None;
        };
        let event = match kind {
            b"run_finished" => parse(line, EventKind::RunFinished),
            _ if !rest.starts_with(agent_field.as_bytes()) => return None,
            b"message_added" => parse(line, EventKind::MessageAdded),
            b"model_replied" => {
                in_last_step = false;
                parse(line, EventKind::ModelReplied)
            }
            b"tool_started" if in_last_step => parse(line, EventKind::ToolStarted),
            b"tool_finished" => parse(line, EventKind::ToolFinished),
            b"todo_updated" => parse(line, EventKind::TodoUpdated),
            b"compacted" => parse(line, EventKind::Compacted),
            _ => return None,
        };
        damaged += usize::from(event.is_none());
        let is_whole_context = matches!(event, Some(EventKind::Compacted(_)));
        events.extend(event.map(Box::new));
        is_whole_context.then_some(())
    })?;

    let mut context = Context::default();
    for event in events.into_iter().rev() {
        context.apply(*event);
    }
    Ok(Restored { context, damaged })
}

/// The value of a line's leading `type` field, and all that follows it.
pub fn split_type(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let rest = line.strip_prefix(br#"{"type":""#)?;
    Some(rest.split_at(memchr::memchr(b'"', rest)?))
}

fn parse<T: DeserializeOwned>(line: &[u8], wrap: fn(T) -> EventKind) -> Option<EventKind> {
    serde_json::from_str(str::from_utf8(line).ok()?).ok().map(wrap)
}
