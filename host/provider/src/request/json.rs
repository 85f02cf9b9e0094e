//! Compact JSON written in order, with no tree in between.

use serde::Serialize;

#[derive(Default)]
pub struct Json(Vec<u8>);

impl Json {
    /// Appends text that is JSON already.
    pub fn raw(&mut self, json: &str) -> &mut Self {
        self.0.extend_from_slice(json.as_bytes());
        self
    }

    /// Begins the next item of an array with `json`.
    pub fn item(&mut self, json: &str) -> &mut Self {
        if self.0.last() != Some(&b'[') {
            self.0.push(b',');
        }
        self.raw(json)
    }

    pub fn value(&mut self, value: &(impl Serialize + ?Sized)) -> &mut Self {
        let written = serde_json::to_writer(&mut self.0, value);
        debug_assert!(written.is_ok(), "strings, numbers and values always serialise to memory");
        self
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.0
    }
}
