//! Code in the terminal's own colours. The grammars load with the first block that names a language.

use std::sync::LazyLock;

use ratatui::style::{Color, Style};
use syntect::easy::ScopeRangeIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};

use crate::text::Row;
use crate::text::style::{ACCENT, ASIDE, BAD, BOLD, DOUBTFUL, GOOD, PLAIN};

/// Grammars can take very long over a line longer than this, so the rest of its block is plain.
const LONGEST_LINE: usize = 500;

static GRAMMARS: LazyLock<SyntaxSet> = LazyLock::new(SyntaxSet::load_defaults_newlines);

/// The first that matches the innermost scope wins.
static STYLES: LazyLock<Vec<(Scope, Style)>> = LazyLock::new(|| {
    let (keyword, function) = (PLAIN.fg(Color::Magenta), PLAIN.fg(Color::Blue));
    let styles = [
        ("comment", ASIDE),
        ("string", GOOD),
        ("constant", DOUBTFUL),
        ("keyword.operator", PLAIN),
        ("keyword", keyword),
        ("storage", keyword),
        ("entity.name.function", function),
        ("support.function", function),
        ("support.macro", function),
        ("variable.function", function),
        ("entity", ACCENT),
        ("support", ACCENT),
        ("markup.inserted", GOOD),
        ("markup.deleted", BAD),
        ("markup.heading", BOLD),
    ];
    styles.into_iter().filter_map(|(name, style)| Some((Scope::new(name).ok()?, style))).collect()
});

pub struct Highlighter(Option<(ParseState, ScopeStack)>);

impl Highlighter {
    pub fn new(language: &str) -> Self {
        let token = match language {
            "" | "text" => return Self(None),
            "ts" | "tsx" | "typescript" | "jsx" => "js",
            "shell" | "console" => "sh",
            other => other,
        };
        let grammar = GRAMMARS.find_syntax_by_token(token);
        Self(grammar.map(|grammar| (ParseState::new(grammar), ScopeStack::new())))
    }

    pub fn row(&mut self, code: &str) -> Row {
        self.coloured(code).unwrap_or_else(|| {
            self.0 = None;
            Row::of(code, PLAIN)
        })
    }

    fn coloured(&mut self, code: &str) -> Option<Row> {
        let (parser, stack) = self.0.as_mut().filter(|_| code.len() <= LONGEST_LINE)?;
        let (line, mut row) = (format!("{code}\n"), Row::default());
        let changes = parser.parse_line(&line, &GRAMMARS).ok()?;
        for (range, change) in ScopeRangeIterator::new(&changes, &line) {
            stack.apply(change).ok()?;
            let style = stack.as_slice().iter().rev().find_map(|&scope| {
                STYLES.iter().find(|(kind, _)| kind.is_prefix_of(scope)).map(|&(_, style)| style)
            });
            row.push(line[range].trim_end_matches('\n'), style.unwrap_or(PLAIN));
        }
        Some(row)
    }
}
