//! Outlines and edits Python, with Ruff's parser.
//!
//! A definition is a `def`, a `class` or an assignment to a name, at the top of the file or in a
//! class. Those under `if`, `try` and `with` count, except under `if __name__ == "__main__"`.
//! Overload signatures are part of their implementation, and `__all__` is the list of exports.
//!
//! The parser recovers from errors, so a broken file still has an outline. Placing is the work of
//! [`deepreef_parser_kit`].

mod conventions;
mod definitions;
mod imports;
mod names;
mod repairs;
mod rewriting;
#[cfg(test)]
mod tests;
mod tokens;

use deepreef_parser_kit::{
    Edit, Excerpt, Item, Language, List, Located, Name, ParseError, Plugin, Range, Source, Syntax,
};
use ruff_python_ast::{ModModule, PySourceType};
use ruff_python_parser::{Parsed, parse_unchecked_source};
use ruff_text_size::Ranged;

deepreef_sdk::plugin!(parser: Plugin<Python>);

#[derive(Default)]
struct Python;

/// Where the body of a function starts.
#[derive(Default)]
struct Form {
    /// The offset after the colon that ends the signature.
    signature_end: usize,
    docstring: Option<Range>,
}

impl Language for Python {
    type Form = Form;
    /// The entries of `__all__`.
    type Exports = Option<List>;

    const DEFINITION_GAP: &str = "\n\n\n";

    fn parse(path: &str, text: &str) -> Syntax<Self> {
        let module = parse_module(text);
        let mut syntax = definitions::collect(path, &module);
        syntax.imports = imports::collect(path, module.suite());
        syntax.tokens = tokens::comments_and_strings(module.tokens());
        let errors = module.errors().iter().map(|error| ParseError {
            offset: error.location.start().into(),
            message: error.error.to_string(),
        });
        syntax.errors = errors.collect();
        syntax
    }

    fn names(_path: &str, text: &str) -> Vec<Name> {
        names::collect(parse_module(text).suite())
    }

    fn repairs(code: &str) -> Vec<String> {
        repairs::all(code)
    }

    fn replacement(old: Located<Self>, new: Located<Self>) -> Excerpt {
        rewriting::with_old_docstring(old, new)
    }

    fn export(file: &Source<Self>, added: &[&Item<Self>], _reply: &Source<Self>) -> Vec<Edit> {
        Vec::from_iter(rewriting::extend_all(file, added))
    }
}

fn parse_module(text: &str) -> Parsed<ModModule> {
    parse_unchecked_source(text, PySourceType::Python)
}

fn range(node: &impl Ranged) -> Range {
    node.range().into()
}
