//! A reply while it streams.
//!
//! Whether text is an answer or a passing remark before a call is known only when the reply ends. So
//! its first rows are held in the live area, and only a reply that outgrows them is printed as it comes.

use deepreef_protocol::AgentId;

use super::paper::led;
use crate::markdown::Markdown;
use crate::text::{Row, style};

const ROWS_HELD: usize = 5;
const BYTES_HELD: usize = 600;

pub struct Speech {
    pub agent: AgentId,
    /// All that has arrived.
    pub text: String,
    markdown: Markdown,
    held: Vec<Row>,
    is_printing: bool,
}

impl Speech {
    pub fn new(agent: AgentId) -> Self {
        let (text, markdown) = (String::new(), Markdown::default());
        Self { agent, text, markdown, held: Vec::new(), is_printing: false }
    }

    pub fn is_printing(&self) -> bool {
        self.is_printing
    }

    /// The rows to print now.
    pub fn push(&mut self, chunk: &str, columns: usize) -> Vec<Row> {
        self.text.push_str(chunk);
        self.held.extend(self.markdown.push(chunk, inner(columns)));
        let is_long = self.held.len() > ROWS_HELD || self.text.len() > BYTES_HELD;
        if self.held.is_empty() || !(is_long || self.is_printing) {
            return Vec::new();
        }
        let rows = std::mem::take(&mut self.held);
        let rows = self.placed(rows);
        self.is_printing = true;
        rows
    }

    pub fn finish(mut self, columns: usize) -> Vec<Row> {
        let last = std::mem::take(&mut self.markdown).finish(inner(columns));
        let rows = [std::mem::take(&mut self.held), last].concat();
        self.placed(rows)
    }

    /// What is not printed yet.
    pub fn live(&self, columns: usize) -> Vec<Row> {
        self.placed([self.held.clone(), self.markdown.preview(inner(columns))].concat())
    }

    fn placed(&self, rows: Vec<Row>) -> Vec<Row> {
        let (mark, style) = style::of_role(self.agent.role());
        led(rows, if self.is_printing { "  " } else { mark }, style).collect()
    }
}

/// The width that is left beside the speaker's mark.
pub fn inner(columns: usize) -> usize {
    columns.saturating_sub(2)
}
