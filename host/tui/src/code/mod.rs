//! Code in the terminal's own colours.
//!
//! It is told apart by its tokens alone, from a [table](languages). Real grammars would colour a few
//! more things, and cost up to 15 MiB of memory for each language that has been shown.

mod languages;

use ratatui::style::{Color, Style};

use crate::text::Row;
use crate::text::style::{ACCENT, ASIDE, BAD, BOLD, DOUBTFUL, GOOD, PLAIN};
use languages::{CONSTANTS, DEFINERS, Enclosure, Family, LANGUAGES, Language, Reach};

const KEYWORD: Style = PLAIN.fg(Color::Magenta);
const FUNCTION: Style = PLAIN.fg(Color::Blue);

#[derive(Clone, Copy, Default)]
pub struct Highlighter {
    language: Option<&'static Language>,
    /// The string or comment that the last line ended in.
    inside: Option<&'static Enclosure>,
}

impl Highlighter {
    /// For a language's name, as a fence gives it, or for a file's path.
    pub fn new(name: &str) -> Self {
        let name = name.rsplit(['/', '.']).next().unwrap_or_default().to_lowercase();
        let language = LANGUAGES.iter().find(|language| is_among(&name, language.names));
        Self { language, inside: None }
    }

    pub fn row(&mut self, line: &str) -> Row {
        let Some(language) = self.language else { return Row::of(line, PLAIN) };
        if let Some(style) = of_whole_line(language.family, line) {
            return Row::of(line, style);
        }
        let (mut row, mut start, mut end, mut current) = (Row::default(), 0, 0, PLAIN);
        while end < line.len() {
            let (length, style) = self.token(language, &line[..end], &line[end..]);
            if style != current {
                row.push(&line[start..end], current);
                (start, current) = (end, style);
            }
            end += length;
        }
        row.then(&line[start..], current)
    }

    /// The length and the style of what `rest` begins with.
    fn token(&mut self, language: &'static Language, before: &str, rest: &str) -> (usize, Style) {
        if let Some(enclosure) = self.inside {
            let end = enclosure.end_in(rest);
            self.inside = self.inside.filter(|_| end.is_none());
            return (end.unwrap_or(rest.len()), enclosure.style);
        }
        let family = language.family;
        let may_open = match family {
            // An apostrophe in prose opens nothing.
            Family::Data => !before.ends_with(char::is_alphanumeric),
            Family::Markup => before.ends_with('=') || rest.starts_with('<'),
            _ => true,
        };
        for enclosure in language.enclosures.iter().filter(|_| may_open) {
            let Some(body) = rest.strip_prefix(enclosure.open) else { continue };
            match enclosure.end_in(body).map(|end| enclosure.open.len() + end) {
                Some(end) if family == Family::Data && is_key(&rest[end..]) => {
                    return (end, ACCENT);
                }
                Some(end) => return (end, enclosure.style),
                None if enclosure.reach == Reach::Lines => {
                    self.inside = Some(enclosure);
                    return (rest.len(), enclosure.style);
                }
                None => {}
            }
        }
        let is_set_apart = before.chars().next_back().is_none_or(char::is_whitespace);
        let opens_comment = |mark: &str| {
            rest.starts_with(mark) && (is_set_apart || (family == Family::Code && mark.len() > 1))
        };
        if language.comments.split_whitespace().any(opens_comment) {
            return (rest.len(), ASIDE);
        }
        let (word, after) = rest.split_at(word_length(family, rest));
        let is_word = word.ends_with(|c: char| c.is_alphanumeric() || c == '_');
        (
            word.len(),
            if is_word { of_word(language, before.trim_end(), word, after) } else { PLAIN },
        )
    }
}

impl Enclosure {
    /// Just past its closing mark.
    fn end_in(&self, text: &str) -> Option<usize> {
        let mut characters = text.char_indices();
        while let Some((at, character)) = characters.next() {
            if text[at..].starts_with(self.close) {
                return Some(at + self.close.len());
            } else if character == '\\' && self.has_escapes {
                characters.next();
            } else if self.reach == Reach::Character && at > 0 && !text.starts_with('\\') {
                break;
            }
        }
        None
    }
}

fn of_whole_line(family: Family, line: &str) -> Option<Style> {
    match (family, line.chars().next()?) {
        (Family::Diff, '+') => Some(GOOD),
        (Family::Diff, '-') => Some(BAD),
        (Family::Diff, '@') => Some(ACCENT),
        (Family::Diff, _) => Some(PLAIN),
        (Family::Data, '[') if line.ends_with(']') && !line.contains([',', ':']) => Some(BOLD),
        _ => None,
    }
}

/// Of the word that `text` begins with, or else of its first character.
fn word_length(family: Family, text: &str) -> usize {
    let is_number = text.starts_with(|c: char| c.is_ascii_digit());
    let is_part = |(at, c): (usize, char)| match c {
        '$' | '@' | '#' => at == 0,
        '.' if is_number => text[at + 1..].starts_with(|c: char| c.is_ascii_digit()),
        '-' | '.' | '/' if family == Family::Shell => true,
        '-' | '.' => family != Family::Code && at > 0,
        _ => c.is_alphanumeric() || c == '_',
    };
    match text.char_indices().find(|part| !is_part(*part)) {
        Some((0, first)) => first.len_utf8(),
        Some((end, _)) => end,
        None => text.len(),
    }
}

fn of_word(language: &Language, before: &str, word: &str, after: &str) -> Style {
    let follows = |words| is_among(before.rsplit(' ').next().unwrap_or_default(), words);
    let is_keyword = |keyword: &str| {
        keyword == word || (language.ignores_case && keyword.eq_ignore_ascii_case(word))
    };
    let is_keyword = !before.ends_with('.') && language.keywords.split_whitespace().any(is_keyword);
    let is_capitalised = word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase);
    let is_constant = word.starts_with(|c: char| c.is_ascii_digit()) || is_among(word, CONSTANTS);
    match language.family {
        Family::Markup if before.ends_with('<') || before.ends_with("</") => KEYWORD,
        Family::Markup if after.starts_with('=') => ACCENT,
        Family::Markup | Family::Diff => PLAIN,
        Family::Data if is_key(after) => ACCENT,
        _ if is_keyword => KEYWORD,
        _ if word.starts_with('$') => ACCENT,
        Family::Shell if after.starts_with('=') => ACCENT,
        Family::Shell if before.ends_with(['|', ';', '&', '(']) => FUNCTION,
        Family::Shell if before.is_empty() && !word.starts_with('-') => FUNCTION,
        Family::Shell if follows("$ if then else do while sudo RUN") => FUNCTION,
        Family::Shell => PLAIN,
        _ if is_constant => DOUBTFUL,
        Family::Data => PLAIN,
        Family::Code if is_capitalised || is_among(word, language.types) => ACCENT,
        Family::Code
            if after.starts_with('(')
                || ["!(", "!["].iter().any(|call| after.starts_with(call)) =>
        {
            FUNCTION
        }
        Family::Code if word.starts_with('@') || follows(DEFINERS) => FUNCTION,
        Family::Code => PLAIN,
    }
}

fn is_key(after: &str) -> bool {
    after.trim_start().starts_with([':', '=']) && !after.starts_with("://")
}

fn is_among(word: &str, words: &str) -> bool {
    words.split_whitespace().any(|known| known == word)
}
