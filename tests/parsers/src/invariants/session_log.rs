//! A context as it is restored from `events.jsonl`.

use std::io::Write;

use deepreef_protocol::{
    AgentId, AssistantMessage, Compacted, Compaction, Event, EventKind, Message, MessageAdded,
    ModelReplied, Origin, ToolCall, UserMessage,
};
use serde_json::json;

use super::{CODE, Dice};
use crate::context::Context;
use crate::replay::restore;

const AGENT: AgentId = AgentId::Worker;

pub fn check(bytes: &[u8]) {
    let dice = &mut Dice::new(bytes);
    let (mut live, mut lines) = (Context::default(), Vec::new());
    for step in 0..dice.up_to(8) {
        let agent = dice.pick(&[AGENT, AGENT, AgentId::Planner]);
        for kind in events(dice, agent, step, &live) {
            let event = Event { kind, seq: lines.len() as u64, run: 1, time: 0 };
            lines.push(serde_json::to_vec(&event).unwrap());
            if agent == AGENT {
                live.apply(event.kind);
            }
        }
    }
    let restored = restored(&lines);
    assert_eq!((restored.messages(), restored.pins()), (live.messages(), live.pins()));

    // Whatever happens to some lines, a server takes what is left.
    for line in &mut lines {
        let at = dice.up_to(line.len() - 1);
        match dice.up_to(9) {
            9 => line.truncate(at),
            8 => line[at] = dice.up_to(255) as u8,
            7 => line.clear(),
            _ => {}
        }
    }
    let mut damaged = self::restored(&lines);
    damaged.apply(said(AGENT, "Go on.".into()));
    let mut awaited = Vec::new();
    for message in damaged.messages() {
        match message {
            Message::Tool { call_id, .. } => assert_eq!(awaited.pop(), Some(call_id)),
            _ if !awaited.is_empty() => panic!("no result for {awaited:?}"),
            Message::Assistant(reply) => awaited.extend(reply.calls.iter().rev().map(|it| &it.id)),
            Message::User(_) => {}
        }
    }
}

fn events(dice: &mut Dice, agent: AgentId, step: usize, live: &Context) -> Vec<EventKind> {
    let text = dice.text(4, CODE);
    if dice.one_in(4) {
        return vec![said(agent, text)];
    }
    if dice.one_in(6) {
        let (messages, pins) = (vec![Message::user(text)], live.pins().clone());
        let method = Compaction::Summarised;
        return vec![EventKind::Compacted(Compacted { agent, method, messages, pins })];
    }
    let call = |number| ToolCall {
        id: format!("{step}-{number}"),
        name: "write".into(),
        arguments: "{}".into(),
    };
    let mut calls = Vec::from_iter((0..dice.up_to(3)).map(call));
    let message = AssistantMessage { text, calls: calls.clone(), ..AssistantMessage::default() };
    let mut events = vec![EventKind::ModelReplied(ModelReplied { agent, step: 1, message })];
    // Calls that run together end in any order.
    while !calls.is_empty() {
        let id = calls.remove(dice.up_to(calls.len() - 1)).id;
        for kind in ["tool_started", "tool_finished"] {
            let event = json!({
                "type": kind, "agent": agent, "call_id": id, "tool": "write",
                "arguments": {}, "text": dice.text(4, CODE), "duration_ms": 0,
            });
            events.push(serde_json::from_value(event).unwrap());
        }
    }
    events
}

fn said(agent: AgentId, text: String) -> EventKind {
    let message = UserMessage { text, images: Vec::new() };
    EventKind::MessageAdded(MessageAdded { agent, origin: Origin::Request, message })
}

fn restored(lines: &[Vec<u8>]) -> Context {
    let mut log = tempfile::tempfile().unwrap();
    log.write_all(&lines.join(&b'\n')).unwrap();
    restore(&log, AGENT).unwrap().context
}
