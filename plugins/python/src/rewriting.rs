//! The parts of placing that only Python has: docstrings and `__all__`.

use deepreef_parser_kit::text::indentation_at;
use deepreef_parser_kit::{Edit, Excerpt, Item, Located, Source};

use crate::Python;

/// The declaration of `new`, with the docstring of `old` if that has one.
pub fn with_old_docstring(old: Located<Python>, new: Located<Python>) -> Excerpt {
    let (reply, whole) = (new.source, &new.item.declaration);
    let Some(docstring) = &old.item.form.docstring else { return reply.excerpt(whole.clone()) };
    let signature_end = new.item.form.signature_end;
    let margin = |offset| indentation_at(&reply.text, offset);
    // The part of the reply that the docstring takes the place of, and the line breaks around it.
    let (gap, before, after) =
        match (&new.item.form.docstring, reply.end_of_code_line(signature_end)) {
            (Some(rewritten), _) => (rewritten.clone(), String::new(), String::new()),
            (None, Some(end)) => {
                (end..end, format!("\n{}", margin(reply.code_start(end))), String::new())
            }
            // The body shares the signature's line, and must move below the docstring.
            (None, None) => {
                let old_base = indentation_at(&old.source.text, old.item.declaration.start);
                let unit =
                    indentation_at(&old.source.text, docstring.start).replacen(old_base, "", 1);
                let line_break = format!("\n{}{unit}", margin(whole.start));
                (signature_end..reply.code_start(signature_end), line_break.clone(), line_break)
            }
        };
    let mut code = reply.excerpt(whole.start..gap.start);
    code.push_code(&before);
    code.push_verbatim(old.source.slice(docstring));
    code.push_code(&after);
    code.push(reply.excerpt(gap.end..whole.end));
    code
}

/// Lists the public ones of `added` in `__all__`, if the file has it.
pub fn extend_all(file: &Source<Python>, added: &[&Item<Python>]) -> Option<Edit> {
    let list = file.syntax.exports.as_ref()?;
    let last = list.last_entry.as_ref();
    let quote =
        if last.is_some_and(|last| file.slice(last).starts_with('\'')) { '\'' } else { '"' };
    let listed = &file.text[list.opening_end - 1..last.map_or(list.opening_end, |last| last.end)];
    let public = added.iter().filter(|item| item.owner.is_none() && !item.name.starts_with('_'));
    let entries = public.map(|item| format!("{quote}{}{quote}", item.name));
    let missing: Vec<_> = entries.filter(|entry| !listed.contains(entry)).collect();
    Some(list.append(&file.text, &missing))
}
