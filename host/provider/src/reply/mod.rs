//! Puts a reply together from the bytes of a response. There is no I/O here.
//!
//! Chunks are read as loose JSON values, because for every field some server sends null, an empty
//! string or another type.

mod answer;
mod calls;
mod frames;
mod ids;
mod nesting;
mod reasoning;
mod repetition;
mod verbatim;

use deepreef_protocol::{
    AssistantMessage, Finish, Harness, ModelErrorKind as Kind, Reply, Request, StreamUpdate, Usage,
};
use serde_json::Value;

use self::answer::AnswerDecoder;
use self::calls::Calls;
use self::frames::{Frame, Frames};
pub use self::ids::{is_short_id, short_id};
use self::reasoning::Reasoning;
use self::repetition::Repetition;
use self::verbatim::Verbatim;
use crate::Dialect;
use crate::dialect::SilentOverflow;
use crate::failure::Failure;
use crate::leak::{Scanner, Tools};

/// Several times what the largest output cap allows.
const MAX_REPLY_BYTES: usize = 8 << 20;

pub type OnUpdate<'a> = &'a mut (dyn FnMut(StreamUpdate) + Send);

pub struct Assembler<'a> {
    request: Request<'a>,
    dialect: &'a Dialect,
    frames: Frames,
    answer: Option<AnswerDecoder>,
    /// Takes the text in the place of `answer` and `content`.
    verbatim: Option<Verbatim>,
    content: Scanner<'a>,
    reasoning: Reasoning,
    thoughts: Scanner<'a>,
    /// For the content and for the reasoning; `None` under the loose harness.
    repetition: Option<[Repetition; 2]>,
    text_size: usize,
    calls: Calls,
    usage: Option<Usage>,
    cost: Option<f64>,
    finish_reason: Option<String>,
    saw_chunk: bool,
    done: bool,
}

impl<'a> Assembler<'a> {
    /// `prompted` tells that the model was asked to wrap its answer in JSON.
    pub fn new(
        request: Request<'a>,
        dialect: &'a Dialect,
        harness: Harness,
        prompted: bool,
    ) -> Self {
        let tools = Tools { offered: request.offered, indexed: request.indexed };
        Self {
            request,
            dialect,
            frames: Frames::default(),
            answer: prompted.then(AnswerDecoder::default),
            verbatim: request.sampling.map(|_| Verbatim::default()),
            content: Scanner::for_content(tools),
            reasoning: Reasoning::default(),
            thoughts: Scanner::for_reasoning(tools),
            repetition: (harness != Harness::Loose).then(Default::default),
            text_size: 0,
            calls: Calls::default(),
            usage: None,
            cost: None,
            finish_reason: None,
            saw_chunk: false,
            done: false,
        }
    }

    /// How many bytes of text, reasoning and calls have arrived.
    pub fn size(&self) -> usize {
        self.text_size + self.reasoning.details_size() + self.calls.size()
    }

    pub fn has_finish_reason(&self) -> bool {
        self.finish_reason.is_some()
    }

    /// Whether the server has said `[DONE]`.
    pub fn is_done(&self) -> bool {
        self.done
    }

    pub fn push(&mut self, bytes: &[u8], on_update: OnUpdate) -> Result<(), Failure> {
        self.frames.push(bytes)?.into_iter().try_for_each(|frame| self.frame(frame, on_update))
    }

    pub fn end_of_body(&mut self, on_update: OnUpdate) -> Result<(), Failure> {
        self.frames.finish().into_iter().try_for_each(|frame| self.frame(frame, on_update))
    }

    fn frame(&mut self, frame: Frame, on_update: OnUpdate) -> Result<(), Failure> {
        match frame {
            // What follows the end is read only if it arrives with it, so it may add no more than a bill.
            Frame::Chunk(chunk) if self.done => self.bill(&chunk),
            _ if self.done => {}
            Frame::Chunk(chunk) => self.chunk(&chunk, on_update)?,
            Frame::Done => self.done = true,
            Frame::Error(body) => {
                return Err(Failure::from_server(None, None, &body, self.dialect));
            }
            // Text can lose a word. Arguments that lost a piece may still parse, and do harm.
            Frame::Lost if self.calls.size() > 0 || self.content.is_holding() => {
                return Err(Failure::passing("part of a tool call was lost on the way"));
            }
            Frame::Lost => {}
            Frame::Foreign(body) => {
                return Err(Failure {
                    advice: Some("Check base_url: it usually ends in /v1."),
                    ..Failure::new(Kind::Rejected, format!("this is not a chat reply: {body}"))
                });
            }
        }
        if self.size() > MAX_REPLY_BYTES {
            let cause = format!("the reply passed {} MiB without ending", MAX_REPLY_BYTES >> 20);
            return Err(Failure::new(Kind::Repeating, cause));
        }
        Ok(())
    }

