//! Outlines and edits JavaScript and TypeScript, with Oxc's parser.
//!
//! The language has many ways to define a function: a declaration, a method, or an expression given
//! to a variable, a property or an export. All are definitions here, and a reply may use another way
//! than the file does. The file's way then stays, and takes only the parameters and the body.
//!
//! The statements inside a namespace, or a function that wraps the whole file, count as top-level.
//! In a test file, each call of `test` or `it` is a definition named by its title.
//!
//! The parser gives up at most errors, and the outline then holds only the error. Placing is the
//! work of [`deepreef_parser_kit`].

mod definitions;
mod exports;
mod form;
mod imports;
mod members;
mod names;
mod repairs;
mod rewriting;
mod scan;
#[cfg(test)]
mod tests;

use deepreef_parser_kit::{
    Destination, Edit, Excerpt, Item, Language, Located, Name, ParseError, Plugin, Range, Source,
    Syntax, path,
};
use oxc_allocator::Allocator;
use oxc_parser::{ParseOptions, Parser, ParserReturn};
use oxc_span::{GetSpan, SourceType};

deepreef_sdk::plugin!(parser: Plugin<JavaScript>);

#[derive(Default)]
struct JavaScript;

impl Language for JavaScript {
    type Form = form::Form;
    type Exports = Option<exports::Style>;

    fn parse(path: &str, text: &str) -> Syntax<Self> {
        let allocator = Allocator::default();
        let parsed = parse_program(&allocator, path, text);
        let mut syntax = definitions::collect(&parsed.program);
        scan::extend(&mut syntax, path, &parsed.program);
        let errors = parsed.diagnostics.iter().map(|error| ParseError {
            offset: error.labels.iter().map(|label| label.offset() as usize).max().unwrap_or(0),
            message: error.message.to_string(),
        });
        syntax.errors = errors.collect();
        syntax
    }

    fn names(path: &str, text: &str) -> Vec<Name> {
        names::collect(&parse_program(&Allocator::default(), path, text).program)
    }

    fn repairs(code: &str) -> Vec<String> {
        repairs::all(code)
    }

    fn replacement(old: Located<Self>, new: Located<Self>) -> Excerpt {
        rewriting::replacement(old, new)
    }

    fn addition(new: Located<Self>, destination: Destination) -> Excerpt {
        rewriting::addition(new, destination)
    }

    fn export(file: &Source<Self>, added: &[&Item<Self>], reply: &Source<Self>) -> Vec<Edit> {
        exports::edits(file, added, reply)
    }
}

/// Whether a `.js` file is a module, or holds JSX, cannot be told from its name, so all is allowed.
fn parse_program<'a>(allocator: &'a Allocator, path: &str, text: &'a str) -> ParserReturn<'a> {
    let source_type = match SourceType::from_path(path::file_name(path)) {
        Ok(known) if known.is_typescript() => known,
        _ => SourceType::unambiguous().with_jsx(true),
    };
    let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
    Parser::new(allocator, text, source_type).with_options(options).parse()
}

fn range(node: &impl GetSpan) -> Range {
    node.span().start as usize..node.span().end as usize
}
