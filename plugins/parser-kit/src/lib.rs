//! What parser plugins share: everything about outlining and editing code that is the same in
//! every language.
//!
//! A plugin implements [`Language`], which parses a text into a [`Syntax`]: flat lists of byte
//! ranges, with no tree. [`Plugin`] makes a parser of that. An outline is the syntax widened to
//! whole lines.
//!
//! Placing works on two texts: the *file*, and the *reply*, which is the code that a model wrote.
//! What is in the file is called *old*, and what is in the reply *new*.
//!
//! 1. `reply` repairs the reply until it parses, since a method without its class may not.
//! 2. `selection` decides which new items replace old ones and which are added, and
//!    `dependencies` finds the helpers and imports that those use.
//! 3. `replacement`, `addition` and `imports` turn these decisions into edits of the file. New code
//!    is re-indented by `layout`, and gets the old comments and blank lines back from `merge`.
//! 4. The edited file is parsed again, and refused if it has errors.
//!
//! Nothing is ever printed from a tree, so the bytes outside an edit cannot change.
//!
//! This crate has no parser of its own, so placing is tested in the plugins.

mod addition;
mod dependencies;
mod edit;
mod excerpt;
mod imports;
mod language;
mod layout;
mod merge;
mod outline;
pub mod path;
mod place;
mod replacement;
pub mod reply;
mod selection;
mod source;
mod syntax;
#[cfg(not(target_family = "wasm"))]
pub mod testing;
pub mod text;

use std::marker::PhantomData;

use deepreef_sdk::Result;
use deepreef_sdk::parser::{FileOutline, Parser, Placement};

pub use edit::{Edit, List};
pub use excerpt::Excerpt;
pub use language::{Destination, Language};
pub use source::{Located, Source};
pub use syntax::{
    Binding, Block, Import, Item, Name, ParseError, Range, Syntax, Token, TokenKind, Usage,
};

/// The parser for the language `L`, to name under `parser:` in [`deepreef_sdk::plugin!`].
pub struct Plugin<L>(PhantomData<L>);

impl<L: Language> Parser for Plugin<L> {
    fn outline(path: String, text: String) -> Result<FileOutline> {
        Ok(outline::outline(&Source::<L>::parse(&path, text)))
    }

    fn place(path: String, text: String, placement: Placement) -> Result<String> {
        Ok(place::place(&Source::<L>::parse(&path, text), &placement)?)
    }
}
