//! Turns a style into escape codes, for a theme or for no colour at all.

use deepreef_protocol::Theme;
use ratatui::style::{Color, Modifier, Style};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Palette {
    Colourless,
    /// The background is unknown, so only the terminal's own colours are used, and no tints.
    #[default]
    Neutral,
    Dark,
    Light,
}

const MODIFIERS: [(Modifier, &str); 6] = [
    (Modifier::BOLD, ";1"),
    (Modifier::DIM, ";2"),
    (Modifier::ITALIC, ";3"),
    (Modifier::UNDERLINED, ";4"),
    (Modifier::REVERSED, ";7"),
    (Modifier::CROSSED_OUT, ";9"),
];

impl Palette {
    pub fn from_environment() -> Self {
        if std::env::var_os("NO_COLOR").is_some_and(|set| !set.is_empty()) {
            return Self::Colourless;
        }
        match std::env::var("COLORFGBG").unwrap_or_default().rsplit(';').next() {
            Some("7" | "15") => Self::Light,
            Some("0" | "8") => Self::Dark,
            _ => Self::Neutral,
        }
    }

    pub fn themed(self, theme: Theme) -> Self {
        match (self, theme) {
            (Self::Colourless, _) | (_, Theme::Auto) => self,
            (_, Theme::Dark) => Self::Dark,
            (_, Theme::Light) => Self::Light,
        }
    }

    /// Sets the whole style, whatever it was before.
    pub fn select(self, style: Style, out: &mut String) {
        out.push_str("\x1b[0");
        let is_set = |(modifier, _): &&(Modifier, &str)| style.add_modifier.contains(*modifier);
        out.extend(MODIFIERS.iter().filter(is_set).map(|&(_, code)| code));
        out.push_str(match (self, style.fg) {
            (Self::Colourless, _) => "",
            // Most schemes' yellow and cyan are hard to read on white.
            (Self::Light, Some(Color::Yellow)) => ";38;5;130",
            (Self::Light, Some(Color::Cyan)) => ";38;5;30",
            (_, Some(Color::Red)) => ";31",
            (_, Some(Color::Green)) => ";32",
            (_, Some(Color::Yellow)) => ";33",
            (_, Some(Color::Blue)) => ";94",
            (_, Some(Color::Magenta)) => ";35",
            (_, Some(Color::Cyan)) => ";36",
            _ => "",
        });
        out.push_str(match (self, style.bg) {
            (Self::Dark, Some(Color::Green)) => ";48;2;24;48;32",
            (Self::Dark, Some(Color::Red)) => ";48;2;60;28;30",
            (Self::Dark, Some(Color::Gray)) => ";48;5;236",
            (Self::Light, Some(Color::Green)) => ";48;5;194",
            (Self::Light, Some(Color::Red)) => ";48;5;224",
            (Self::Light, Some(Color::Gray)) => ";48;5;254",
            _ => "",
        });
        out.push('m');
    }
}
