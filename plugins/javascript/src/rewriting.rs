//! Writes a definition from a reply in the way that its place in the file needs.

use deepreef_parser_kit::{Destination, Excerpt, Located};

use crate::JavaScript;
use crate::form::{Function, Position};

type Definition<'a> = Located<'a, JavaScript>;

/// The declaration of `new` if it is written like `old`. Otherwise that of `old`, with the function
/// or the value of `new`.
pub fn replacement(old: Definition, new: Definition) -> Excerpt {
    let (old_form, new_form) = (&old.item.form, &new.item.form);
    let is_alike = old_form.position == new_form.position
        && old_form.position != Position::Embedded
        && old_form.value.is_some() == new_form.value.is_some();
    let whole = &old.item.declaration;
    let kept = |range| &old.source.text[range];
    let mut code = Excerpt::default();
    match (
        old_form.value.as_ref().zip(new_form.value.as_ref()),
        &old_form.function,
        &new_form.function,
    ) {
        (Some((old_value, new_value)), ..) if !is_alike => {
            code.push_verbatim(kept(whole.start..old_value.start));
            code.push(new.source.excerpt(new_value.clone()));
            code.push_verbatim(kept(old_value.end..whole.end));
        }
        (_, Some(old_function), Some(function)) if !is_alike => {
            code.push_verbatim(kept(whole.start..old_function.start));
            if function.is_async && !old_function.is_async {
                code.push_code("async ");
            }
            code.push_verbatim(kept(old_function.start..old_function.signature.start));
            code.push(signature(new, function));
            code.push_verbatim(kept(old_function.signature.end..old_function.body.start));
            code.push(body(new, function, old_function.is_arrow));
            code.push_verbatim(kept(old_function.body.end..whole.end));
        }
        _ => code = new.source.excerpt(new.item.declaration.clone()),
    }
    code
}

/// `new` as it must be written at `destination`. It has no `export`: the file's style decides that.
pub fn addition(new: Definition, destination: Destination) -> Excerpt {
    let Located { source, item } = new;
    let (name, form) = (&item.name, &item.form);
    let position = match destination {
        Destination::TopLevel => Position::Declaration,
        Destination::Block(block) if block.separator.is_empty() => Position::ClassMember,
        Destination::Block(_) => Position::ObjectMember,
        Destination::Detached(_) => Position::Embedded,
    };
    let is_alike = form.position == position;
    let mut code = Excerpt::default();
    match (&form.function, &form.value) {
        (Some(function), _) if !is_alike => {
            let prefix = if function.is_async { "async " } else { "" };
            let star = if function.is_generator { "*" } else { "" };
            let accessor = item.role.as_ref().filter(|role| *role != "static");
            code.push_code(&match (destination, accessor) {
                (Destination::TopLevel, _) => format!("{prefix}function{star} {name}"),
                (Destination::Block(_), Some(accessor)) => format!("{accessor} {name}"),
                (Destination::Block(_), None) => format!("{prefix}{star}{name}"),
                (Destination::Detached(owner), _) => {
                    format!("{owner}.prototype.{name} = {prefix}function{star} ")
                }
            });
            code.push(signature(new, function));
            code.push_code(" ");
            code.push(body(new, function, false));
            code.push_code(if position == Position::Embedded { ";" } else { "" });
        }
        (None, Some(value)) if !is_alike && position == Position::Declaration => {
            code.push_code(&format!("const {name} = "));
            code.push(source.excerpt(value.clone()));
            code.push_code(";");
        }
        _ if position == Position::Declaration => code = source.excerpt(item.declaration.clone()),
        _ => code = source.excerpt(item.modifiers.start..item.range.end),
    }
    code
}

/// The signature of `function`, in parentheses even if it is the `x` of `x => 1`.
fn signature(new: Definition, function: &Function) -> Excerpt {
    let written = new.source.slice(&function.signature);
    if written.starts_with(['(', '<']) {
        return new.source.excerpt(function.signature.clone());
    }
    let mut code = Excerpt::default();
    code.push_code(&format!("({written})"));
    code
}

/// The body of `function`, made a block unless an expression may stand there.
fn body(new: Definition, function: &Function, allows_expression: bool) -> Excerpt {
    let written = new.source.excerpt(function.body.clone());
    if function.has_block || allows_expression {
        return written;
    }
    let mut code = Excerpt::default();
    code.push_code("{ return ");
    code.push(written);
    code.push_code("; }");
    code
}
