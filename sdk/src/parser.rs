//! Teaching guided work a language: what a file defines, and how to put a definition into it.

/// Name the type under `parser:` in [`plugin!`](crate::plugin), and the file endings under `parses`
/// in the manifest.
pub use crate::bindings::parser::exports::deepreef::plugin::parser::Guest as Parser;
pub use crate::bindings::parser::exports::deepreef::plugin::parser::{
    Definition, DefinitionKind, FileOutline, Import, Placement, Span, SyntaxError,
};
