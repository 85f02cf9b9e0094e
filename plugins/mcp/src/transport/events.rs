//! Server-sent events, and what it takes to resume a stream of them.

use std::time::Duration;

use serde_json::Value;

use super::lines::Lines;
use super::{MESSAGE_BYTES, messages};
use crate::fault::Fault;

#[derive(Default)]
pub struct Events {
    lines: Lines,
    data: Vec<u8>,
    /// The id of the event that is arriving, which counts once that is whole.
    next_id: Option<String>,
    pub last_id: Option<String>,
    pub retry: Option<Duration>,
}

impl Events {
    pub fn feed(&mut self, bytes: &[u8]) -> Result<Vec<Value>, Fault> {
        let mut found = Vec::new();
        for line in self.lines.feed(bytes)? {
            let line = String::from_utf8_lossy(&line);
            match line.split_once(':').map(|(field, value)| (field, value.trim_start())) {
                Some(("data", data)) if self.data.len() + data.len() > MESSAGE_BYTES => {
                    return Err(Fault::TooLarge);
                }
                Some(("data", data)) => self.data.extend(data.bytes().chain([b'\n'])),
                Some(("id", id)) => self.next_id = Some(id.to_owned()),
                Some(("retry", wait)) => {
                    self.retry = wait.parse::<u32>().ok().map(|ms| Duration::from_millis(ms.into()))
                }
                None if line.is_empty() => {
                    self.last_id = self.next_id.take().or(self.last_id.take());
                    found.extend(messages(&std::mem::take(&mut self.data)));
                }
                _ => {}
            }
        }
        Ok(found)
    }

    /// For the stream that continues this one. An event that was cut short is sent again.
    pub fn resumed(&self) -> Self {
        Self { last_id: self.last_id.clone(), retry: self.retry, ..Self::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_gives_the_same_messages_however_it_is_cut() {
        let stream = "\u{feff}id: 1\r\nretry: 20\r\ndata:\r\n\r\n: hello\n\nevent: message\n\
            data: {\"jsonrpc\":\"2.0\",\ndata: \"method\":\"é\"}\n\nid: 2\ndata: {";
        for size in 1..stream.len() {
            let mut events = Events::default();
            let pieces = stream.as_bytes().chunks(size);
            let found: Vec<_> = pieces.flat_map(|piece| events.feed(piece).unwrap()).collect();
            assert_eq!(found, [serde_json::json!({ "jsonrpc": "2.0", "method": "é" })]);
            assert_eq!(events.last_id.as_deref(), Some("1"));
            assert_eq!(events.retry, Some(Duration::from_millis(20)));
        }
    }
}
