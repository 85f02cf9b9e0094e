//! Asking the model: for the next step, or aside and without tools.

use std::time::Instant;

use deepreef_protocol::{
    EventKind, Finish, Message, ModelError, ModelErrorKind, Reply, Request, StreamUpdate, Usage,
};
use tracing::Instrument;

use super::{Agent, prompt};
use crate::context::tokens;
use crate::run::{Stop, millis};

/// How often a request that the server finds too large is shrunk and sent again.
const OVERFLOW_RETRIES: u32 = 4;

/// The outer error ends the run. The inner one is the model's, and may be survived.
pub type Asked = Result<Result<Reply, ModelError>, Stop>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Text {
    Streamed,
    Buffered,
}

impl Agent {
    pub(super) async fn next_reply(&mut self) -> Asked {
        let mut overflows = 0;
        loop {
            self.make_room().await?;
            // A compaction that could not be logged has ended the run.
            self.run.may_act()?;
            let weight = self.context.weight();
            let request = Request {
                system: &self.system,
                offered: &self.menu.offered,
                indexed: &self.menu.indexed,
                messages: self.context.messages(),
                max_output: self.gauge.output_allowance(weight),
                sampling: None,
            };
            match self.ask(request, Text::Streamed).await? {
                Err(ModelError { kind: ModelErrorKind::ContextOverflow { window }, message })
                    if overflows < OVERFLOW_RETRIES =>
                {
                    overflows += 1;
                    self.run.session.journal.notice(message);
                    self.gauge.overflowed(weight, window);
                }
                result => {
                    if let Ok(Reply { usage: Some(usage), .. }) = &result {
                        self.gauge.correct(weight, usage.input_tokens);
                    }
                    return Ok(result);
                }
            }
        }
    }

    /// A request without tools whose reply is not shown. `Err` says why there is no clean text.
    pub(super) async fn ask_aside(
        &self,
        system: &str,
        messages: &[Message],
        max_output: Option<u32>,
    ) -> Result<Result<String, String>, Stop> {
        let request = Request {
            system,
            offered: &[],
            indexed: &self.menu.indexed,
            messages,
            max_output,
            sampling: None,
        };
        Ok(match self.ask(request, Text::Buffered).await? {
            Err(error) => Err(error.message),
            Ok(reply) if reply.finish == Finish::StrayCall || !reply.message.calls.is_empty() => {
                Err("the model tried to call a tool instead".to_owned())
            }
            Ok(reply) if reply.message.text.trim().is_empty() => {
                Err("the reply was empty".to_owned())
            }
            Ok(reply) => Ok(reply.message.text),
        })
    }

    /// The model's own account of a stalled turn. The request is scratch: the context does not keep it.
    pub(super) async fn closing_summary(&mut self, reason: &str) -> Result<String, Stop> {
        self.make_room().await?;
        let mut messages = self.context.messages().to_vec();
        messages.push(Message::user(prompt::closing(reason)));
        let max_output = self.gauge.output_allowance(tokens::of_messages(&messages));
        let summary = self.ask_aside(&self.system, &messages, max_output).await?;
        Ok(summary.unwrap_or_else(|why| {
            format!("Stopped: {reason}. There is no summary: {}.", why.trim_end_matches('.'))
        }))
    }

    pub(super) async fn ask(&self, request: Request<'_>, text: Text) -> Asked {
        let (agent, step, model) = (self.id, self.step, self.model.profile().name.clone());
        let mut on_update = |update| {
            self.run.emit(match update {
                StreamUpdate::Text(_) | StreamUpdate::Reasoning(_) if text == Text::Buffered => {
                    return;
                }
                StreamUpdate::Text(text) => EventKind::TextDelta { agent, text },
                StreamUpdate::Reasoning(text) => EventKind::ReasoningDelta { agent, text },
                StreamUpdate::Waiting(time) => {
                    EventKind::Waiting { agent, seconds: time.as_secs() }
                }
                StreamUpdate::Retrying { attempt, delay, cause } => {
                    // Clients put it in a sentence of their own.
                    let cause = cause.trim_end_matches('.').to_owned();
                    EventKind::Retrying { agent, attempt, delay_ms: millis(delay), cause }
                }
            });
        };
        let span = tracing::info_span!("request", %agent, model, step);
        let started = Instant::now();
        let reply = self.model.complete(request, &mut on_update).instrument(span);
        let result = self.run.unless_cancelled(reply).await?;

        let duration_ms = millis(started.elapsed());
        match &result {
            Ok(reply) => {
                // Budgets must bind even where the server keeps no count.
                let usage = reply.usage.unwrap_or_else(|| Usage {
                    input_tokens: tokens::of_prefix(request.system, request.offered)
                        + tokens::of_messages(request.messages),
                    output_tokens: tokens::of_reply(&reply.message),
                    ..Usage::default()
                });
                self.run.emit(EventKind::UsageRecorded {
                    agent,
                    step,
                    model: model.clone(),
                    usage,
                    estimated: reply.usage.is_none(),
                    duration_ms,
                });
                self.run.charge(agent, &model, usage)?;
            }
            Err(error) => {
                let cause = error.message.clone();
                self.run.emit(EventKind::RequestFailed { agent, step, model, cause, duration_ms });
            }
        }
        Ok(result)
    }
}
