//! The full-screen view of everything, with search. It reads only the blocks that it shows.

mod archive;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::terminal::Size;
use crate::text::style::{ACCENT, BAD, CARET, DOUBTFUL, FAINT, MARKED, PLAIN};
use crate::text::{Line, Row, Span};
use crate::words::{Words, fill};
pub use archive::Archive;

/// A wrapped line, by its block and its place in that.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    block: usize,
    line: usize,
}

#[derive(Default)]
pub struct Pager {
    /// `None` follows the end.
    top: Option<Place>,
    needle: String,
    is_typing: bool,
    /// The match that was last gone to.
    found: Option<Place>,
    has_missed: bool,
}

/// The archive, wrapped for a screen.
#[derive(Clone, Copy)]
pub struct Pages<'a> {
    pub archive: &'a Archive,
    pub size: Size,
}

impl Pager {
    /// Whether it stays open.
    pub fn key(&mut self, key: KeyEvent, pages: Pages) -> bool {
        let (page, has_control) = (pages.height(), key.modifiers.contains(KeyModifiers::CONTROL));
        self.has_missed = false;
        match key.code {
            KeyCode::Char('o' | 'c') if has_control => return false,
            KeyCode::Char('u') if has_control => {
                self.scroll(pages.above(self.top(pages), page / 2), pages)
            }
            KeyCode::Char('d') if has_control => {
                self.scroll(pages.below(self.top(pages), page / 2), pages)
            }
            KeyCode::Char(c) if self.is_typing => self.needle.push(c.to_ascii_lowercase()),
            KeyCode::Backspace if self.is_typing => self.is_typing = self.needle.pop().is_some(),
            KeyCode::Esc if self.is_typing => {
                (self.is_typing, self.needle) = (false, String::new())
            }
            KeyCode::Enter if self.is_typing => {
                self.is_typing = false;
                self.search(pages, true);
            }
            KeyCode::Esc | KeyCode::Char('q') => return false,
            KeyCode::Char('/') => {
                *self = Self { top: self.top, is_typing: true, ..Self::default() }
            }
            KeyCode::Char('n') => self.search(pages, true),
            KeyCode::Char('N') => self.search(pages, false),
            KeyCode::Up | KeyCode::Char('k') => self.scroll(pages.above(self.top(pages), 1), pages),
            KeyCode::Down | KeyCode::Char('j') => {
                self.scroll(pages.below(self.top(pages), 1), pages)
            }
            KeyCode::PageUp | KeyCode::Char('b') => {
                self.scroll(pages.above(self.top(pages), page), pages)
            }
            KeyCode::PageDown | KeyCode::Char(' ') => {
                self.scroll(pages.below(self.top(pages), page), pages)
            }
            KeyCode::Home | KeyCode::Char('g') => self.scroll(pages.start(), pages),
            KeyCode::End | KeyCode::Char('G') => self.top = None,
            _ => {}
        }
        true
    }

    pub fn paste(&mut self, text: &str) {
        if self.is_typing {
            self.needle.push_str(&text.trim().to_ascii_lowercase());
        }
    }

    pub fn view(&self, pages: Pages, words: &Words, is_needed: bool) -> Vec<Line> {
        let top = self.top(pages);
        let blocks = top.block..pages.archive.blocks().end;
        let lines = blocks.flat_map(|block| pages.lines(block)).skip(top.line).take(pages.height());
        let mut lines: Vec<_> = lines.map(|line| marked(line, &self.needle)).collect();
        lines.resize(pages.height(), Line::default());

        let footer = match &pages.archive.failure {
            _ if self.is_typing => Row::of("/", ACCENT).then(&self.needle, PLAIN).then(" ", CARET),
            _ if self.has_missed => Row::of(fill(words.not_found, &[&self.needle]), BAD),
            _ if is_needed => Row::of(words.pager_needed, DOUBTFUL),
            Some(error) => Row::of(fill(words.pager_failed, &[error]), BAD),
            None => Row::of(words.pager_keys, FAINT),
        };
        let title = Row::of(format!(" {} ", words.transcript), MARKED).then(" ", PLAIN);
        lines.extend(title.join(footer).clipped().lines(pages.size.columns));
        lines
    }

