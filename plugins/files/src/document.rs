//! A file as the model sees it (UTF-8, `\n`, no byte-order mark), and the way back to its bytes.
//!
//! Text is never encoded back as a whole. A change is narrowed to what really differs and spliced
//! into the original bytes, so whatever decoding lost is still there.

use std::borrow::Cow;
use std::ops::Range;

use deepreef_sdk::{FailureKind, Result};
use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use similar::{Algorithm, DiffTag};

const BOM: char = '\u{feff}';
const UNDECODED: char = char::REPLACEMENT_CHARACTER;

pub fn looks_binary(text: &str) -> bool {
    text.bytes().take(8192).any(|byte| byte == 0)
}

pub struct Document<'a> {
    pub text: Cow<'a, str>,
    bytes: &'a [u8],
    encoding: &'static Encoding,
    bom_length: usize,
    is_lossy: bool,
}

/// What takes the place of some of a file's bytes. The rest need not be copied.
#[derive(Debug, Default)]
pub struct Splice {
    span: Range<usize>,
    bytes: Vec<u8>,
}

impl Splice {
    pub fn applied_to(self, mut file: Vec<u8>) -> Vec<u8> {
        file.reserve_exact(self.bytes.len().saturating_sub(self.span.len()));
        file.splice(self.span, self.bytes);
        file
    }
}

impl<'a> Document<'a> {
    pub fn decode(bytes: &'a [u8]) -> Result<Self> {
        let (text, encoding, is_lossy) = UTF_8.decode(bytes);
        if looks_binary(&text) {
            return Err(
                FailureKind::InvalidArguments.because("A binary file cannot be edited as text.")
            );
        }
        let has_returns = memchr::memchr(b'\r', text.as_bytes()).is_some();
        let text = if has_returns { with_plain_endings(&text).into() } else { text };
        let bom_length = Encoding::for_bom(bytes).map_or(0, |(_, length)| length);
        Ok(Self { text, bytes, encoding, bom_length, is_lossy })
    }

    /// Puts text from the model in the same terms as [`Self::text`].
    pub fn normalise(&self, text: &str) -> String {
        with_plain_endings(self.without_bom(text))
    }

    /// Gives the file other contents, in its own encoding and, unless `content` spells them out,
    /// with its own line endings.
    pub fn overwrite(&self, content: &str) -> Result<Splice> {
        let content = self.without_bom(content);
        if content.contains("\r\n") {
            let mut bytes = Vec::new();
            self.encode(content, &mut bytes)?;
            return Ok(Splice { span: self.bom_length..self.bytes.len(), bytes });
        }
        self.replace([(0..self.text.len(), content)])
    }

    /// Replaces spans of [`Self::text`]. They must be in order and must not overlap.
    pub fn replace(
        &self,
        changes: impl IntoIterator<Item = (Range<usize>, impl AsRef<str>)>,
    ) -> Result<Splice> {
        let mut splice = None;
        let mut cursor = Cursor { text: 0, byte: self.bom_length };
        let mut ending = None;
        for (span, new) in changes {
            for (part, new) in differences(&self.text[span.clone()], new.as_ref()) {
                cursor = self.advance(cursor, span.start + part.start);
                let Splice { span: replaced, bytes: out } = splice
                    .get_or_insert(Splice { span: cursor.byte..cursor.byte, bytes: Vec::new() });
                out.extend_from_slice(&self.bytes[replaced.end..cursor.byte]);
                if new.contains('\n') {
                    let known = ending.filter(|(holds_until, _)| cursor.text <= *holds_until);
                    let (_, newline) =
                        *ending.insert(known.unwrap_or_else(|| self.line_ending(cursor)));
                    self.encode(&new.replace('\n', newline), out)?;
                } else {
                    self.encode(new, out)?;
                }
                cursor = self.advance(cursor, span.start + part.end);
                replaced.end = cursor.byte;
            }
        }
        Ok(splice.unwrap_or_default())
    }

