//! A reply that is wanted exactly as it was generated, since code depends on its whitespace.

use deepreef_protocol::Token;
use serde_json::Value;

/// The text and the tokens of such a reply, as far as they have arrived.
#[derive(Default)]
pub struct Verbatim {
    text: String,
    tokens: Vec<Token>,
}

impl Verbatim {
    pub fn push_text(&mut self, text: &str) {
        self.text.push_str(text);
    }

    /// Takes in a choice's `logprobs`.
    pub fn push_tokens(&mut self, logprobs: &Value) {
        let choice = |choice: &Value| {
            Some((choice["token"].as_str()?.to_owned(), choice["logprob"].as_f64()?.exp()))
        };
        let token = |token: &Value| {
            let choices = token["top_logprobs"].as_array()?.iter().filter_map(choice).collect();
            Some(Token { text: token["token"].as_str()?.to_owned(), choices })
        };
        self.tokens.extend(logprobs["content"].as_array().into_iter().flatten().filter_map(token));
    }

    /// What follows `prefill`, which some servers send back as the start of the reply.
    pub fn finish(self, prefill: &str) -> (String, Vec<Token>) {
        (self.text.strip_prefix(prefill).unwrap_or(&self.text).to_owned(), self.tokens)
    }
}
