//! The whole transcript, kept in a nameless file so that memory does not grow with the session.

use std::collections::VecDeque;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use ratatui::style::{Color, Modifier, Style};

use crate::text::{Row, Span};

/// Past this many bytes, the oldest blocks are written over.
const CAPACITY: u64 = 256 << 20;
const ROWS_PER_BLOCK: usize = 200;

// A row holds no control characters, so these cannot be mistaken for its text.
const SPAN: char = '\x01';
const BODY: char = '\x02';
const COLOURS: [Color; 7] = [
    Color::Red,
    Color::Green,
    Color::Yellow,
    Color::Blue,
    Color::Magenta,
    Color::Cyan,
    Color::Gray,
];
/// A colour as one digit, and modifiers as three.
const STYLE_LENGTH: usize = 4;

pub struct Archive {
    file: Option<File>,
    capacity: u64,
    /// Where each block is, oldest first.
    blocks: VecDeque<Range<u64>>,
    /// How many blocks were written over. A block keeps its number.
    dropped: usize,
    /// Why some rows could not be kept.
    pub failure: Option<io::Error>,
}

impl Default for Archive {
    fn default() -> Self {
        Self::with_capacity(CAPACITY)
    }
}

impl Archive {
    pub fn with_capacity(capacity: u64) -> Self {
        Self { file: None, capacity, blocks: VecDeque::new(), dropped: 0, failure: None }
    }

    pub fn append(&mut self, rows: &[Row]) {
        if let Err(error) = rows.chunks(ROWS_PER_BLOCK).try_for_each(|rows| self.write(rows)) {
            self.failure = Some(error);
        }
    }

    /// The numbers of the blocks that are kept.
    pub fn blocks(&self) -> Range<usize> {
        self.dropped..self.dropped + self.blocks.len()
    }

    pub fn rows(&self, block: usize) -> Vec<Row> {
        self.read(block).unwrap_or_default().lines().filter_map(decode).collect()
    }

    /// Whether the block holds `needle`, which is in lower case.
    pub fn holds(&self, block: usize, needle: &str) -> bool {
        let text = self.read(block).unwrap_or_default();
        let plain: String =
            text.split(SPAN).skip(1).filter_map(|span| span.get(STYLE_LENGTH..)).collect();
        plain.to_ascii_lowercase().contains(needle)
    }

    fn write(&mut self, rows: &[Row]) -> io::Result<()> {
        let mut text = String::new();
        rows.iter().for_each(|row| encode(row, &mut text));
        let start = self.blocks.back().map(|last| last.end).filter(|&end| end < self.capacity);
        let place = start.unwrap_or(0)..start.unwrap_or(0) + text.len() as u64;
        let is_last = place.end >= self.capacity;
        let is_in_the_way =
            |old: &mut Range<u64>| old.start >= place.start && (old.start < place.end || is_last);
        while self.blocks.pop_front_if(is_in_the_way).is_some() {
            self.dropped += 1;
        }
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        file.write_all_at(text.as_bytes(), place.start)?;
        self.blocks.push_back(place);
        Ok(())
    }

    fn read(&self, block: usize) -> Option<String> {
        let place = self.blocks.get(block.checked_sub(self.dropped)?)?;
        let mut bytes = vec![0; (place.end - place.start) as usize];
        self.file.as_ref()?.read_exact_at(&mut bytes, place.start).ok()?;
        String::from_utf8(bytes).ok()
    }
}

fn encode(row: &Row, out: &mut String) {
    let digit = |number: usize| char::from_digit(number as u32 % 8, 8).unwrap_or('0');
    let colour =
        |colour| digit(COLOURS.iter().position(|&known| Some(known) == colour).unwrap_or(7));
    let spans = |spans: &[Span], out: &mut String| {
        for Span { style, content } in spans {
            let bits = usize::from(style.add_modifier.bits());
            out.extend([SPAN, colour(style.fg), digit(bits >> 6), digit(bits >> 3), digit(bits)]);
            out.push_str(content);
        }
    };
    out.push(colour(row.tint));
    spans(row.gutter(), out);
    out.push(BODY);
    spans(row.body(), out);
    out.push('\n');
}

fn decode(line: &str) -> Option<Row> {
    let colour = |code: &str| COLOURS.get(code.get(..1)?.parse::<usize>().ok()?).copied();
    let spans = |text: &str| -> Option<Vec<(String, Style)>> {
        let span = |span: &str| {
            let (code, text) = span.split_at_checked(STYLE_LENGTH)?;
            let add_modifier = Modifier::from_bits(u16::from_str_radix(code.get(1..)?, 8).ok()?)?;
            Some((text.to_owned(), Style { fg: colour(code), add_modifier, ..Style::new() }))
        };
        text.split(SPAN).skip(1).map(span).collect()
    };
    let (gutter, body) = line.split_once(BODY)?;
    let mut row =
        spans(body)?.into_iter().fold(Row::default(), |row, (text, style)| row.then(text, style));
    row.tint = colour(line);
    Some(spans(gutter)?.into_iter().rfold(row, |row, (text, style)| row.behind(text, style)))
}
