//! Writes the messages of a request in a shape that the server's chat template accepts.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};

use deepreef_protocol::{AssistantMessage, Message, ToolCall, UserMessage};
use serde::de::IgnoredAny;

use super::json::Json;
use super::{Format, prompted};
use crate::dialect::Echo;
use crate::reply::{is_short_id, short_id};
use crate::workaround::Workaround;

/// Turns that stand in where a template demands one. Merging neighbours instead would change a
/// message that was already sent.
const ASSISTANT_FILLER: &str = "Understood.";
const USER_FILLER: &str = "Continue.";

#[derive(Clone, Copy, PartialEq)]
enum Role {
    System,
    User,
    Assistant,
    Tool,
}

pub struct History<'a> {
    format: &'a Format<'a>,
    json: &'a mut Json,
    last: Role,
}

impl<'a> History<'a> {
    pub fn new(format: &'a Format<'a>, json: &'a mut Json) -> Self {
        Self { format, json, last: Role::System }
    }

    pub fn write(mut self, system: &str, messages: &[Message]) {
        if !system.is_empty() && self.format.needs(Workaround::NoSystemRole) {
            self.user_text(system);
            self.assistant_text(ASSISTANT_FILLER);
            self.last = Role::System;
        } else if !system.is_empty() {
            self.json.item(r#"{"role":"system","content":"#).value(system).raw("}");
        }
        if !matches!(messages.first(), Some(Message::User(_))) {
            self.user_text(USER_FILLER);
        }
        let is_prompted = self.format.needs(Workaround::PromptedTools);
        let is_result = |message: &Message| matches!(message, Message::Tool { .. });
        for turn in messages.chunk_by(|a, b| is_prompted && is_result(a) && is_result(b)) {
            match &turn[0] {
                Message::User(user) => self.user(user),
                // Several servers refuse an assistant message with nothing in it.
                Message::Assistant(it) if it.text.is_empty() && it.calls.is_empty() => {}
                Message::Assistant(it) if is_prompted => self.assistant_text(&prompted::reply(it)),
                Message::Assistant(it) => self.assistant(it),
                Message::Tool { .. } if is_prompted => self.user_text(&prompted::results(turn)),
                Message::Tool { call_id, text } => self.result(call_id, text),
            }
        }
    }

    fn user(&mut self, user: &UserMessage) {
        if user.images.is_empty() {
            return self.user_text(&user.text);
        }
        if !self.format.takes_images || self.format.workarounds.has(Workaround::NoImages) {
            let note = "[An image was attached, but this model cannot see images.]";
            return self.user_text(&format!("{}\n{note}", user.text));
        }
        self.begin_user();
        self.json.raw(r#"[{"type":"text","text":"#).value(&user.text).raw("}");
        for image in &user.images {
            self.json.item(r#"{"type":"image_url","image_url":{"url":"#);
            self.json.value(&format_args!("data:{};base64,{}", image.media_type, image.base64));
            self.json.raw("}}");
        }
        self.json.raw("]}");
    }

    fn user_text(&mut self, text: &str) {
        self.begin_user();
        self.json.value(text).raw("}");
    }

    fn begin_user(&mut self) {
        let is_out_of_turn = matches!(self.last, Role::User | Role::Tool);
        if is_out_of_turn && self.format.needs(Workaround::AlternateRoles) {
            self.assistant_text(ASSISTANT_FILLER);
        }
        self.json.item(r#"{"role":"user","content":"#);
        self.last = Role::User;
    }

    fn assistant_text(&mut self, text: &str) {
        self.assistant(&AssistantMessage { text: text.to_owned(), ..AssistantMessage::default() });
    }

    fn assistant(&mut self, message: &AssistantMessage) {
        if self.last == Role::Assistant && self.format.needs(Workaround::AlternateRoles) {
            self.user_text(USER_FILLER);
        }
        // `content` is a string even beside calls, since some servers refuse null.
        self.json.item(r#"{"role":"assistant","content":"#).value(&message.text);
        if !self.format.needs(Workaround::NoReasoningEcho) {
            self.reasoning(message);
        }
        if !message.calls.is_empty() {
            self.json.raw(r#","tool_calls":["#);
            for call in &message.calls {
                let id = self.id(&call.id);
                self.json.item(r#"{"id":"#).value(&id);
                self.json.raw(r#","type":"function","function":{"name":"#).value(&call.name);
                self.json.raw(r#","arguments":"#).value(valid_arguments(call)).raw("}}");
            }
            self.json.raw("]");
        }
        self.json.raw("}");
        self.last = Role::Assistant;
    }

    fn reasoning(&mut self, message: &AssistantMessage) {
        match self.format.dialect.echo {
            Echo::Always => {
                self.json.raw(r#","reasoning_content":"#).value(&message.reasoning);
            }
            Echo::IfAny(field) if !message.reasoning.is_empty() => {
                self.json.raw(",").value(field).raw(":").value(&message.reasoning);
            }
            Echo::Details if !message.reasoning_details.is_empty() => {
                self.json.raw(r#","reasoning_details":"#).value(&message.reasoning_details);
            }
            Echo::Never | Echo::IfAny(_) | Echo::Details => {}
        }
    }

    fn result(&mut self, call_id: &str, text: &str) {
        let id = self.id(call_id);
        self.json.item(r#"{"role":"tool","tool_call_id":"#).value(&id);
        self.json.raw(r#","content":"#).value(text).raw("}");
        self.last = Role::Tool;
    }

    fn id<'i>(&self, id: &'i str) -> Cow<'i, str> {
        if !self.format.needs(Workaround::ShortIds) || is_short_id(id) {
            return id.into();
        }
        let mut hasher = DefaultHasher::new();
        id.hash(&mut hasher);
        short_id(hasher.finish()).into()
    }
}

/// Servers parse the arguments in the history, and refuse every later request if one is no object.
pub fn valid_arguments(call: &ToolCall) -> &str {
    let arguments = call.arguments.as_str();
    let is_object = arguments.trim_start().starts_with('{')
        && serde_json::from_str::<IgnoredAny>(arguments).is_ok();
    if is_object { arguments } else { "{}" }
}
