//! The edit that gives the file the imports that placed code needs.

use crate::dependencies::Dependencies;
use crate::selection::Selection;
use crate::text::{line_end, skip_space};
use crate::{Binding, Edit, Language, Source, TokenKind};

pub fn edit<L: Language>(
    file: &Source<L>,
    reply: &Source<L>,
    selection: &Selection<L>,
    dependencies: &Dependencies<L>,
) -> Option<Edit> {
    let is_needed = |Binding { name, .. }: &&Binding| {
        dependencies.refers_to(name)
            && !file.imports(name)
            && !file.defines(None, name)
            && !selection.additions.iter().any(|it| it.owner.is_none() && it.new.name == *name)
    };
    let mut statements = Vec::new();
    for import in reply.syntax.imports.iter().filter(|import| !import.is_circular) {
        let needed: Vec<_> = import.bindings.iter().filter(is_needed).collect();
        if !needed.is_empty() && needed.len() == import.bindings.len() {
            statements.push(reply.slice(&import.range));
        } else {
            statements.extend(needed.iter().map(|binding| binding.statement.as_str()));
        }
    }
    if statements.is_empty() {
        return None;
    }
    let code = statements.join("\n");
    let end = file.syntax.preamble_end;
    let last_import = file.syntax.imports.iter().find(|import| import.range.end == end);
    let gap_before = if last_import.is_some() { "\n" } else { "\n\n" };
    Some(after_preamble(file, gap_before, code, L::DEFINITION_GAP))
}

/// Inserts `code` after the preamble, or at the very top if there is none. Only the gap on the
/// side that has none yet is written.
pub fn after_preamble<L: Language>(
    file: &Source<L>,
    gap_before: &str,
    code: String,
    gap_after: &str,
) -> Edit {
    match file.syntax.preamble_end.max(heading_end(file)) {
        0 => Edit::insert(0, code + gap_after),
        end => Edit::insert(line_end(&file.text, end), format!("{gap_before}{code}")),
    }
}

/// The end of the comments that open the file and belong to no definition, such as a licence.
fn heading_end<L: Language>(file: &Source<L>) -> usize {
    let items = file.syntax.items.first().map(|item| item.range.start);
    let blocks = file.syntax.blocks.first().map(|block| block.range.start);
    let first = items.into_iter().chain(blocks).min();
    let limit = first.map_or(file.text.len(), |start| file.comments_start(start));
    let mut end = 0;
    for token in &file.syntax.tokens {
        let is_next = token.range.start == skip_space(&file.text, end);
        if token.kind != TokenKind::Comment || !is_next || token.range.end > limit {
            break;
        }
        end = token.range.end;
    }
    end
}