    fn without_bom<'t>(&self, text: &'t str) -> &'t str {
        text.strip_prefix(BOM).filter(|_| self.bom_length > 0).unwrap_or(text)
    }

    /// Where the cursor's line ends, and how. A last line with no ending follows the one before it.
    fn line_ending(&self, cursor: Cursor) -> (usize, &'static str) {
        let ending = |at: Cursor| if self.is_return(at.byte) { "\r\n" } else { "\n" };
        if let Some(distance) = self.text[cursor.text..].find('\n') {
            let end = cursor.text + distance;
            return (end, ending(self.advance(cursor, end)));
        }
        let start = Cursor { text: 0, byte: self.bom_length };
        (self.text.len(), self.text.rfind('\n').map_or("\n", |at| ending(self.advance(start, at))))
    }

    fn advance(&self, from: Cursor, to: usize) -> Cursor {
        let mut byte = from.byte;
        if let Cow::Borrowed(_) = self.text {
            // Decoding changed nothing.
            return Cursor { text: to, byte: self.bom_length + to };
        }
        if self.encoding == UTF_8 && !self.is_lossy {
            // The bytes are the text, but for the return before some of its newlines.
            let passed = &self.text.as_bytes()[from.text..to];
            for newline in memchr::memchr_iter(b'\n', passed) {
                byte += usize::from(self.is_return(byte + newline));
            }
            return Cursor { text: to, byte: byte + passed.len() };
        }
        for c in self.text[from.text..to].chars() {
            if c == '\n' && self.is_return(byte) {
                byte += self.width('\r', byte);
            }
            byte += self.width(c, byte);
        }
        Cursor { text: to, byte }
    }

    /// How many bytes at `byte` were decoded as `c`.
    fn width(&self, c: char, byte: usize) -> usize {
        let rest = &self.bytes[byte..];
        if self.encoding != UTF_8 {
            // A file that was cut short can end in half a unit.
            return if c == UNDECODED && rest.len() < 4 && self.ends_in_one_error(rest) {
                rest.len()
            } else {
                2 * c.len_utf16()
            };
        }
        let first_chunk = || rest[..rest.len().min(4)].utf8_chunks().next();
        match (c == UNDECODED).then(first_chunk).flatten() {
            Some(chunk) if chunk.valid().is_empty() => chunk.invalid().len(),
            _ => c.len_utf8(),
        }
    }

    fn ends_in_one_error(&self, rest: &[u8]) -> bool {
        self.encoding.decode_without_bom_handling(rest).0.chars().count() == 1
    }

    fn is_return(&self, byte: usize) -> bool {
        let rest = &self.bytes[byte..];
        match self.encoding {
            encoding if encoding == UTF_8 => rest.starts_with(b"\r"),
            encoding if encoding == UTF_16LE => rest.starts_with(b"\r\0"),
            _ => rest.starts_with(b"\0\r"),
        }
    }

    fn encode(&self, text: &str, out: &mut Vec<u8>) -> Result<()> {
        if self.is_lossy && text.contains(UNDECODED) {
            return Err(FailureKind::InvalidArguments.because(format!(
                "In this file {UNDECODED} stands for bytes that are not valid {}, and writing it \
                 would destroy them. Make smaller edits that leave it out.",
                self.encoding.name()
            )));
        }
        match self.encoding {
            encoding if encoding == UTF_8 => out.extend_from_slice(text.as_bytes()),
            encoding if encoding == UTF_16LE => {
                out.extend(text.encode_utf16().flat_map(u16::to_le_bytes))
            }
            _ => out.extend(text.encode_utf16().flat_map(u16::to_be_bytes)),
        }
        Ok(())
    }
}

/// `str::replace` would grow its result by doubling, and leave as much again behind.
fn with_plain_endings(text: &str) -> String {
    let (mut plain, mut copied) = (String::with_capacity(text.len()), 0);
    for ending in memchr::memmem::find_iter(text.as_bytes(), "\r\n") {
        plain += &text[copied..ending];
        copied = ending + 1;
    }
    plain + &text[copied..]
}

/// The same place in the text and in the bytes.
#[derive(Clone, Copy)]
struct Cursor {
    text: usize,
    byte: usize,
}

/// The parts of `old` that must change to give `new`, and what each becomes.
fn differences<'n>(old: &str, new: &'n str) -> Vec<(Range<usize>, &'n str)> {
    // Comparing lines takes quadratic time at worst.
    const MAX_LINES: usize = 4000;
    let lines = |text| Vec::from_iter(str::split_inclusive(text, '\n').take(MAX_LINES + 1));
    let (old_lines, new_lines) = (lines(old), lines(new));
    if old_lines.len().max(new_lines.len()) > MAX_LINES {
        return vec![narrowed(0, old, new)];
    }
    let size = |lines: &[&str]| lines.iter().map(|line| line.len()).sum::<usize>();
    let (mut old_at, mut new_at, mut parts) = (0, 0, Vec::new());
    for operation in similar::capture_diff_slices(Algorithm::Myers, &old_lines, &new_lines) {
        let (tag, before, after) = operation.as_tag_tuple();
        let (mut before, mut after) = (&old_lines[before], &new_lines[after]);
        // Lines are paired off while both sides have some to spare, so that each keeps its ending.
        while !(before.is_empty() && after.is_empty()) {
            let paired = before.len() > 1 && after.len() > 1;
            let (taken, given) = if paired { (1, 1) } else { (before.len(), after.len()) };
            let (old_end, new_end) =
                (old_at + size(&before[..taken]), new_at + size(&after[..given]));
            if tag != DiffTag::Equal {
                parts.push(narrowed(old_at, &old[old_at..old_end], &new[new_at..new_end]));
            }
            (old_at, new_at, before, after) = (old_end, new_end, &before[taken..], &after[given..]);
        }
    }
    parts
}

/// Leaves out what `old`, which starts at `at`, and `new` share at either end.
fn narrowed<'n>(at: usize, old: &str, new: &'n str) -> (Range<usize>, &'n str) {
    fn shared(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
        one.zip(other).take_while(|(a, b)| a == b).map(|(c, _)| c.len_utf8()).sum()
    }
    let head = shared(old.chars(), new.chars());
    let tail = shared(old[head..].chars().rev(), new[head..].chars().rev());
    (at + head..at + old.len() - tail, &new[head..new.len() - tail])
}
