//! Code in the terminal's own colours. The grammars load with the first block that names a language.

use std::cell::RefCell;
use std::sync::{Arc, LazyLock};

use ratatui::style::{Color, Style};
use syntect::easy::ScopeRangeIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};

use crate::text::Row;
use crate::text::style::{ACCENT, ASIDE, BAD, BOLD, DOUBTFUL, GOOD, PLAIN};

/// Grammars can take very long over a line longer than this, so the rest of its block is plain.
const LONGEST_LINE: usize = 500;

thread_local! {
    /// With the name of the grammar last used. A set keeps each grammar that it has compiled, at up
    /// to 15 MiB, so a change of language starts with a new one.
    static GRAMMARS: RefCell<Option<(String, Arc<SyntaxSet>)>> = const { RefCell::new(None) };
}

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

pub struct Highlighter(Option<(Arc<SyntaxSet>, ParseState, ScopeStack)>);

impl Highlighter {
    pub fn new(language: &str) -> Self {
        let token = match language {
            "" | "text" => return Self(None),
            "ts" | "tsx" | "typescript" | "jsx" => "js",
            "shell" | "console" => "sh",
            other => other,
        };
        Self(grammars_for(token).and_then(|grammars| {
            let parser = ParseState::new(grammars.find_syntax_by_token(token)?);
            Some((grammars, parser, ScopeStack::new()))
        }))
    }

    pub fn row(&mut self, code: &str) -> Row {
        self.coloured(code).unwrap_or_else(|| {
            self.0 = None;
            Row::of(code, PLAIN)
        })
    }

    fn coloured(&mut self, code: &str) -> Option<Row> {
        let (grammars, parser, stack) = self.0.as_mut().filter(|_| code.len() <= LONGEST_LINE)?;
        let (line, mut row) = (format!("{code}\n"), Row::default());
        let changes = parser.parse_line(&line, grammars).ok()?;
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

fn grammars_for(token: &str) -> Option<Arc<SyntaxSet>> {
    let load = || Arc::new(SyntaxSet::load_defaults_newlines());
    GRAMMARS.with_borrow_mut(|kept| {
        let (last, grammars) = kept.get_or_insert_with(|| (String::new(), load()));
        let name = grammars.find_syntax_by_token(token)?.name.clone();
        if !last.is_empty() && *last != name {
            *grammars = load();
        }
        *last = name;
        Some(Arc::clone(grammars))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_language_stays_loaded() {
        let python = Arc::downgrade(&grammars_for("py").unwrap());
        assert!(grammars_for("python").is_some() && grammars_for("no-such-language").is_none());
        assert!(python.upgrade().is_some());
        assert!(grammars_for("rust").is_some() && python.upgrade().is_none());
    }
}
