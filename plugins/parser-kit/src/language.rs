//! What each language implements.

use crate::{Edit, Excerpt, Item, Located, Name, Source, Syntax};

/// The syntax and conventions of one language.
pub trait Language: Default {
    /// What it records about each [`Item`] for its own use.
    type Form: Default;
    /// What it records about a text's exports for its own use.
    type Exports: Default;

    /// What stands between two top-level definitions.
    const DEFINITION_GAP: &str = "\n\n";

    /// Parses `text`, making out as much as it can if there are errors.
    fn parse(path: &str, text: &str) -> Syntax<Self>;

    /// Lists the identifiers in `text`. Only replies are asked about, so outlines do not pay for it.
    fn names(path: &str, text: &str) -> Vec<Name>;

    /// Texts to try, likeliest first, if a reply does not parse as it is.
    fn repairs(code: &str) -> Vec<String>;

    /// The declaration of `new`, written so that it can stand where that of `old` does.
    fn replacement(_old: Located<Self>, new: Located<Self>) -> Excerpt {
        new.source.excerpt(new.item.declaration.clone())
    }

    /// The modifiers and declaration of `new`, written so that they can stand at `destination`.
    fn addition(new: Located<Self>, _destination: Destination) -> Excerpt {
        new.source.excerpt(new.item.modifiers.start..new.item.range.end)
    }

    /// The line that opens a new block of members of `owner`, which `}` closes. `None` if members
    /// cannot be given in a block apart from their type.
    fn block_opening(_owner: &str) -> Option<String> {
        None
    }

    /// Edits that make the items `added`, which `file` now has, reachable from other files.
    fn export(file: &Source<Self>, added: &[&Item<Self>], reply: &Source<Self>) -> Vec<Edit>;
}

/// The kind of place that an added item goes to.
#[derive(Clone, Copy)]
pub enum Destination<'a> {
    TopLevel,
    /// Among the members of a type.
    Block(&'a crate::Block),
    /// A member of this type, which has no block in the file.
    Detached(&'a str),
}
