//! What one agent remembers.
//!
//! A context changes only by [`Context::apply`], live and on resume alike, so a resumed session
//! sends the bytes that the first process would have sent.

pub mod shrink;
pub mod tokens;

use deepreef_protocol::{
    AssistantMessage, EventKind, Message, Origin, PinnedRequest, Pins, RunStatus, ToolCall,
    ToolFinished,
};

pub const OUTCOME_UNKNOWN: &str =
    "Interrupted while running: its outcome is unknown. Check before you repeat it.";
pub const NOT_RUN: &str = "Not run: the step was interrupted before this call.";

const PINNED_REQUESTS: usize = 20;

#[derive(Default)]
pub struct Context {
    messages: Vec<Message>,
    pins: Pins,
    /// The estimated tokens of `messages`.
    weight: u64,
    open: Option<OpenStep>,
}

/// A reply whose calls do not all have results yet. It enters the context whole.
struct OpenStep {
    message: AssistantMessage,
    results: Vec<Slot>,
}

#[derive(Clone)]
enum Slot {
    Waiting,
    Started,
    Finished(String),
}

impl Context {
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    pub fn pins(&self) -> &Pins {
        &self.pins
    }

    pub fn weight(&self) -> u64 {
        self.weight
    }

    pub fn apply(&mut self, event: EventKind) {
        match event {
            EventKind::MessageAdded(added) => {
                self.close_step();
                self.pin(added.origin, &added.message.text);
                self.push(Message::User(added.message));
            }
            EventKind::ModelReplied(replied) => self.open_step(replied.message),
            EventKind::ToolStarted(started) => {
                if let Some(slot) = self.slot(&started.call_id) {
                    *slot = Slot::Started;
                }
            }
            EventKind::ToolFinished(finished) => self.finish_call(finished),
            EventKind::TodoUpdated(updated) => self.pins.todo = updated.items,
            EventKind::Compacted(compacted) => {
                let weight = tokens::of_messages(&compacted.messages);
                *self =
                    Self { messages: compacted.messages, pins: compacted.pins, weight, open: None };
            }
            EventKind::RunFinished(finished) if finished.status == RunStatus::Completed => {
                if let Some(request) = self.pins.requests.last_mut() {
                    request.done = true;
                }
            }
            _ => {}
        }
    }

    /// The calls that a killed process left without a result, each with what is known of it.
    pub fn unfinished_calls(&self) -> Vec<(ToolCall, &'static str)> {
        let calls = self.open.iter().flat_map(|step| step.message.calls.iter().zip(&step.results));
        let unfinished = calls.filter_map(|(call, slot)| match slot {
            Slot::Waiting => Some((call.clone(), NOT_RUN)),
            Slot::Started => Some((call.clone(), OUTCOME_UNKNOWN)),
            Slot::Finished(_) => None,
        });
        unfinished.collect()
    }

    /// A call can lack its result here only if that line of the log was damaged.
    fn close_step(&mut self) {
        let Some(OpenStep { message, results }) = self.open.take() else { return };
        let call_ids: Vec<_> = message.calls.iter().map(|call| call.id.clone()).collect();
        self.push(Message::Assistant(message));
        for (call_id, slot) in call_ids.into_iter().zip(results) {
            let text = match slot {
                Slot::Waiting | Slot::Started => OUTCOME_UNKNOWN.to_owned(),
                Slot::Finished(text) => text,
            };
            self.push(Message::Tool { call_id, text });
        }
    }

    fn open_step(&mut self, message: AssistantMessage) {
        self.close_step();
        self.open = Some(OpenStep { results: vec![Slot::Waiting; message.calls.len()], message });
        self.close_if_whole();
    }

    fn finish_call(&mut self, finished: ToolFinished) {
        if self.slot(&finished.call_id).is_none() {
            // The line that held the call was lost. A result cannot stand without one.
            let (id, name) = (finished.call_id.clone(), finished.tool);
            let calls = vec![ToolCall { id, name, arguments: "{}".to_owned() }];
            self.open_step(AssistantMessage { calls, ..AssistantMessage::default() });
        }
        if let Some(slot) = self.slot(&finished.call_id) {
            *slot = Slot::Finished(finished.text);
        }
        self.close_if_whole();
    }

    fn close_if_whole(&mut self) {
        let mut slots = self.open.iter().flat_map(|step| &step.results);
        if slots.all(|slot| matches!(slot, Slot::Finished(_))) {
            self.close_step();
        }
    }

    fn slot(&mut self, call_id: &str) -> Option<&mut Slot> {
        let step = self.open.as_mut()?;
        let index = step.message.calls.iter().position(|call| call.id == call_id)?;
        step.results.get_mut(index)
    }

    fn push(&mut self, message: Message) {
        self.weight += tokens::of_message(&message);
        self.messages.push(message);
    }

    fn pin(&mut self, origin: Origin, text: &str) {
        let pins = &mut self.pins;
        match (origin, pins.requests.last_mut()) {
            (Origin::Constraint, Some(current)) => {
                current.text.push_str("\n\n");
                current.text.push_str(text);
            }
            (Origin::Request | Origin::Constraint, _) => {
                if pins.requests.len() == PINNED_REQUESTS {
                    pins.requests.remove(0);
                }
                pins.requests.push(PinnedRequest { text: text.to_owned(), done: false });
                pins.guidance = None;
            }
            (Origin::Guidance, _) => pins.guidance = Some(text.to_owned()),
            (Origin::Note, _) => {}
        }
    }
}
