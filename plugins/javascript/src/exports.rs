//! Exports added definitions in the way that the file exports its others.

use deepreef_parser_kit::text::indentation_at;
use deepreef_parser_kit::{Edit, Item, List, Source};
use oxc_ast::ast::Expression;

use crate::{JavaScript, range};

/// How a text exports.
pub enum Style {
    /// `export function f() {}`
    Keyword,
    /// `module.exports = { f };`
    Object(List),
    /// `exports.f = f;`, where `object` is the part before the name. `end` is that of the last one.
    Properties { object: &'static str, end: usize },
}

impl Style {
    /// The style of `module.exports = value`, a statement that ends at `end`.
    pub fn of_module_exports(value: &Expression, end: usize) -> Self {
        match value {
            Expression::ObjectExpression(object) => Self::Object(List {
                opening_end: range(&**object).start + 1,
                last_entry: object.properties.last().map(range),
            }),
            _ => Self::Properties { object: "module.exports", end },
        }
    }
}

pub fn edits(
    file: &Source<JavaScript>,
    added: &[&Item<JavaScript>],
    reply: &Source<JavaScript>,
) -> Vec<Edit> {
    let added: Vec<_> = added.iter().filter(|item| item.owner.is_none()).collect();
    let Some(last) = added.last() else { return Vec::new() };
    let names: Vec<_> = added.iter().map(|item| item.name.clone()).collect();
    let keywords =
        || added.iter().map(|item| Edit::insert(item.modifiers.start, "export ")).collect();
    let after = |end: usize, statements: String| {
        vec![Edit::insert(file.end_of_code_line(end).unwrap_or(end), statements)]
    };
    match &file.syntax.exports {
        Some(Style::Keyword) => keywords(),
        Some(Style::Object(list)) => {
            let entries = &file.text
                [list.opening_end..list.last_entry.as_ref().map_or(list.opening_end, |it| it.end)];
            let is_missing = |name: &String| !entries.split(',').any(|entry| entry.trim() == name);
            vec![list.append(&file.text, &names.into_iter().filter(is_missing).collect::<Vec<_>>())]
        }
        Some(Style::Properties { object, end }) => {
            let margin = indentation_at(&file.text, last.range.start);
            let statements =
                names.iter().map(|name| format!("\n{margin}{object}.{name} = {name};"));
            after(last.range.end.max(*end), statements.collect())
        }
        None if is_module(file, reply) => keywords(),
        // A wrapped script shares its definitions in some way of its own.
        None if !indentation_at(&file.text, last.range.start).is_empty() => Vec::new(),
        None => after(
            file.text.trim_end().len(),
            format!("\n\nmodule.exports = {{ {} }};", names.join(", ")),
        ),
    }
}

/// Whether `file`, which exports nothing yet, takes the `export` keyword.
fn is_module(file: &Source<JavaScript>, reply: &Source<JavaScript>) -> bool {
    match (file.path.rsplit('.').next(), file.syntax.imports.first()) {
        (Some("cjs"), _) => false,
        (Some("js"), Some(import)) => file.slice(&import.range).starts_with("import"),
        (Some("js"), None) => matches!(reply.syntax.exports, Some(Style::Keyword)),
        _ => true,
    }
}
