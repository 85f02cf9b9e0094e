//! Outlines and edits Rust, with rust-analyzer's parser.
//!
//! A definition is a function, a type, a constant, a static or a `macro_rules!`, at the top of the
//! file or in an inline module, a trait or an `impl`. An `impl` is no definition itself: its members
//! have its type as their owner, and its trait tells apart two of one name. Macros are not expanded.
//!
//! The parser recovers from errors, so a broken file still has an outline. Placing is the work of
//! [`deepreef_parser_kit`].

mod conventions;
mod definitions;
mod imports;
mod names;
#[cfg(test)]
mod tests;
mod tokens;

use std::mem::ManuallyDrop;

use deepreef_parser_kit::reply::comment_out_ellipses;
use deepreef_parser_kit::{Edit, Item, Language, Name, ParseError, Plugin, Range, Source, Syntax};
use ra_ap_syntax::{AstNode, Edition, Parse, SourceFile};

deepreef_sdk::plugin!(parser: Plugin<Rust>);

#[derive(Default)]
struct Rust;

/// What decides whether an item can be made `pub`.
#[derive(Default)]
struct Form {
    /// It is in a trait or in an `impl` of one, or it is a macro.
    forbids_visibility: bool,
}

impl Language for Rust {
    type Form = Form;
    /// Each item says for itself whether it is public.
    type Exports = ();

    fn parse(path: &str, text: &str) -> Syntax<Self> {
        let parse = parse_file(text);
        let file = parse.tree();
        let mut syntax = definitions::collect(path, &file);
        syntax.tokens = tokens::comments_and_strings(&file);
        let errors = parse.errors().into_iter().map(|error| ParseError {
            offset: error.range().start().into(),
            message: error.to_string(),
        });
        syntax.errors = errors.collect();
        syntax
    }

    fn names(_path: &str, text: &str) -> Vec<Name> {
        names::collect(&parse_file(text).tree())
    }

    /// A method without its `impl` parses as it is.
    fn repairs(code: &str) -> Vec<String> {
        let code = comment_out_ellipses(code);
        // Example statements after the definitions become the body of a function.
        let definitions_end = code.rfind("\n}\n").map(|start| start + "\n}\n".len());
        let split = definitions_end.map(|end| code.split_at(end));
        let enclosed = split.map(|(items, rest)| format!("{items}fn __example() {{\n{rest}}}\n"));
        std::iter::once(code).chain(enclosed).collect()
    }

    fn block_opening(owner: &str) -> Option<String> {
        Some(format!("impl {owner} {{"))
    }

    fn export(file: &Source<Self>, added: &[&Item<Self>], _reply: &Source<Self>) -> Vec<Edit> {
        let is_neighbour = |item: &&Item<Self>| {
            let is_added = added.iter().any(|it| it.range == item.range);
            let is_part_of_added = added.iter().any(|it| item.owner.as_ref() == Some(&it.name));
            !is_added && !is_part_of_added && !item.is_test && !item.form.forbids_visibility
        };
        let neighbours: Vec<_> = file.syntax.items.iter().filter(is_neighbour).collect();
        if !neighbours.is_empty() && neighbours.iter().all(|item| item.modifiers.is_empty()) {
            return Vec::new();
        }
        let private =
            added.iter().filter(|it| it.modifiers.is_empty() && !it.form.forbids_visibility);
        private.map(|item| Edit::insert(item.declaration.start, "pub ")).collect()
    }
}

/// A file does not say its edition. That of 2021 reads later code too, and allows `gen` as a name.
/// Dropping a parse starts a thread, which a component cannot. Its memory goes with the call.
fn parse_file(text: &str) -> ManuallyDrop<Parse<SourceFile>> {
    ManuallyDrop::new(SourceFile::parse(text, Edition::Edition2021))
}

fn range(node: &impl AstNode) -> Range {
    node.syntax().text_range().into()
}
