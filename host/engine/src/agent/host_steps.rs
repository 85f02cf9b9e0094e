//! What the host does in an agent's name during guided work, outside the agent's own loop.

use deepreef_protocol::{
    AssistantMessage, EventKind, Message, ModelProfile, ModelReplied, Reply, Request, Sampling,
    ToolCall,
};
use serde_json::json;

use super::Agent;
use super::request::{Asked, Text};
use crate::intent::Intent;
use crate::run::Stop;

const INTENT_TOKENS: u32 = 400;

impl Agent {
    pub fn profile(&self) -> &ModelProfile {
        self.model.profile()
    }

    /// The latest advice that it was given.
    pub fn guidance(&self) -> Option<String> {
        self.context.pins().guidance.clone()
    }

    /// Asks for plain text, as a step of the run. The context does not keep the exchange.
    pub async fn sample(
        &mut self,
        system: &str,
        messages: &[Message],
        sampling: Sampling<'_>,
        max_output: u32,
    ) -> Asked {
        self.run.may_ask()?;
        self.step = self.run.next_step();
        let credentials = &self.run.session.parts.settings.credentials;
        let redacted = |message: &Message| match message {
            Message::User(user) => Message::user(credentials.redact(user.text.clone())),
            other => other.clone(),
        };
        let messages = &Vec::from_iter(messages.iter().map(redacted));
        let (sampling, max_output) = (Some(sampling), Some(max_output));
        let request =
            Request { system, offered: &[], indexed: &[], messages, max_output, sampling };
        self.ask(request, Text::Buffered).await
    }

    /// What the model takes the request for. `None` if it gives no usable answer.
    pub async fn read_intent(&mut self, request: &str) -> Result<Option<Intent>, Stop> {
        self.run.may_act()?;
        let question =
            self.run.session.parts.settings.credentials.redact(Intent::question(request));
        let request = Request {
            system: "You sort requests.",
            offered: &[],
            indexed: &[],
            messages: &[Message::user(question)],
            // With room for a model that cannot stop thinking.
            max_output: Some(INTENT_TOKENS),
            sampling: Some(Sampling {
                prefill: "",
                stop: "\n",
                temperature: 0.0,
                wants_tokens: false,
            }),
        };
        let reply = self.ask(request, Text::Buffered).await?.ok();
        Ok(reply.and_then(|Reply { message, .. }| Intent::from_reply(&message.text)))
    }

    /// Applies a unified diff as a call of the agent's, so that hooks, the gate, undo and the
    /// clients treat it like any edit. The error says why nothing was written.
    pub async fn apply_patch(&mut self, patch: &str) -> Result<(), String> {
        let call = ToolCall {
            id: format!("guided{:03}", self.context.messages().len()),
            name: "apply_patch".to_owned(),
            arguments: json!({ "patch": patch }).to_string(),
        };
        self.reply_with(AssistantMessage { calls: vec![call.clone()], ..Default::default() });
        self.run_calls(&[call]).await;
        self.last_failure.take().map_or(Ok(()), Err)
    }

    /// Ends the agent's turn with the host's account of the work, for the user and for later requests.
    pub fn conclude(&mut self, text: &str) {
        self.run.emit(EventKind::TextDelta { agent: self.id, text: text.to_owned() });
        self.reply_with(AssistantMessage { text: text.to_owned(), ..Default::default() });
    }

    fn reply_with(&mut self, message: AssistantMessage) {
        self.record(EventKind::ModelReplied(ModelReplied {
            agent: self.id,
            step: self.step,
            message,
        }));
    }
}