    fn chunk(&mut self, chunk: &Value, on_update: OnUpdate) -> Result<(), Failure> {
        self.saw_chunk = true;
        let choice = &chunk["choices"][0];
        if let Some(failed) = [chunk, choice].into_iter().find(|it| !it["error"].is_null()) {
            return Err(Failure::from_server(None, None, &failed.to_string(), self.dialect));
        }
        let delta = if choice["delta"].is_object() { &choice["delta"] } else { &choice["message"] };
        let thought = self.reasoning.push(delta);
        self.thought(thought, on_update)?;
        match &delta["content"] {
            Value::String(text) => self.text(text, on_update)?,
            Value::Array(parts) => {
                for part in parts {
                    let nested = part["thinking"][0]["text"].as_str();
                    self.thought(part["thinking"].as_str().or(nested).unwrap_or(""), on_update)?;
                    self.text(part["text"].as_str().or(part.as_str()).unwrap_or(""), on_update)?;
                }
            }
            _ => {}
        }
        self.calls.push(delta);
        if let Some(verbatim) = &mut self.verbatim {
            verbatim.push_tokens(&choice["logprobs"]);
        }

        if let Some(reason) = non_empty(&choice["finish_reason"]) {
            self.finish_reason = Some(reason.to_owned());
        }
        self.bill(chunk);
        Ok(())
    }

    fn bill(&mut self, chunk: &Value) {
        let choice = &chunk["choices"][0];
        self.usage = usage(&chunk["usage"]).or_else(|| usage(&choice["usage"])).or(self.usage);
        let cost = |cost: &Value| cost.as_f64().or_else(|| cost.as_str()?.parse().ok());
        self.cost = cost(&chunk["usage"]["cost"]).or_else(|| cost(&chunk["cost"])).or(self.cost);
    }

    fn text(&mut self, text: &str, on_update: OnUpdate) -> Result<(), Failure> {
        self.text_size += text.len();
        match (&mut self.verbatim, &mut self.answer) {
            (Some(verbatim), _) => verbatim.push_text(text),
            (None, Some(answer)) => self.content.push(&answer.push(text), on_update),
            (None, None) => self.content.push(text, on_update),
        }
        self.repetition.as_mut().map_or(Ok(()), |[content, _]| content.push(text))
    }

    fn thought(&mut self, text: &str, on_update: OnUpdate) -> Result<(), Failure> {
        self.text_size += text.len();
        self.thoughts.push(text, on_update);
        self.repetition.as_mut().map_or(Ok(()), |[_, reasoning]| reasoning.push(text))
    }

    pub fn finish(mut self, on_update: OnUpdate) -> Result<Reply, Failure> {
        let hit_limit = self.ending()?;
        if let Some(answer) = self.answer {
            self.content.push(&answer.finish(), on_update);
        }
        let thoughts = self.thoughts.finish(on_update);
        let content = self.content.finish(on_update);
        let native = self.calls.finish(hit_limit)?;

        let mut stray = native.nameless || (content.stray && native.whole.is_empty());
        let mut calls = if native.whole.is_empty() { content.calls } else { native.whole };
        // A call inside reasoning is only a thought, unless the reply holds nothing else.
        if calls.is_empty() && content.text.is_empty() && !stray && !hit_limit {
            calls = [thoughts.thought_calls, content.thought_calls].concat();
        }
        if self.request.offered.is_empty() {
            stray |= !std::mem::take(&mut calls).is_empty();
        }
        ids::make_unique(&mut calls, self.request.messages);
        let finish = match () {
            () if hit_limit => Finish::Length,
            () if stray => Finish::StrayCall,
            () => Finish::Complete,
        };
        let (text, tokens) = match self.verbatim.zip(self.request.sampling) {
            Some((verbatim, sampling)) => verbatim.finish(sampling.prefill),
            None => (content.text, Vec::new()),
        };
        let message = AssistantMessage {
            text,
            reasoning: thoughts.reasoning + &content.reasoning,
            reasoning_details: self.reasoning.into_details(),
            calls,
        };
        let usage = self.usage.map(|usage| Usage { cost: self.cost, ..usage });
        Ok(Reply { message, finish, usage, tokens })
    }

    /// Whether the output limit ended the reply, or why it has no proper end.
    fn ending(&self) -> Result<bool, Failure> {
        let overflow = |cause| Failure::new(Kind::ContextOverflow { window: None }, cause);
        let empty_is_overflow = self.dialect.silent_overflow == Some(SilentOverflow::SendsNothing);
        match self.finish_reason.as_deref() {
            Some("length" | "max_tokens") => Ok(true),
            Some("model_context_window_exceeded") => Err(overflow("the window is full")),
            Some("content_filter" | "sensitive") => {
                Err(Failure::new(Kind::Rejected, "the provider's content filter ended the reply"))
            }
            Some(why @ ("error" | "network_error" | "abort" | "insufficient_system_resource")) => {
                Err(Failure::passing(format!("the server ended the reply with `{why}`")))
            }
            None if !self.saw_chunk && empty_is_overflow => {
                Err(overflow("the server sent nothing, as it does when a request does not fit"))
            }
            None if !self.done => Err(Failure::passing("the stream ended before the reply did")),
            _ => Ok(false),
        }
    }
}

fn usage(usage: &Value) -> Option<Usage> {
    let cached =
        ["/prompt_tokens_details/cached_tokens", "/prompt_cache_hit_tokens", "/cached_tokens"];
    Some(Usage {
        input_tokens: usage["prompt_tokens"].as_u64()?,
        cached_tokens: cached
            .iter()
            .filter_map(|at| usage.pointer(at)?.as_u64())
            .max()
            .unwrap_or(0),
        output_tokens: usage["completion_tokens"].as_u64().unwrap_or(0),
        cost: None,
    })
}

fn non_empty(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}
