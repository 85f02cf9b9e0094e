//! Everything that a shell line or an argv would run, as a flat list of commands.
//!
//! Whatever cannot be told before it runs becomes an unknown word, which no rule allows and any
//! deny rule might match.

mod budget;
mod git;
mod prefix;
mod read_only;
mod syntax;
mod words;
mod wrappers;

use budget::Budget;
pub use words::literal_words;

use crate::Program;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Word {
    Literal(String),
    /// Any number of words, known only at run time.
    Unknown,
}

impl Word {
    pub fn literal(&self) -> Option<&str> {
        match self {
            Self::Literal(text) => Some(text),
            Self::Unknown => None,
        }
    }
}

#[derive(Debug)]
pub struct Command {
    pub words: Vec<Word>,
    /// It does nothing but start another command, which is listed too.
    is_wrapper: bool,
}

impl Command {
    fn program(&self) -> Option<&str> {
        self.words.first()?.literal()
    }

    pub fn only_reads(&self) -> bool {
        self.is_wrapper || read_only::is_read_only(&self.words)
    }

    /// What a lasting yes to this command should cover.
    pub fn sensible_prefix(&self) -> Option<String> {
        prefix::sensible(&self.words)
    }
}

#[derive(Debug, Default)]
pub struct Line {
    pub commands: Vec<Command>,
    /// It does something that its commands' words do not show: it writes through a redirect,
    /// defines a function, or sets a variable that can change what a program does.
    has_side_effects: bool,
}

impl Line {
    pub fn of(program: Program) -> Self {
        let mut reader = Reader::default();
        match program {
            Program::Shell(text) => reader.script(text),
            Program::Argv(argv) => {
                reader.run(&Vec::from_iter(argv.iter().cloned().map(Word::Literal)));
            }
        }
        reader.line
    }

    pub fn unknown() -> Self {
        let mut reader = Reader::default();
        reader.unknown();
        reader.line
    }

    /// Whether every program that it starts is known.
    pub fn is_known(&self) -> bool {
        self.commands.iter().all(|command| command.program().is_some())
    }

    /// Whether its commands' words tell all that it does.
    pub fn is_plain(&self) -> bool {
        self.is_known() && !self.has_side_effects
    }

    pub fn only_reads(&self) -> bool {
        self.is_plain() && self.commands.iter().all(Command::only_reads)
    }

    pub fn writes_git(&self) -> bool {
        self.commands.iter().any(|command| git::writes_repository(&command.words))
    }
}

/// Builds a [`Line`]. Its methods are in `syntax`, `words`, `wrappers` and `git`.
#[derive(Default)]
struct Reader {
    line: Line,
    budget: Budget,
    depth: usize,
}

impl Reader {
    const MAX_DEPTH: usize = 16;

    fn push(&mut self, words: &[Word], is_wrapper: bool) {
        self.line.commands.push(Command { words: words.to_vec(), is_wrapper });
    }

    fn unknown(&mut self) {
        self.push(&[Word::Unknown], false);
    }

    fn side_effect(&mut self) {
        self.line.has_side_effects = true;
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self)) {
        if self.depth == Self::MAX_DEPTH {
            return self.unknown();
        }
        self.depth += 1;
        read(self);
        self.depth -= 1;
    }

    fn assigns(&mut self, name: &str) {
        const HARMLESS: &str = "CARGO_TERM_COLOR CI CLICOLOR COLUMNS DEBUG FORCE_COLOR LANG LC_ALL \
            LC_COLLATE LC_CTYPE NODE_ENV NO_COLOR PYTHONDONTWRITEBYTECODE PYTHONUNBUFFERED \
            RUST_BACKTRACE RUST_LOG RUST_TEST_THREADS TERM TZ";
        // Programs do not read names like `f` or `count`, but they do read `npm_config_prefix`.
        let is_local = name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
        if !is_local && !listed(HARMLESS, name) {
            self.side_effect();
        }
    }
}

pub fn base_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// Whether a list of words, separated by spaces, holds this one.
fn listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == word)
}

fn literals(words: &[Word]) -> Option<Vec<&str>> {
    words.iter().map(Word::literal).collect()
}
