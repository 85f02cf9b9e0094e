//! Turns a style into escape codes, for a theme or for no colour at all.

use deepreef_protocol::Theme;
use ratatui::style::{Color, Modifier, Style};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Palette {
    /// `Auto` while the background is unknown, and then nothing is tinted.
    theme: Theme,
    colours: Colours,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Colours {
    None,
    Indexed,
    #[default]
    Any,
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
        let variable = |name| std::env::var(name).unwrap_or_default();
        let theme = match variable("COLORFGBG").rsplit(';').next() {
            Some("7" | "15") => Theme::Light,
            Some("0" | "8") => Theme::Dark,
            _ => Theme::Auto,
        };
        let colours = match variable("TERM_PROGRAM").as_str() {
            _ if !variable("NO_COLOR").is_empty() => Colours::None,
            "Apple_Terminal" if variable("COLORTERM").is_empty() => Colours::Indexed,
            _ => Colours::Any,
        };
        Self { theme, colours }
    }

    pub fn is_colourless(self) -> bool {
        self.colours == Colours::None
    }

    pub fn themed(self, theme: Theme) -> Self {
        if theme == Theme::Auto { self } else { Self { theme, ..self } }
    }

    /// Sets the whole style, whatever it was before.
    pub fn select(self, style: Style, out: &mut String) {
        out.push_str("\x1b[0");
        let is_set = |(modifier, _): &&(Modifier, &str)| style.add_modifier.contains(*modifier);
        out.extend(MODIFIERS.iter().filter(is_set).map(|&(_, code)| code));
        if !self.is_colourless() {
            out.extend([self.foreground(style), self.background(style)]);
        }
        out.push('m');
    }

    fn foreground(self, style: Style) -> &'static str {
        // With no tint to mark a line as added or removed, its text must.
        let mark = style.bg.filter(|tint| self.theme == Theme::Auto && *tint != Color::Gray);
        match (self.theme, mark.or(style.fg)) {
            // In most schemes these are hard to read on white.
            (Theme::Light, Some(Color::Green)) => ";38;5;28",
            (Theme::Light, Some(Color::Yellow)) => ";38;5;130",
            (Theme::Light, Some(Color::Blue)) => ";38;5;26",
            (Theme::Light, Some(Color::Cyan)) => ";38;5;30",
            (_, Some(Color::Red)) => ";31",
            (_, Some(Color::Green)) => ";32",
            (_, Some(Color::Yellow)) => ";33",
            (_, Some(Color::Blue)) => ";94",
            (_, Some(Color::Magenta)) => ";35",
            (_, Some(Color::Cyan)) => ";36",
            _ => "",
        }
    }

    fn background(self, style: Style) -> &'static str {
        match (self.theme, style.bg) {
            (Theme::Dark, Some(Color::Green)) if self.colours == Colours::Any => ";48;2;24;48;32",
            (Theme::Dark, Some(Color::Red)) if self.colours == Colours::Any => ";48;2;60;28;30",
            (Theme::Dark, Some(Color::Green)) => ";48;5;22",
            (Theme::Dark, Some(Color::Red)) => ";48;5;52",
            (Theme::Dark, Some(Color::Gray)) => ";48;5;236",
            (Theme::Light, Some(Color::Green)) => ";48;5;194",
            (Theme::Light, Some(Color::Red)) => ";48;5;224",
            (Theme::Light, Some(Color::Gray)) => ";48;5;254",
            _ => "",
        }
    }
}