    fn top(&self, pages: Pages) -> Place {
        self.top.map_or_else(|| pages.last_page(), |top| top.max(pages.start()))
    }

    fn scroll(&mut self, to: Place, pages: Pages) {
        self.top = (to < pages.last_page()).then_some(to);
    }

    /// Goes to the next match, and round the end if need be.
    fn search(&mut self, pages: Pages, is_upwards: bool) {
        let from = self.found.unwrap_or_else(|| pages.below(self.top(pages), pages.height()));
        let again = if is_upwards { pages.end() } else { pages.start() };
        let find = |from, skip| pages.find(&self.needle, from, skip, is_upwards);
        self.found = find(from, self.found).or_else(|| find(again, None));
        match self.found {
            Some(found) => self.scroll(pages.above(found, pages.height() / 3), pages),
            None => self.has_missed = !self.needle.is_empty(),
        }
    }
}

impl Pages<'_> {
    fn height(self) -> usize {
        self.size.rows.saturating_sub(1)
    }

    fn lines(self, block: usize) -> Vec<Line> {
        self.archive.rows(block).iter().flat_map(|row| row.lines(self.size.columns)).collect()
    }

    fn start(self) -> Place {
        Place { block: self.archive.blocks().start, line: 0 }
    }

    fn end(self) -> Place {
        Place { block: self.archive.blocks().end, line: 0 }
    }

    fn last_page(self) -> Place {
        self.above(self.end(), self.height())
    }

    fn above(self, mut place: Place, lines: usize) -> Place {
        while place.line < lines && place.block > self.start().block {
            place.block -= 1;
            place.line += self.lines(place.block).len();
        }
        Place { line: place.line.saturating_sub(lines), ..place }
    }

    fn below(self, place: Place, lines: usize) -> Place {
        let mut line = place.line + lines;
        for block in place.block..self.end().block {
            match line.checked_sub(self.lines(block).len()) {
                Some(beyond) => line = beyond,
                None => return Place { block, line },
            }
        }
        self.end()
    }

    fn find(
        self,
        needle: &str,
        from: Place,
        skip: Option<Place>,
        is_upwards: bool,
    ) -> Option<Place> {
        let matches =
            |block| self.matches(block, needle).into_iter().map(move |line| Place { block, line });
        let is_new = |place: &Place| Some(*place) != skip;
        if is_upwards {
            let earlier = (self.start().block..=from.block).flat_map(matches);
            earlier.filter(is_new).rfind(|place| *place <= from)
        } else {
            let later = (from.block..self.end().block).flat_map(matches);
            later.filter(is_new).find(|place| *place >= from)
        }
    }

    /// The block's lines that hold `needle`. A match that wrapping split counts for its row's first.
    fn matches(self, block: usize, needle: &str) -> Vec<usize> {
        let (mut found, mut first) = (Vec::new(), 0);
        if needle.is_empty() || !self.archive.holds(block, needle) {
            return found;
        }
        let holds = |line: &Line| line.to_string().to_ascii_lowercase().contains(needle);
        for row in self.archive.rows(block) {
            let (lines, before) = (row.lines(self.size.columns), found.len());
            found.extend((first..).zip(&lines).filter(|(_, line)| holds(line)).map(|(at, _)| at));
            if found.len() == before && row.lines(usize::MAX).iter().any(holds) {
                found.push(first);
            }
            first += lines.len();
        }
        found
    }
}

/// The line with each match standing out.
fn marked(line: Line, needle: &str) -> Line {
    if needle.is_empty() {
        return line;
    }
    let text = line.to_string().to_ascii_lowercase();
    let matches: Vec<_> = text.match_indices(needle).map(|(at, _)| at..at + needle.len()).collect();
    let characters = line.iter().flat_map(|span| span.content.chars().map(|c| (c, span.style)));
    let mut spans: Vec<Span> = Vec::new();
    for ((c, style), (at, _)) in characters.zip(text.char_indices()) {
        let is_match = matches.iter().any(|range| range.contains(&at));
        let style = if is_match { MARKED.patch(DOUBTFUL) } else { style };
        match spans.last_mut() {
            Some(last) if last.style == style => last.content.to_mut().push(c),
            _ => spans.push(Span::styled(c.to_string(), style)),
        }
    }
    Line { spans, ..line }
}
