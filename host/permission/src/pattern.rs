//! The three things that a rule can match: paths, commands and names.

use globset::{GlobBuilder, GlobSet};

use crate::shell::{self, Command, Word};

/// A path pattern with the meaning that it has in a `.gitignore` at the top of the workspace.
#[derive(Debug, Clone)]
pub struct PathGlob {
    gitignore: String,
    set: GlobSet,
}

impl PathGlob {
    pub fn new(text: &str) -> Result<Self, String> {
        if text.starts_with('!') {
            return Err("a glob cannot be negated".to_owned());
        }
        if text.starts_with(['"', '\'']) {
            return Err("a glob takes no quotes".to_owned());
        }
        if text.starts_with("~/") || text.split('/').any(|name| name == "..") {
            return Err("a glob is relative to the workspace and cannot leave it".to_owned());
        }
        // As an escape it would be pointless, and a rule with it would guard nothing.
        let starts_name =
            |rest: &str| rest.starts_with(|c: char| c.is_alphanumeric() || "._".contains(c));
        if text.replace(r"\\", "").split('\\').skip(1).any(starts_name) {
            return Err("the parts of a path are divided by `/`, not by a backslash".to_owned());
        }
        let gitignore = match text {
            "." | "./" | "/" => "**",
            _ if text.starts_with("./") => &text[1..],
            _ => text,
        };
        let stem = gitignore.trim_end_matches('/');
        let anywhere = if stem.contains('/') { "" } else { "**/" };
        let itself = format!("{anywhere}{}", stem.trim_start_matches('/'));
        let inside = format!("{itself}/**");
        let globs = [Some(inside), (stem == gitignore).then_some(itself)];
        let globs = globs.iter().flatten().map(|glob| {
            let folds_case = cfg!(target_os = "macos");
            GlobBuilder::new(glob).literal_separator(true).case_insensitive(folds_case).build()
        });
        let set = globs.collect::<Result<Vec<_>, _>>().and_then(GlobSet::new);
        let set = set.map_err(|error| error.kind().to_string())?;
        Ok(Self { gitignore: gitignore.to_owned(), set })
    }

    pub fn as_str(&self) -> &str {
        &self.gitignore
    }

    pub fn matches(&self, path: &str) -> bool {
        self.set.is_match(path)
    }

    /// Whether it matches, and spells out the file's own name.
    pub fn names(&self, path: &str) -> bool {
        shell::base_name(&self.gitignore) == shell::base_name(path) && self.matches(path)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Match {
    No,
    /// It depends on something that is only known at run time.
    Maybe,
    Yes,
}

/// The first words of a command.
#[derive(Debug, Clone)]
pub struct Prefix {
    program: String,
    arguments: Vec<String>,
}

impl Prefix {
    pub fn new(text: &str) -> Result<Self, String> {
        let mut words = shell::literal_words(text).unwrap_or_default().into_iter();
        let program = words.next().ok_or(
            "a command pattern is the first words of one command, with no wildcard, variable or \
             operator; whatever follows those words matches",
        )?;
        Ok(Self { program, arguments: words.collect() })
    }

    /// The narrow reading, for allowing: these very words.
    pub fn covers(&self, command: &Command) -> bool {
        let mut words = command.words.iter().map(Word::literal);
        let mut wanted = std::iter::once(&self.program).chain(&self.arguments);
        wanted.all(|wanted| words.next() == Some(Some(wanted)))
    }

    /// The wide reading, for denying: any path to the program, options between the words, and the
    /// options that end the pattern in any place.
    pub fn catches(&self, command: &Command) -> Match {
        let Some((Word::Literal(program), arguments)) = command.words.split_first() else {
            return Match::Maybe;
        };
        let program = shell::base_name(program);
        if !program.eq_ignore_ascii_case(shell::base_name(&self.program)) {
            return Match::No;
        }
        // Git's options are known, and its command is also listed without them.
        let skips_options = program != "git";
        let last_word = self.arguments.iter().rposition(|word| !word.starts_with('-'));
        let (words, options) = self.arguments.split_at(last_word.map_or(0, |at| at + 1));
        let has = |option: &String| {
            let is_it = |word: &Word| match word.literal() {
                None => Match::Maybe,
                Some(word) if word == option || word.split('=').next() == Some(option) => {
                    Match::Yes
                }
                Some(_) => Match::No,
            };
            arguments.iter().map(is_it).max().unwrap_or(Match::No)
        };
        let mut result = options.iter().map(has).min().unwrap_or(Match::Yes);
        if result == Match::No {
            return result;
        }
        let mut arguments = arguments.iter();
        for wanted in words {
            let mut may_be_value = false;
            loop {
                match arguments.next().map(Word::literal) {
                    Some(None) => return Match::Maybe,
                    Some(Some(word)) if word == wanted => break,
                    Some(Some(word)) if skips_options && word.starts_with(['-', '+']) => {
                        may_be_value = word.starts_with('-') && !word.contains('=');
                    }
                    Some(Some(_)) if may_be_value => (result, may_be_value) = (Match::Maybe, false),
                    _ => return Match::No,
                }
            }
        }
        result
    }
}

/// Matches a name against a pattern in which `*` is any run of characters.
pub fn wildcard(pattern: &str, name: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_prefix(first).and_then(|name| name.strip_suffix(last));
    let found =
        |name| middle.split('*').try_fold(name, |name: &str, part| Some(name.split_once(part)?.1));
    between.and_then(found).is_some()
}
