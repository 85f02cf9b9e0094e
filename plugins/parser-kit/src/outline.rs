//! Turns a text's syntax into the outline that the host is given.

use deepreef_sdk::parser::{Definition, DefinitionKind, FileOutline, Import, Span, SyntaxError};

use crate::text::{line_start, next_line};
use crate::{Item, Language, ParseError, Range, Source, TokenKind};

pub fn outline<L: Language>(source: &Source<L>) -> FileOutline {
    let Source { text, syntax, .. } = source;
    let import = |import: &crate::Import| Import {
        span: span(line_start(text, import.range.start)..next_line(text, import.range.end)),
        paths: import.paths.clone(),
        names: import.names.clone(),
    };
    let error = |error: &ParseError| SyntaxError {
        line: narrow(text.bytes().take(error.offset).filter(|byte| *byte == b'\n').count() + 1),
        message: error.message.clone(),
    };
    FileOutline {
        definitions: syntax.items.iter().map(|item| definition(source, item)).collect(),
        imports: syntax.imports.iter().map(import).collect(),
        errors: syntax.errors.iter().map(error).collect(),
    }
}

fn definition<L: Language>(source: &Source<L>, item: &Item<L>) -> Definition {
    let lines = source.span(&item.range);
    let body = match (item.kind, source.end_of_code_line(item.header_end)) {
        (DefinitionKind::Value, _) => lines.end,
        (_, Some(line_end)) => lines.end.min(line_end + 1),
        (_, None) => item.header_end,
    };
    let start = line_start(&source.text, item.modifiers.start).clamp(lines.start, body);
    let docstrings = source.syntax.tokens.iter().filter(|token| token.kind == TokenKind::Docstring);
    let docstring = docstrings.map(|token| token.range.start).find(|at| (start..body).contains(at));
    let docstring_line = docstring.map(|at| line_start(&source.text, at)).filter(|at| *at > start);
    Definition {
        signature: span(start..docstring_line.unwrap_or(body)),
        name: item.name.clone(),
        owner: item.owner.clone(),
        kind: item.kind,
        span: span(lines),
        body: narrow(body),
        is_test: item.is_test,
        is_stub: item.is_stub,
    }
}

fn span(range: Range) -> Span {
    Span { start: narrow(range.start), end: narrow(range.end) }
}

/// A component's memory is under 4 GB, so every offset fits.
fn narrow(offset: usize) -> u32 {
    offset.try_into().unwrap_or(u32::MAX)
}
