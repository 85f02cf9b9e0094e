//! One reply of the model as code, with what is needed to have it go on from any point.

use deepreef_protocol::{Message, Token};

use super::edits;

pub const FENCE: &str = "```";

/// Code in three parts: what the host gave, what the model wrote, and what the host added after it.
pub struct Draft {
    pub messages: Vec<Message>,
    /// The start of the reply, as the model saw it.
    pub prefill: String,
    /// The code that comes before `written`.
    pub head: String,
    pub written: String,
    /// Those of `written`, where the server gave them.
    pub tokens: Vec<Token>,
    /// The original lines that a reply which was cut off did not reach.
    pub tail: String,
}

impl Draft {
    pub fn code(&self) -> String {
        self.code_with(&self.written)
    }

    pub fn code_with(&self, written: &str) -> String {
        [&self.head, written, &self.tail].concat()
    }

    /// Ends a reply that was cut off at its last whole line, and lets `original` go on from there.
    pub fn complete_from(&mut self, original: &str) {
        self.written.truncate(self.written.rfind('\n').unwrap_or(0));
        let start = self.head.rfind('\n').map_or(0, |end| end + 1);
        let Some(original) = original.get(start..) else { return };
        let written = [&self.head[start..], &self.written].concat();
        let [original, written] = [original, &written]
            .map(|text| Vec::from_iter(text.lines().filter(|it| !it.trim().is_empty())));
        self.tail =
            edits::rest_after(&original, &written).iter().map(|it| format!("\n{it}")).collect();
    }
}

/// The contents of each code fence in `reply`, of which the last may be unclosed.
pub fn fenced(reply: &str) -> Vec<String> {
    let (mut blocks, mut open) = (Vec::new(), None::<String>);
    for line in reply.split_inclusive('\n') {
        match (line.trim_start().starts_with(FENCE), &mut open) {
            (true, None) => open = Some(String::new()),
            (true, Some(_)) => blocks.extend(open.take()),
            (false, Some(block)) => block.push_str(line),
            (false, None) => {}
        }
    }
    blocks.extend(open);
    blocks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_is_found_among_prose_even_where_the_stop_text_left_its_fence_open() {
        let reply = "Here:\n```python\na = 1\n```\nAnd:\n  ```\nb = 2";
        assert_eq!(fenced(reply), ["a = 1\n", "b = 2"]);
    }
}
