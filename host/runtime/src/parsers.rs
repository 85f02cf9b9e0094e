//! `deepreef:plugin/parser`, as the engine's [`Parsers`] port.

use std::ops::Range;
use std::sync::Arc;

use deepreef_protocol::{
    BoxFuture, Definition, DefinitionKind, Import, Outline, Parsers, Placement, SyntaxError,
    ToolError, ToolErrorKind,
};

use crate::PluginToolbox;
use crate::bindings::export;
use crate::bindings::exports::deepreef::plugin::parser as wit;
use crate::hooks::Unattended;
use crate::unit::Unit;

impl PluginToolbox {
    /// The last for the file's ending, so that an installed plugin takes a built-in one's place.
    /// A parser sees the file and decides its new text, so it must have been granted reading.
    fn parser(&self, path: &str) -> Result<&Arc<Unit>, ToolError> {
        let ending = path.rsplit_once('.').map(|(_, ending)| ending);
        let parses = |unit: &&Arc<Unit>| {
            let mut endings = unit.plugin.descriptor.manifest.parses.iter();
            endings.any(|own| Some(own.as_str()) == ending) && unit.plugin.grant.reads(path)
        };
        let missing = || ToolErrorKind::NotFound.because(format!("No plugin parses {path}."));
        self.host.units.iter().rfind(parses).ok_or_else(missing)
    }
}

impl Parsers for PluginToolbox {
    fn can_parse(&self, path: &str) -> bool {
        self.parser(path).is_ok()
    }

    fn outline<'a>(
        &'a self,
        path: &'a str,
        text: &'a str,
    ) -> BoxFuture<'a, Result<Outline, ToolError>> {
        Box::pin(async move {
            let (unit, own_path, own_text) = (self.parser(path)?, path.to_owned(), text.to_owned());
            let call = export!(parser.call_outline(&own_path, &own_text));
            Ok(outline(unit.call(&self.host, Unattended::reading(), call).await?, text))
        })
    }

    fn place<'a>(
        &'a self,
        path: &'a str,
        text: &'a str,
        placement: Placement,
    ) -> BoxFuture<'a, Result<String, ToolError>> {
        Box::pin(async move {
            let (unit, path, text) = (self.parser(path)?, path.to_owned(), text.to_owned());
            let Placement { code, replace, add, owner } = placement;
            let replace = replace.into_iter().filter_map(|start| start.try_into().ok()).collect();
            let placement = wit::Placement { code, replace, add, owner };
            let call = export!(parser.call_place(&path, &text, &placement));
            unit.call(&self.host, Unattended::reading(), call).await
        })
    }
}

/// Leaves out whatever does not lie in `text`, since the engine slices by these offsets.
fn outline(outline: wit::FileOutline, text: &str) -> Outline {
    let range = |start: u32, end: u32| -> Option<Range<usize>> {
        let range = start as usize..end as usize;
        text.get(range.clone()).map(|_| range)
    };
    let definition = |it: wit::Definition| {
        range(it.span.start, it.signature.start).and(range(it.body, it.span.end))?;
        Some(Definition {
            span: range(it.span.start, it.span.end)?,
            signature: range(it.signature.start, it.signature.end)?,
            body: range(it.signature.end, it.body)?.end,
            kind: match it.kind {
                wit::DefinitionKind::Function => DefinitionKind::Function,
                wit::DefinitionKind::Type => DefinitionKind::Type,
                wit::DefinitionKind::Value => DefinitionKind::Value,
            },
            name: it.name,
            owner: it.owner,
            is_test: it.is_test,
            is_stub: it.is_stub,
        })
    };
    let import = |wit::Import { span, paths, names }| {
        Some(Import { span: range(span.start, span.end)?, paths, names })
    };
    let error = |wit::SyntaxError { line, message }| SyntaxError { line, message };
    Outline {
        definitions: outline.definitions.into_iter().filter_map(definition).collect(),
        imports: outline.imports.into_iter().filter_map(import).collect(),
        errors: outline.errors.into_iter().map(error).collect(),
    }
}
