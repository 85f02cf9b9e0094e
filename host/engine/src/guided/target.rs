//! A piece of code that the model is asked to write, and how its reply gets into the file.

use std::collections::BTreeMap;
use std::sync::Arc;

use deepreef_protocol::{Definition, Focus, Parsers, Placement};

use super::blocks;
use super::sources::SourceFile;

/// A definition to change or to add, and how likely that is to be what the task needs.
#[derive(Clone)]
pub struct Target {
    pub file: Arc<SourceFile>,
    pub subject: Subject,
    pub score: f64,
    /// How likely each line that a failing test ran is to be at fault. Empty if that is not known.
    pub lines: BTreeMap<u32, f64>,
    /// The line of it at which a test went wrong.
    pub error_line: Option<u32>,
}

/// What a [`Target`] is in its file.
#[derive(Clone, PartialEq)]
pub enum Subject {
    Existing(Definition),
    /// Lines that are replaced as they are, where no parser can place a definition.
    Lines(Definition),
    /// The lines of a function that another file cannot use. A parser would keep its modifiers.
    Unreachable(Definition),
    Missing {
        name: String,
        owner: Option<String>,
    },
}

impl Target {
    pub fn existing(file: &Arc<SourceFile>, definition: &Definition, score: f64) -> Self {
        let subject = if file.is_parsed { Subject::Existing } else { Subject::Lines };
        Self::new(file, subject(definition.clone()), score)
    }

    pub fn new(file: &Arc<SourceFile>, subject: Subject, score: f64) -> Self {
        Self { file: Arc::clone(file), subject, score, lines: BTreeMap::new(), error_line: None }
    }

    pub fn definition(&self) -> Option<&Definition> {
        match &self.subject {
            Subject::Existing(it) | Subject::Lines(it) | Subject::Unreachable(it) => Some(it),
            Subject::Missing { .. } => None,
        }
    }

    pub fn name(&self) -> &str {
        match &self.subject {
            Subject::Existing(it) | Subject::Lines(it) | Subject::Unreachable(it) => &it.name,
            Subject::Missing { name, .. } => name,
        }
    }

    pub fn owner(&self) -> Option<&str> {
        match &self.subject {
            Subject::Missing { owner, .. } => owner.as_deref(),
            _ => self.definition()?.owner.as_deref(),
        }
    }

    /// There is no code yet that could be corrected.
    pub fn is_unwritten(&self) -> bool {
        self.definition().is_none_or(|definition| definition.is_stub)
    }

    pub fn focus(&self) -> Focus {
        let name = match self.owner() {
            Some(owner) => format!("{owner}.{}", self.name()),
            None => self.name().to_owned(),
        };
        Focus { path: self.file.path.clone(), name: Some(name).filter(|name| !name.is_empty()) }
    }

    /// The file's text with `code` in this place. `None` if the code does not parse or is something else.
    pub async fn place(&self, parsers: &dyn Parsers, code: &str) -> Option<String> {
        let SourceFile { path, text, .. } = &*self.file;
        let code = code.to_owned();
        let placement = match &self.subject {
            Subject::Existing(definition) => {
                Placement { code, replace: vec![definition.span.start], ..Placement::default() }
            }
            Subject::Missing { name, owner } => Placement {
                code,
                replace: Vec::new(),
                add: vec![name.clone()],
                owner: owner.clone(),
            },
            Subject::Lines(block) | Subject::Unreachable(block) => {
                return replace_lines(text, block, &code);
            }
        };
        parsers.place(path, text, placement).await.ok()
    }
}

fn replace_lines(text: &str, block: &Definition, code: &str) -> Option<String> {
    // A model that was shown one block often answers with the whole file.
    let is_same = |other: &Definition| !block.name.is_empty() && other.name == block.name;
    let code = blocks::of(code).into_iter().find(is_same).map_or(code, |same| &code[same.span]);
    let old = &text[block.span.clone()];
    // Nothing tells which lines a much shorter reply stands for, and a much longer one is other code.
    let (old_lines, new_lines) = (old.lines().count(), code.trim().lines().count());
    if 2 * new_lines < old_lines || new_lines > 2 * old_lines + 1 {
        return None;
    }
    let ending = if old.ends_with('\n') { "\n" } else { "" };
    let code = code.trim_start_matches('\n').trim_end();
    Some([&text[..block.span.start], code, ending, &text[block.span.end..]].concat())
}
