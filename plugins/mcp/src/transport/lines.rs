//! Lines out of a stream that arrives in pieces, with a bound on what is held.

use super::MESSAGE_BYTES;
use crate::fault::Fault;

#[derive(Default)]
pub struct Lines {
    partial: Vec<u8>,
    /// The current line was too long, and the rest of it is passed over.
    is_skipping: bool,
}

impl Lines {
    /// The lines that `bytes` completes, without their endings. A line that is too long fails once.
    pub fn feed(&mut self, bytes: &[u8]) -> Result<Vec<Vec<u8>>, Fault> {
        let (mut lines, mut overflowed) = (Vec::new(), false);
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            if self.partial.len() + piece.len() > MESSAGE_BYTES {
                (self.partial, self.is_skipping, overflowed) = (Vec::new(), true, true);
            }
            if !self.is_skipping {
                self.partial.extend_from_slice(piece);
            }
            if piece.ends_with(b"\n") && !std::mem::take(&mut self.is_skipping) {
                let line = std::mem::take(&mut self.partial);
                let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
                lines.push(line.trim_ascii_end().to_vec());
            }
        }
        if overflowed { Err(Fault::TooLarge) } else { Ok(lines) }
    }
}
