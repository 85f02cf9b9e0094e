//! A shell line that starts one program, taken apart so that its arguments can be changed.

use std::borrow::Cow;

use crate::name::file_name;

/// A simple command: no pipe, list, redirection or expansion.
#[derive(Clone)]
pub struct Command {
    /// The `NAME=value` words before the program.
    pub variables: Vec<String>,
    /// The program and its arguments, without quotes.
    pub words: Vec<String>,
}

impl Command {
    /// `None` if the shell would do more with `line` than split it and remove quotes.
    pub fn parse(line: &str) -> Option<Self> {
        // Standard error goes where standard output does in any case.
        let line = line.trim().trim_end_matches(" 2>&1");
        if !pattern!(r#"^(?:[\w ./:=,@%+-]|'[^']*'|"[^"$`]*")+$"#).is_match(line) {
            return None;
        }
        let mut variables = shlex::split(line)?;
        let program = variables.iter().position(|word| !pattern!(r"^\w+=").is_match(word))?;
        let words = variables.split_off(program);
        Some(Self { variables, words })
    }

    /// The index of the word that names a program for which `is_wanted` holds. Only a launcher,
    /// such as `uv run` or `npx`, may come before it.
    pub fn program(&self, is_wanted: impl Fn(&str) -> bool) -> Option<usize> {
        let index = self.words.iter().position(|word| is_wanted(file_name(word)))?;
        let launcher = pattern!(
            r"^(?:(?:uv|poetry|pdm|pipenv) run|npx|bunx|yarn|pnpm(?: exec)?|cross-env|env)?(?: --[\w-]+| \w+=\S*)*$"
        );
        launcher.is_match(&self.words[..index].join(" ")).then_some(index)
    }

    /// The command with only its first `count` words.
    pub fn truncated(&self, count: usize) -> Self {
        let words = self.words.iter().take(count).cloned().collect();
        Self { variables: self.variables.clone(), words }
    }

    /// The command with more arguments at its end.
    pub fn with(mut self, arguments: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.words.extend(arguments.into_iter().map(Into::into));
        self
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.iter().any(|own| own == word)
    }

    /// `None` if a word cannot be quoted.
    pub fn to_shell_line(&self) -> Option<String> {
        let variables = self.variables.iter().map(|variable| {
            let (name, value) = variable.split_once('=')?;
            Some(format!("{name}={}", quote(value)?).into())
        });
        let words = self.words.iter().map(|word| quote(word));
        Some(variables.chain(words).collect::<Option<Vec<_>>>()?.join(" "))
    }
}

/// `word` as the shell must be given it. `None` if it holds a null byte.
pub fn quote(word: &str) -> Option<Cow<'_, str>> {
    // shlex would also quote `--tb=short`, which no developer does.
    if pattern!(r"^[\w./:=,@%+-]+$").is_match(word) {
        return Some(word.into());
    }
    shlex::try_quote(word).ok()
}

/// Whether a program takes `word` for a name, and not for an option or a file of options.
pub fn is_operand(word: &str) -> bool {
    !word.is_empty() && !word.starts_with(['-', '@'])
}
