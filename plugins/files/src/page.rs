//! Cuts one bounded page out of a file as it streams past. The text carries no line numbers, so
//! whatever the model copies from it is what the file holds.

use deepreef_sdk::{FailureKind, Result};
use encoding_rs::{Decoder, UTF_8};

use crate::document::looks_binary;

pub const MAX_BYTES: usize = 32 * 1024;
const MAX_LINES: u64 = 2000;
const MAX_COLUMNS: u64 = 2000;

pub struct Pager {
    decoder: Decoder,
    /// Set once the first text has been seen.
    is_binary: Option<bool>,
    first: u64,
    /// The first line that is not on the page.
    end: u64,
    first_column: u64,
    page: String,
    line: Line,
}

/// The line that is streaming past.
#[derive(Default)]
struct Line {
    number: u64,
    has_text: bool,
    shown: String,
    columns: u64,
    ends_in_return: bool,
}

impl Pager {
    /// Lines and columns count from 1; models also send 0 for "the default".
    pub fn new(offset: Option<u64>, limit: Option<u64>, column: Option<u64>) -> Self {
        let first = offset.unwrap_or(1).max(1);
        let limit =
            limit.filter(|&limit| limit > 0).map_or(MAX_LINES, |limit| limit.min(MAX_LINES));
        Self {
            decoder: UTF_8.new_decoder(),
            is_binary: None,
            first,
            end: first.saturating_add(limit),
            first_column: column.unwrap_or(1).max(1),
            page: String::new(),
            line: Line { number: 1, ..Line::default() },
        }
    }

    /// Takes the next bytes, which are empty at the end, and says whether it wants more.
    pub fn feed(&mut self, bytes: &[u8]) -> bool {
        let room = self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default();
        let mut text = String::with_capacity(room);
        _ = self.decoder.decode_to_string(bytes, &mut text, bytes.is_empty());
        if !text.is_empty() && *self.is_binary.get_or_insert_with(|| looks_binary(&text)) {
            return false;
        }
        for part in text.split_inclusive('\n') {
            self.extend_line(part.strip_suffix('\n').unwrap_or(part));
            if part.ends_with('\n') {
                self.end_line("\n");
            }
        }
        !bytes.is_empty()
    }

    pub fn finish(mut self, size: u64) -> Result<String> {
        if self.is_binary == Some(true) {
            return Ok(format!("[A binary file of {size} bytes, which cannot be shown.]"));
        }
        if self.line.has_text {
            self.end_line("");
        }
        let (first, end, total) = (self.first, self.end, self.line.number - 1);
        if total == 0 {
            return Ok("[The file is empty.]".to_owned());
        }
        if first > total {
            let message = format!("offset {first} is past the end: the last line is {total}.");
            return Err(FailureKind::InvalidArguments.because(message));
        }
        if end <= total {
            self.page +=
                &format!("[Lines {first}-{} of {total}. Go on with offset={end}.]", end - 1);
        }
        Ok(self.page)
    }

    fn is_on_page(&self) -> bool {
        (self.first..self.end).contains(&self.line.number)
    }

    fn hidden_columns(&self) -> u64 {
        if self.line.number == self.first { self.first_column - 1 } else { 0 }
    }

    fn extend_line(&mut self, text: &str) {
        self.line.has_text |= !text.is_empty();
        if text.is_empty() || !self.is_on_page() {
            return;
        }
        let hidden = self.hidden_columns();
        let line = &mut self.line;
        let within = |column: u64| {
            usize::try_from(column.saturating_sub(line.columns)).unwrap_or(usize::MAX)
        };
        let (start, end) = (within(hidden), within(hidden.saturating_add(MAX_COLUMNS)));
        line.shown.extend(text.chars().take(end).skip(start));
        line.columns += text.chars().count() as u64;
        line.ends_in_return = text.ends_with('\r');
    }

    fn end_line(&mut self, ending: &str) {
        if self.is_on_page() {
            let text = self.line.render(self.hidden_columns(), ending);
            if self.page.len() + text.len() > MAX_BYTES {
                self.end = self.line.number;
            } else {
                self.page += &text;
            }
        }
        self.line = Line { number: self.line.number + 1, ..Line::default() };
    }
}

impl Line {
    fn render(&self, hidden: u64, ending: &str) -> String {
        let Self { number, shown, .. } = self;
        let is_crlf = self.ends_in_return && !ending.is_empty();
        let columns = self.columns - u64::from(is_crlf);
        let before = match hidden.min(columns) {
            0 => String::new(),
            cut => format!("[{cut} characters cut]"),
        };
        let next = hidden.saturating_add(MAX_COLUMNS + 1);
        if next <= columns {
            let how = format!("Go on with offset={number}, column={next}.");
            return format!(
                "{before}{shown}[Line cut: it has {columns} characters. {how}]{ending}"
            );
        }
        let shown = shown.strip_suffix('\r').filter(|_| is_crlf).unwrap_or(shown);
        format!("{before}{shown}{ending}")
    }
}
