//! Streamable HTTP: a POST for each message, answered by one body or by a stream of events.

use std::time::Duration;

use deepreef_sdk::declared;
use deepreef_sdk::http::Response;
use serde_json::Value;

use super::events::Events;
use super::{Deadline, MESSAGE_BYTES, Transport, messages};
use crate::content::first_words;
use crate::fault::Fault;

const EVENTS: &str = "text/event-stream";
/// Two responses cannot be awaited at once, so they take turns.
const TURN: Duration = Duration::from_millis(100);
/// For what the client can do without: an error's body, unasked messages, and ending a session.
const BRIEFLY: Duration = Duration::from_secs(1);
const RETRY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Http {
    session: Option<String>,
    version: Option<String>,
    answer: Option<Answer>,
    /// What the server says outside any request.
    unasked: Unasked,
}

#[derive(Default)]
enum Unasked {
    #[default]
    NotOffered,
    Open(Box<Response>, Events),
    /// Servers and proxies close a stream that has been idle.
    Ended,
}

enum Answer {
    Body(Response, Vec<u8>),
    Stream(Response, Events),
    /// A stream that ended early, and when to ask for the rest of it.
    Interrupted(Deadline, Events),
}

impl Http {
    fn request(
        &self,
        method: &str,
        own: &[(&str, &str)],
        body: Option<&[u8]>,
        deadline: Deadline,
    ) -> Result<Response, Fault> {
        let session = self.session.as_deref().map(|id| ("mcp-session-id", id));
        let version = self.version.as_deref().map(|version| ("mcp-protocol-version", version));
        let headers = own.iter().copied().chain(session).chain(version);
        let headers: Vec<_> = headers.map(|(name, value)| (name.into(), value.into())).collect();
        Ok(declared::send(method, &headers, body, deadline.millis())?)
    }

    fn open_stream(&self, after: Option<&str>, deadline: Deadline) -> Result<Response, Fault> {
        let mut headers = vec![("accept", EVENTS)];
        headers.extend(after.map(|id| ("last-event-id", id)));
        let response = self.request("GET", &headers, None, deadline)?;
        // Never `Expired`: the request that this stream answers has been taken, and must not be sent again.
        if response.status() == 200 && is_stream(&response) { Ok(response) } else { Err(cut()) }
    }

    fn refusal(&self, response: &Response) -> Fault {
        let body = response.read(Deadline::after(BRIEFLY).millis()).ok().flatten();
        let (status, body) = (response.status(), body.unwrap_or_default());
        let body = first_words(&String::from_utf8_lossy(&body), 300);
        let advice = match (status, &self.session) {
            (404, Some(_)) => return Fault::Expired,
            // Servers modelled on the reference examples say it this way.
            (400, Some(_)) if body.to_lowercase().contains("session id") => return Fault::Expired,
            (401 | 403, _) => {
                " It needs a token under `headers` in its config; OAuth is not supported."
            }
            (404 | 405, None) => {
                " Its url must be that of streamable HTTP, and not of the older SSE."
            }
            _ => "",
        };
        Fault::refused(format!("It answered HTTP {status}.{advice} {body}").trim_end())
    }

    /// Reads on, and keeps the answer unless it is at its end.
    fn advance(&mut self, answer: Answer, deadline: Deadline) -> Result<Vec<Value>, Fault> {
        let (turn, mut found) = (deadline.min(Deadline::after(TURN)), Vec::new());
        self.answer = Some(match answer {
            Answer::Body(response, mut body) => {
                let Some(bytes) = response.read(turn.millis())? else { return Ok(messages(&body)) };
                body.extend(bytes);
                if body.len() > MESSAGE_BYTES {
                    return Err(Fault::TooLarge);
                }
                Answer::Body(response, body)
            }
            Answer::Stream(response, mut events) => match response.read(turn.millis()) {
                Ok(Some(bytes)) => {
                    found = events.feed(&bytes)?;
                    Answer::Stream(response, events)
                }
                _ if events.last_id.is_none() => return Err(cut()),
                _ => Answer::Interrupted(
                    Deadline::after(events.retry.unwrap_or(RETRY)),
                    events.resumed(),
                ),
            },
            Answer::Interrupted(until, events) if until.millis() == 0 => {
                Answer::Stream(self.open_stream(events.last_id.as_deref(), deadline)?, events)
            }
            Answer::Interrupted(until, events) => {
                std::thread::sleep(Duration::from_millis(turn.min(until).millis().into()));
                Answer::Interrupted(until, events)
            }
        });
        Ok(found)
    }

    fn overhear(&mut self) -> Vec<Value> {
        let Unasked::Open(response, events) = &mut self.unasked else { return Vec::new() };
        let found = response.read(0).ok().flatten().and_then(|bytes| events.feed(&bytes).ok());
        found.unwrap_or_else(|| {
            self.unasked = Unasked::Ended;
            Vec::new()
        })
    }
}

impl Transport for Http {
    fn send(&mut self, message: &Value, deadline: Deadline) -> Result<(), Fault> {
        let headers = [
            ("content-type", "application/json"),
            ("accept", "application/json, text/event-stream"),
        ];
        let body = message.to_string();
        let response = self.request("POST", &headers, Some(body.as_bytes()), deadline)?;
        if !(200..300).contains(&response.status()) {
            return Err(self.refusal(&response));
        }
        if message["method"] == "initialize" {
            self.session = response.header("mcp-session-id");
        }
        if message.get("method").is_some() && message.get("id").is_some() {
            self.answer = Some(match is_stream(&response) {
                true => Answer::Stream(response, Events::default()),
                false => Answer::Body(response, Vec::new()),
            });
        }
        Ok(())
    }

    fn receive(&mut self, deadline: Deadline) -> Result<Vec<Value>, Fault> {
        let mut found = match self.answer.take() {
            Some(answer) => self.advance(answer, deadline)?,
            None if deadline.millis() > 0 => {
                return Err(Fault::Lost("What it sent is not an MCP answer.".to_owned()));
            }
            None => Vec::new(),
        };
        if found.is_empty() {
            found = self.overhear();
        }
        Ok(found)
    }

    fn agree(&mut self, version: &str) {
        self.version = Some(version.to_owned());
    }

    fn listen(&mut self) {
        let stream = self.open_stream(None, Deadline::after(BRIEFLY));
        self.unasked =
            stream.map_or(Unasked::NotOffered, |it| Unasked::Open(it.into(), Events::default()));
    }

    fn has_stopped_listening(&self) -> bool {
        matches!(self.unasked, Unasked::Ended)
    }

    fn settle(&mut self) {
        self.answer = None;
    }
}

/// A server may keep a process for each session until it is told.
impl Drop for Http {
    fn drop(&mut self) {
        if self.session.is_some() {
            self.request("DELETE", &[], None, Deadline::after(BRIEFLY)).ok();
        }
    }
}

fn is_stream(response: &Response) -> bool {
    response.header("content-type").is_some_and(|kind| kind.to_lowercase().starts_with(EVENTS))
}

fn cut() -> Fault {
    Fault::Lost("Its answer was cut off.".to_owned())
}
