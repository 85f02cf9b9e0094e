//! The port through which the engine talks to a language model.

use std::ops::AddAssign;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{AssistantMessage, BoxFuture, Message, ToolSpec};

pub trait Model: Send + Sync {
    fn profile(&self) -> &ModelProfile;

    /// Asks for one reply, telling `on_update` of its progress. Dropping the future cancels it.
    fn complete<'a>(
        &'a self,
        request: Request<'a>,
        on_update: &'a mut (dyn FnMut(StreamUpdate) + Send),
    ) -> BoxFuture<'a, Result<Reply, ModelError>>;
}

/// What is known of a model before the first request.
#[derive(Debug, Clone, PartialEq)]
pub struct ModelProfile {
    /// `provider/model`.
    pub name: String,
    /// Prompt and reply together, in tokens. `None` when neither config nor server says.
    pub context_window: Option<u32>,
    pub max_output: Option<u32>,
    /// False only when the model is known not to take them.
    pub takes_images: bool,
    pub harness: Harness,
    /// The server lets a reply be started for the model.
    pub takes_prefill: bool,
    /// Tells the user how to enlarge the window, where that is in their hands.
    pub window_advice: Option<String>,
}

/// How firmly the host holds a model's hand.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Harness {
    /// The host finds the code to change and checks each try, and the model only writes code.
    /// Any other work goes as under `Normal`.
    Guided,
    /// One call a step, a read before any edit, and constrained replies where the server has them.
    Strict,
    #[default]
    Normal,
    /// Call recovery and argument repair only.
    Loose,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Thinking {
    #[default]
    Off,
    High,
    Max,
}

#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    pub system: &'a str,
    /// The tools listed in the request. When empty, the reply is text only.
    pub offered: &'a [ToolSpec],
    /// Installed tools that are not listed, but that a call leaked as text may still name.
    pub indexed: &'a [ToolSpec],
    pub messages: &'a [Message],
    /// What is left of the window for the reply, where that is less than the model's own limit.
    pub max_output: Option<u32>,
    /// Asks for text exactly as it was generated, with no search for calls in it.
    pub sampling: Option<Sampling<'a>>,
}

/// How a reply of plain text is to be generated.
#[derive(Debug, Clone, Copy)]
pub struct Sampling<'a> {
    /// The start of the reply, for a model that takes a prefill. The reply's text goes on from it.
    pub prefill: &'a str,
    /// The reply ends before this text.
    pub stop: &'a str,
    pub temperature: f64,
    /// Asks for [`Reply::tokens`], where the server has them.
    pub wants_tokens: bool,
}

/// A generated token, and the likeliest ones in its place.
#[derive(Debug, Clone, PartialEq)]
pub struct Token {
    pub text: String,
    /// Each with its probability, likeliest first. The token itself is usually among them.
    pub choices: Vec<(String, f64)>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum StreamUpdate {
    /// Text fit to show: never the markup of a leaked call.
    Text(String),
    Reasoning(String),
    /// The server has sent nothing of the reply for this long.
    Waiting(Duration),
    Retrying {
        attempt: u32,
        delay: Duration,
        cause: String,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Reply {
    /// Holds whole calls only.
    pub message: AssistantMessage,
    pub finish: Finish,
    /// `None` when the server reported none.
    pub usage: Option<Usage>,
    /// Empty unless they were asked for.
    pub tokens: Vec<Token>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Finish {
    Complete,
    /// The output limit ended the reply. A call that it cut short was dropped.
    Length,
    /// The text held call markup that could not be run, or the request offered no tools.
    /// The markup was dropped, and any sound calls beside it were kept.
    StrayCall,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    /// Includes the cached ones.
    pub input_tokens: u64,
    pub cached_tokens: u64,
    pub output_tokens: u64,
    /// In US dollars; `None` when the price is not known.
    pub cost: Option<f64>,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens += other.input_tokens;
        self.cached_tokens += other.cached_tokens;
        self.output_tokens += other.output_tokens;
        self.cost = [self.cost, other.cost].into_iter().flatten().reduce(|a, b| a + b);
    }
}

/// A request that gave no reply, after any retries that could help.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct ModelError {
    pub kind: ModelErrorKind,
    /// Names the cause and what to do about it. Never holds a key.
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ModelErrorKind {
    /// The stream broke after part of the reply arrived, so asking again unchanged would be blind.
    Interrupted,
    /// The reply repeated itself without end and was abandoned.
    Repeating,
    /// The request did not fit, or the server dropped part of it to make it fit.
    ContextOverflow {
        window: Option<u32>,
    },
    OutOfMoney,
    BadKey,
    /// A passing fault outlasted the retries.
    Unavailable,
    /// The server refused the request for a reason that a retry cannot mend.
    Rejected,
}
