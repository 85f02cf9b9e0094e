//! What each kind of text looks like, in the terminal's own colours so that any scheme suits.

use deepreef_protocol::{Mode, Role};
use ratatui::style::{Color, Modifier, Style};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = PLAIN.add_modifier(Modifier::BOLD);
pub const FAINT: Style = PLAIN.add_modifier(Modifier::DIM);
pub const ASIDE: Style = FAINT.add_modifier(Modifier::ITALIC);
pub const ACCENT: Style = PLAIN.fg(Color::Cyan);
pub const GOOD: Style = PLAIN.fg(Color::Green);
pub const DOUBTFUL: Style = PLAIN.fg(Color::Yellow);
pub const BAD: Style = PLAIN.fg(Color::Red);
pub const MARKED: Style = PLAIN.add_modifier(Modifier::REVERSED);
/// The cell that typing goes to. Nothing else blinks, which is how it is found again after wrapping.
pub const CARET: Style = MARKED.add_modifier(Modifier::SLOW_BLINK);

pub fn is_caret(style: Style) -> bool {
    style.add_modifier.contains(CARET.add_modifier)
}

pub const fn strong(style: Style) -> Style {
    style.add_modifier(Modifier::BOLD)
}

/// A role's mark and colour. The marks differ too, for screens without colour.
pub fn of_role(role: Role) -> (&'static str, Style) {
    match role {
        Role::Supervisor => ("◆ ", PLAIN.fg(Color::Magenta)),
        Role::Worker => ("● ", ACCENT),
        Role::Subagent => ("○ ", PLAIN.fg(Color::Blue)),
    }
}

pub fn of_mode(mode: Mode) -> Style {
    match mode {
        Mode::Ask => GOOD,
        Mode::Auto => DOUBTFUL,
        Mode::ReadOnly => ACCENT,
        Mode::Locked => PLAIN.fg(Color::Magenta),
    }
}
