//! Runs the steps of placing, and checks the result.

use deepreef_sdk::parser::Placement;
use deepreef_sdk::{Failure, FailureKind};

use crate::dependencies::Dependencies;
use crate::edit::apply;
use crate::selection::Selection;
use crate::text::{line_end, line_start};
use crate::{Item, Language, Located, ParseError, Source, addition, imports, replacement, reply};

/// Why code cannot be placed.
#[derive(Debug, thiserror::Error)]
pub enum PlaceError {
    #[error("The code does not parse: {0}")]
    InvalidReply(String),
    #[error("With the code in place, the file does not parse: {0}")]
    InvalidResult(String),
    #[error("The code holds none of the definitions that were asked for.")]
    NothingAskedFor,
}

impl PlaceError {
    pub fn invalid_reply<L: Language>(reply: &Source<L>, error: &ParseError) -> Self {
        Self::InvalidReply(describe(&reply.text, error))
    }
}

impl From<PlaceError> for Failure {
    fn from(error: PlaceError) -> Self {
        let kind = match error {
            PlaceError::InvalidReply(_) | PlaceError::InvalidResult(_) => {
                FailureKind::InvalidArguments
            }
            PlaceError::NothingAskedFor => FailureKind::NotFound,
        };
        kind.because(error.to_string())
    }
}

/// The text of `file` with the placement's code in it.
pub fn place<L: Language>(file: &Source<L>, placement: &Placement) -> Result<String, PlaceError> {
    let reply = &reply::read(file, placement)?;
    let mut selection = Selection::new(file, reply, placement);
    let dependencies = Dependencies::resolve(file, reply, &mut selection);

    let mut edits = Vec::from_iter(imports::edit(file, reply, &selection, &dependencies));
    edits.extend(addition::edits(file, reply, &selection));
    for pair in &selection.replacements {
        let old = Located { source: file, item: pair.old };
        edits.extend(replacement::edits(old, Located { source: reply, item: pair.new }));
    }
    let mut text = apply(&file.text, edits);
    if file.text.trim().is_empty() {
        text = format!("{}\n", text.trim());
    }
    let placed = checked::<L>(&file.path, text)?;

    let is_requested = |item: &&Item<L>| {
        let mut requested = selection.additions.iter().filter(|it| it.is_requested);
        requested.any(|it| it.new.name == item.name && it.owner == item.owner.as_deref())
    };
    let added: Vec<_> = placed.syntax.items.iter().filter(is_requested).collect();
    if added.is_empty() {
        return Ok(placed.text);
    }
    let exported = apply(&placed.text, L::export(&placed, &added, reply));
    Ok(checked::<L>(&file.path, exported)?.text)
}

fn checked<L: Language>(path: &str, text: String) -> Result<Source<L>, PlaceError> {
    let source = Source::parse(path, text);
    match source.syntax.errors.first() {
        Some(error) => Err(PlaceError::InvalidResult(describe(&source.text, error))),
        None => Ok(source),
    }
}

/// Quotes the line. Its number would mislead, since the model has not seen this very text.
fn describe(text: &str, ParseError { offset, message }: &ParseError) -> String {
    match text[line_start(text, *offset)..line_end(text, *offset)].trim() {
        "" => message.clone(),
        line => format!("{message}, at `{line}`"),
    }
}
