//! The end of what a long-lived program printed, to explain why it stopped.

use crate::process::{Channel, Child};

const CHUNK_BYTES: u32 = 64 << 10;

/// Keeps the last bytes of a child's error stream.
pub struct LastWords {
    kept: Vec<u8>,
    limit: usize,
    is_open: bool,
}

impl LastWords {
    /// Keeps at most `limit` bytes.
    pub fn new(limit: usize) -> Self {
        Self { kept: Vec::new(), limit, is_open: true }
    }

    /// Whether the stream may have more, and so is worth polling.
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// Takes what is ready on the child's error stream, without waiting.
    pub fn read(&mut self, child: &Child) {
        match child.read(Channel::Stderr, CHUNK_BYTES) {
            Ok(Some(bytes)) => self.keep(&bytes),
            _ => self.is_open = false,
        }
    }

    /// Adds bytes. It drops whole words, since the host could not recognise half a secret.
    pub fn keep(&mut self, bytes: &[u8]) {
        self.kept.extend_from_slice(bytes);
        if let Some(excess) = self.kept.len().checked_sub(self.limit) {
            let rest = self.kept[excess..].iter().take_while(|byte| !byte.is_ascii_whitespace());
            self.kept.drain(..excess + rest.count());
        }
    }

    /// What is kept, trimmed.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.kept).trim().to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_of_a_cut_word_is_kept() {
        let mut words = LastWords::new(12);
        words.keep(b"key sk-0123456789 failed");
        assert_eq!(words.text(), "failed");
    }
}
