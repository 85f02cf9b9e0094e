//! Tells markup that a model quotes from markup that it means, by the Markdown around it.

/// Words that introduce an example, in the line before it.
const CUES: &[&str] =
    &["for example", "for instance", "an example", "example:", "e.g.", "like this", "like:"];
/// Only the end of a long line is searched for a cue.
const LEAD_BYTES: usize = 160;

#[derive(Default)]
pub struct Quoting {
    /// The character and length of the open code fence.
    fence: Option<(char, usize)>,
    /// On its own opening line a fence closes like a code span.
    is_on_fence_line: bool,
    /// The number of backticks that opened the current code span.
    span: Option<usize>,
    run: Option<Run>,
    line_has_text: bool,
    in_block_quote: bool,
    last: Option<char>,
    /// The end of the latest line that held text.
    lead: String,
}

/// The backticks or tildes that the text so far ends in.
#[derive(Clone, Copy)]
struct Run {
    mark: char,
    length: usize,
    starts_line: bool,
}

impl Quoting {
    pub fn push(&mut self, c: char) {
        self.end_run_before(c);
        if c == '`' || c == '~' {
            let is_bullet = |c: char| c.is_ascii_digit() || "-*+.) ".contains(c);
            let starts_line = !self.line_has_text || self.lead.chars().all(is_bullet);
            self.run.get_or_insert(Run { mark: c, length: 0, starts_line }).length += 1;
        }
        if c == '\n' {
            (self.span, self.line_has_text, self.in_block_quote) = (None, false, false);
            self.is_on_fence_line = false;
        } else if !self.line_has_text && !c.is_whitespace() {
            self.line_has_text = true;
            self.in_block_quote = c == '>';
            self.lead.clear();
        }
        if self.line_has_text {
            if self.lead.len() > 2 * LEAD_BYTES {
                self.lead.drain(..self.lead.floor_char_boundary(LEAD_BYTES));
            }
            self.lead.push(c.to_ascii_lowercase());
        }
        self.last = Some(c);
    }

    /// Whether `next` would be inside code or a quotation.
    pub fn is_quoted(&mut self, next: char) -> bool {
        self.end_run_before(next);
        let mut lead = self.lead.chars().rev();
        let opens_quote = self.line_has_text
            && matches!(lead.next(), Some('"' | '\'' | '“' | '‘'))
            && matches!(lead.next(), None | Some(' ' | '('));
        self.fence.is_some() || self.span.is_some() || self.in_block_quote || opens_quote
    }

    /// Whether the text ends within a sentence, as it would before a tag that it mentions.
    pub fn follows_word(&self) -> bool {
        match self.last {
            Some(' ') => self.lead.trim_end().ends_with(char::is_alphanumeric),
            // Chinese puts no space before a word.
            Some(c) => "([/（".contains(c) || (!c.is_ascii() && c.is_alphanumeric()),
            None => false,
        }
    }

    /// Whether markup that stands here, with `after` following it, is part of the prose.
    pub fn is_example(&self, after: &str) -> bool {
        let rest_of_line = after.lines().next().unwrap_or_default();
        let is_mid_sentence = self.line_has_text && !rest_of_line.trim().is_empty();
        // A cue in an earlier sentence introduces something else.
        let lead = self.lead.trim_end().replace("e.g. ", "e.g., ");
        let sentence = lead.rsplit(". ").next().unwrap_or_default();
        let is_finished =
            sentence.ends_with(['.', '!', '?', '。', '！', '？']) && !sentence.ends_with("e.g.");
        !is_finished && (is_mid_sentence || CUES.iter().any(|cue| sentence.contains(cue)))
    }

    fn end_run_before(&mut self, next: char) {
        let Some(run) = self.run.take_if(|run| run.mark != next) else { return };
        match self.fence {
            Some((mark, length)) => {
                let stands_alone = run.starts_line && next.is_whitespace();
                if run.mark == mark
                    && run.length >= length
                    && (stands_alone || self.is_on_fence_line)
                {
                    self.fence = None;
                }
            }
            None if run.starts_line && run.length >= 3 => {
                (self.fence, self.is_on_fence_line) = (Some((run.mark, run.length)), true);
            }
            None if run.mark == '~' => {}
            None if self.span == Some(run.length) => self.span = None,
            None => self.span = self.span.or(Some(run.length)),
        }
    }
}
