//! Emphasis, code and links within one line.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use ratatui::style::{Modifier, Style};

use crate::text::Row;
use crate::text::style::{ACCENT, FAINT};

/// Put before the text, so that the parser takes all of it for a paragraph.
const LEAD: &str = "x ";

pub fn row(text: &str, base: Style) -> Row {
    let source = format!("{LEAD}{}", text.trim());
    let (mut row, mut styles, mut targets) = (Row::default(), Vec::new(), Vec::new());
    for (event, range) in Parser::new_ext(&source, Options::ENABLE_STRIKETHROUGH).into_offset_iter()
    {
        let style = styles.last().copied().unwrap_or(base);
        match event {
            Event::Text(text) if range.start == 0 => {
                row.push(text.get(LEAD.len()..).unwrap_or(""), style)
            }
            Event::Text(text) | Event::InlineHtml(text) => row.push(text, style),
            Event::Code(code) => row.push(code, style.patch(ACCENT)),
            Event::SoftBreak | Event::HardBreak => row.push(" ", style),
            Event::Start(tag) => styles.push(style.add_modifier(match tag {
                Tag::Emphasis => Modifier::ITALIC,
                Tag::Strong => Modifier::BOLD,
                Tag::Strikethrough => Modifier::CROSSED_OUT,
                Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                    targets.push(dest_url);
                    Modifier::UNDERLINED
                }
                _ => Modifier::empty(),
            })),
            Event::End(tag) => {
                styles.pop();
                // Where a link leads is always shown, since its text can claim anything.
                if matches!(tag, TagEnd::Link | TagEnd::Image)
                    && let Some(target) = targets.pop()
                    && row.body().last().is_none_or(|label| *label.content != *target)
                {
                    row.push(format!(" ({target})"), FAINT);
                }
            }
            _ => {}
        }
    }
    row
}

/// Whether bold text has begun and not ended.
pub fn is_open(text: &str) -> bool {
    text.split('`').step_by(2).map(|prose| prose.matches("**").count()).sum::<usize>() % 2 == 1
}

/// Unfinished text with its code and bold closed, so that their signs do not flash by.
pub fn closed(text: &str) -> String {
    let mut text = text.trim_end_matches(['*', '`', ' ']).to_owned();
    if text.matches('`').count() % 2 == 1 {
        text.push('`');
    }
    if is_open(&text) {
        text.push_str("**");
    }
    text
}
