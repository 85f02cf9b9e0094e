//! Cuts a response body into JSON chunks, whatever its content type claims.
//!
//! A conforming SSE parser is too strict here: servers leave out blank lines, glue frames
//! together, end without a newline, or answer a streaming request with one plain object.

use std::mem::take;

use deepreef_protocol::ModelErrorKind;
use serde_json::Value;

use super::nesting::Nesting;
use crate::failure::Failure;

const MAX_FRAME_BYTES: usize = 16 << 20;
/// How many places in a broken line are tried as the start of a frame that was glued on.
const MAX_GLUE_POINTS: usize = 8;

pub enum Frame {
    Chunk(Value),
    Done,
    /// The data of an `error` event.
    Error(String),
    /// A frame that was cut short.
    Lost,
    /// A whole body that is not a reply at all.
    Foreign(String),
}

#[derive(Default)]
pub struct Frames {
    line: Vec<u8>,
    /// Data that is not yet whole JSON: an event may spread it over several lines.
    data: String,
    nesting: Nesting,
    is_error_event: bool,
    /// Lines that are not SSE.
    plain: String,
    ready: Vec<Frame>,
}

impl Frames {
    pub fn push(&mut self, mut bytes: &[u8]) -> Result<Vec<Frame>, Failure> {
        while let Some(end) = memchr::memchr(b'\n', bytes) {
            self.line.extend_from_slice(&bytes[..end]);
            self.end_line();
            bytes = &bytes[end + 1..];
        }
        self.line.extend_from_slice(bytes);
        if self.line.len() + self.data.len() + self.plain.len() > MAX_FRAME_BYTES {
            let cause = format!("the server sent a frame of over {} MiB", MAX_FRAME_BYTES >> 20);
            return Err(Failure::new(ModelErrorKind::Rejected, cause));
        }
        Ok(take(&mut self.ready))
    }

    pub fn finish(&mut self) -> Vec<Frame> {
        self.end_line();
        self.end_event();
        let plain = take(&mut self.plain);
        match serde_json::from_str::<Value>(&plain) {
            Ok(whole) if whole["choices"].is_array() || !whole["error"].is_null() => {
                self.ready.extend([Frame::Chunk(whole), Frame::Done]);
            }
            // Nothing, or an object that was cut short.
            Err(error) if error.is_eof() => {}
            _ => self.ready.push(Frame::Foreign(plain)),
        }
        take(&mut self.ready)
    }

    fn end_line(&mut self) {
        let bytes = take(&mut self.line);
        let line = String::from_utf8_lossy(&bytes);
        let line = line.trim_start_matches('\u{feff}').trim_end_matches('\r');
        match line.split_once(':') {
            Some(("data", data)) => {
                self.plain.clear();
                self.add_data(data.trim());
            }
            Some(("event", name)) => self.is_error_event = name.trim() == "error",
            Some(("error", data)) => self.ready.push(Frame::Error(data.to_owned())),
            Some(("" | "id" | "retry", _)) => {}
            _ if line.is_empty() => self.end_event(),
            _ => self.plain.push_str(line),
        }
    }

    fn add_data(&mut self, data: &str) {
        if data.is_empty() {
            return;
        }
        let had_part = !self.data.is_empty();
        self.data.push_str(data);
        if self.is_error_event {
            return;
        }
        if had_part {
            self.nesting.push(data);
        }
        if let Some(frame) =
            (!had_part || !self.nesting.is_open()).then(|| parse(&self.data)).flatten()
        {
            self.ready.push(frame);
        } else if let Some(frame) = had_part.then(|| parse(data)).flatten() {
            self.ready.extend([Frame::Lost, frame]);
        } else if let Some(frames) = unglue(data) {
            self.ready.extend(frames);
        } else {
            if !had_part {
                self.nesting = Nesting::default();
                self.nesting.push(data);
            }
            return;
        }
        self.data.clear();
    }

    fn end_event(&mut self) {
        let data = take(&mut self.data);
        if take(&mut self.is_error_event) {
            self.ready.push(Frame::Error(data));
        } else if data.starts_with('{') {
            self.ready.push(Frame::Lost);
        }
    }
}

fn parse(data: &str) -> Option<Frame> {
    match data.trim() {
        "[DONE]" => Some(Frame::Done),
        data => serde_json::from_str(data).ok().filter(Value::is_object).map(Frame::Chunk),
    }
}

/// Splits a line in which a second frame follows a first, whole or not.
fn unglue(data: &str) -> Option<[Frame; 2]> {
    data.match_indices("data:").take(MAX_GLUE_POINTS).find_map(|(at, label)| {
        let second = parse(&data[at + label.len()..])?;
        Some([parse(&data[..at]).unwrap_or(Frame::Lost), second])
    })
}
