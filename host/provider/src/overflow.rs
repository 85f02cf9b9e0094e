//! Notices a request that did not fit when the server does not say so.

use deepreef_protocol::{Finish, Message, ModelErrorKind, Reply, Request};

use crate::dialect::SilentOverflow;
use crate::failure::Failure;

/// Code and prose stay well under this, so a request that is longer still cannot fit.
const MOST_BYTES_PER_TOKEN: f64 = 6.0;
const FEWEST_BYTES_PER_TOKEN: f64 = 2.0;
const USUAL_BYTES_PER_TOKEN: f64 = 4.5;
/// A count this far under the estimate is a loss, not a poor estimate.
const LEAST_SHARE_REPORTED: f64 = 0.9;

#[derive(Debug, Clone, Copy)]
pub struct OverflowWatch {
    habit: Option<SilentOverflow>,
    window: Option<u32>,
    /// As measured on the last request that arrived whole.
    bytes_per_token: f64,
}

impl OverflowWatch {
    pub fn new(habit: Option<SilentOverflow>, window: Option<u32>) -> Self {
        Self { habit, window, bytes_per_token: USUAL_BYTES_PER_TOKEN }
    }

    /// Refuses a request that the server would surely cut.
    pub fn before(&self, request: &Request) -> Result<(), Failure> {
        if self.habit == Some(SilentOverflow::DropsHistory)
            && let Some(window) = self.window
            && text_bytes(request) / MOST_BYTES_PER_TOKEN > f64::from(window)
        {
            return Err(self.failure("the server would drop part of the conversation"));
        }
        Ok(())
    }

    /// Refuses a reply that was written without sight of the whole request.
    pub fn after(&mut self, request: &Request, reply: &Reply) -> Result<(), Failure> {
        let (Some(window), Some(usage)) = (self.window.map(f64::from), reply.usage) else {
            return Ok(());
        };
        let reported = usage.input_tokens as f64;
        if reply.finish == Finish::Length && usage.output_tokens == 0 && reported >= window * 0.99 {
            return Err(self.failure("the request left no room for a reply"));
        }
        let was_cut = match self.habit {
            Some(SilentOverflow::Answers) => reported > window,
            Some(SilentOverflow::DropsHistory) if reported > 0.0 => {
                let bytes = text_bytes(request);
                let expected = bytes / self.bytes_per_token;
                let was_cut = reported >= window
                    || (expected > window && reported < expected * LEAST_SHARE_REPORTED);
                if !was_cut {
                    self.bytes_per_token =
                        (bytes / reported).clamp(FEWEST_BYTES_PER_TOKEN, MOST_BYTES_PER_TOKEN);
                }
                was_cut
            }
            _ => false,
        };
        if was_cut {
            Err(self.failure("the server dropped part of the conversation"))
        } else {
            Ok(())
        }
    }

    fn failure(&self, what: &str) -> Failure {
        let cause = format!("{what}: the window is {} tokens", self.window.unwrap_or_default());
        Failure::new(ModelErrorKind::ContextOverflow { window: self.window }, cause)
    }
}

/// The text that surely reaches the model. Reasoning is left out, as templates often drop it.
fn text_bytes(request: &Request) -> f64 {
    let tools = request
        .offered
        .iter()
        .map(|tool| tool.name.len() + tool.description.len() + tool.parameters.to_string().len());
    let messages = request.messages.iter().map(|message| match message {
        Message::User(user) => user.text.len(),
        Message::Tool { text, .. } => text.len(),
        Message::Assistant(assistant) => {
            let calls = assistant.calls.iter().map(|call| call.name.len() + call.arguments.len());
            assistant.text.len() + calls.sum::<usize>()
        }
    });
    (request.system.len() + tools.chain(messages).sum::<usize>()) as f64
}
