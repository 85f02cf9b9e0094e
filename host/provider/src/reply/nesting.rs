//! Follows the brackets of JSON as it arrives. Parsing it all at each piece takes quadratic time.

#[derive(Default)]
pub struct Nesting {
    depth: usize,
    in_string: bool,
    is_escaped: bool,
}

impl Nesting {
    pub fn push(&mut self, text: &str) {
        for byte in text.bytes() {
            match byte {
                _ if self.is_escaped => self.is_escaped = false,
                b'\\' => self.is_escaped = self.in_string,
                b'"' => self.in_string = !self.in_string,
                b'{' | b'[' if !self.in_string => self.depth += 1,
                b'}' | b']' if !self.in_string => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
        }
    }

    /// Whether the text so far cannot be a whole value.
    pub fn is_open(&self) -> bool {
        self.in_string || self.depth > 0
    }
}
