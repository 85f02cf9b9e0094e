//! Reading the code that a model wrote, which often is not a valid file.

use crate::place::PlaceError;
use crate::selection::Selection;
use crate::text::indentation;
use crate::{Language, Source};
use deepreef_sdk::parser::Placement;

/// The name for a type that a repair puts around members. They are read as having no owner.
pub const WRAPPER: &str = "__Wrapper";

/// Turns the `...` that stands for omitted code into a `//` comment, or into an empty body.
pub fn comment_out_ellipses(code: &str) -> String {
    let repair = |line: &str| match line.trim() {
        "..." | "...," | "...;" => format!("{}// ...\n", indentation(line)),
        _ => line.replace("{ ... }", "{}").replace("{...}", "{}") + "\n",
    };
    code.lines().map(repair).collect()
}

/// Parses the placement's code, or else the first repair of it that holds something asked for.
pub(crate) fn read<L: Language>(
    file: &Source<L>,
    placement: &Placement,
) -> Result<Source<L>, PlaceError> {
    let code = &placement.code;
    let repairs = std::iter::once_with(|| L::repairs(code)).flatten();
    let mut failures = Vec::new();
    let mut has_parsed = false;
    for text in std::iter::once(code.clone()).chain(repairs) {
        let mut reply = Source::<L>::parse(&file.path, text);
        if let Some(error) = reply.syntax.errors.first() {
            let unread_lines = reply.text[error.offset..].trim_end().lines().count();
            failures.push((unread_lines, PlaceError::invalid_reply(&reply, error)));
            continue;
        }
        has_parsed = true;
        remove_wrapper(&mut reply);
        if !Selection::new(file, &reply, placement).is_empty() {
            return Ok(reply);
        }
    }
    // The attempt that got furthest is the likeliest to have met the model's real mistake.
    match failures.into_iter().min_by_key(|(unread_lines, _)| *unread_lines) {
        Some((_, failure)) if !has_parsed => Err(failure),
        _ => Err(PlaceError::NothingAskedFor),
    }
}

fn remove_wrapper<L: Language>(reply: &mut Source<L>) {
    reply.syntax.blocks.retain(|block| block.owner != WRAPPER);
    reply.syntax.items.retain(|item| item.name != WRAPPER);
    for item in &mut reply.syntax.items {
        item.owner.take_if(|owner| owner == WRAPPER);
    }
}
