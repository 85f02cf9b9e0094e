//! The port through which the engine reads and edits source code. `wit/parser.wit` has the details.

use std::ops::Range;

use crate::{BoxFuture, ToolError};

/// The parser plugins, each chosen by a file's ending.
pub trait Parsers: Send + Sync {
    fn can_parse(&self, path: &str) -> bool;

    /// Every offset in the result is on a character boundary of `text`.
    fn outline<'a>(
        &'a self,
        path: &'a str,
        text: &'a str,
    ) -> BoxFuture<'a, Result<Outline, ToolError>>;

    /// `text` with the placement's definitions put in by their names.
    fn place<'a>(
        &'a self,
        path: &'a str,
        text: &'a str,
        placement: Placement,
    ) -> BoxFuture<'a, Result<String, ToolError>>;
}

/// What a source file defines and imports.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Outline {
    pub definitions: Vec<Definition>,
    pub imports: Vec<Import>,
    pub errors: Vec<SyntaxError>,
}

/// A named item of a source file.
#[derive(Debug, Clone, PartialEq)]
pub struct Definition {
    pub name: String,
    /// The type that it is a member of.
    pub owner: Option<String>,
    pub kind: DefinitionKind,
    /// Whole lines, as bytes of the text.
    pub span: Range<usize>,
    /// Its opening lines, without the comments above them and the documentation below.
    pub signature: Range<usize>,
    /// Where its signature and documentation end.
    pub body: usize,
    pub is_test: bool,
    /// Its body only stands in for one, as `todo!()` does.
    pub is_stub: bool,
}

/// What a [`Definition`] defines.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DefinitionKind {
    Function,
    Type,
    Value,
}

/// A statement that brings in names from another file.
#[derive(Debug, Clone, PartialEq)]
pub struct Import {
    pub span: Range<usize>,
    /// How the path of that file may end, likeliest first.
    pub paths: Vec<String>,
    pub names: Vec<String>,
}

/// Why a text does not parse.
#[derive(Debug, Clone, PartialEq)]
pub struct SyntaxError {
    pub line: u32,
    pub message: String,
}

/// Code from a model, and what it may do to a file.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Placement {
    pub code: String,
    /// The definitions that may be replaced, each by the start of its span.
    pub replace: Vec<usize>,
    /// The names of definitions that the file is to get.
    pub add: Vec<String>,
    /// The type that those of `add` are members of.
    pub owner: Option<String>,
}
