//! The edits that put a new item in the place of an old one.

use crate::layout::{Layout, fits};
use crate::merge::merge;
use crate::text::{indentation_at, starts_line};
use crate::{Block, Edit, Language, Located, Range};

pub fn edits<L: Language>(old: Located<L>, new: Located<L>) -> Vec<Edit> {
    let from = Layout::of(new.source, &new.item.declaration);
    let mut to = Layout::of(old.source, &old.item.declaration);
    if to != from {
        to.base = indentation_at(&old.source.text, old.item.declaration.start).to_owned();
        to.unit = to.unit.or_else(|| Layout::unit_of(old.source));
    }
    let mut edits = attributes(old, new, &from, &to);
    edits.extend(match (old.source.body_of(old.item), new.source.body_of(new.item)) {
        (Some(old_body), Some(new_body)) => opening(old, old_body, new, new_body),
        _ => Some(declaration(old, new, &from, &to)),
    });
    edits
}

fn declaration<L: Language>(old: Located<L>, new: Located<L>, from: &Layout, to: &Layout) -> Edit {
    let mut range = old.item.declaration.clone();
    let mut code = L::replacement(old, new);
    // A comment after the last line is merged like any other, where there is room for one.
    if let Some(old_end) = old.source.end_of_code_line(range.end) {
        range.end = old_end;
        let end = new.item.declaration.end;
        code.push(new.source.excerpt(end..new.source.end_of_code_line(end).unwrap_or(end)));
    }
    let old_code = old.source.excerpt(range.clone());
    if !fits(&old_code, &code) {
        from.convert(&mut code, to);
    }
    Edit { text: merge(&old_code, &code), range }
}

/// Replaces only the opening of a type, whose members are placed one by one. A reply that merely
/// leaves out the end of it, such as the base classes, changes nothing.
fn opening<L: Language>(
    old: Located<L>,
    old_body: &Block,
    new: Located<L>,
    new_body: &Block,
) -> Option<Edit> {
    let range = old.item.declaration.start..old_body.opening_end;
    let text = &new.source.text[new.item.declaration.start..new_body.opening_end];
    let adds_nothing = old.source.slice(&range).contains(text.trim_end_matches([':', '{', ' ']));
    (!adds_nothing).then(|| Edit { range, text: text.to_owned() })
}

/// Keeps every old attribute, except that one which the reply gives other arguments gets those.
/// The reply's other attributes are added, in their order.
fn attributes<L: Language>(
    old: Located<L>,
    new: Located<L>,
    from: &Layout,
    to: &Layout,
) -> Vec<Edit> {
    let mut edits = Vec::new();
    let mut next = old.item.modifiers.start;
    for attribute in new.item.attributes.iter().rev() {
        let written = new.source.slice(attribute);
        let mut code = new.source.excerpt(attribute.clone());
        from.convert(&mut code, to);
        let is_same = |it: &&Range| without_space(old.source.slice(it)).eq(without_space(written));
        if let Some(same) = old.item.attributes.iter().find(is_same) {
            next = same.start;
        } else if let Some(changed) = only_namesake(new, written).and(only_namesake(old, written)) {
            next = changed.start;
            if written.contains(['(', '=']) {
                edits.push(Edit { range: changed.clone(), text: code.to_string() });
            }
        } else if starts_line(&old.source.text, next) {
            edits.push(Edit::insert(next, format!("{code}\n{}", to.base)));
        } else {
            edits.push(Edit::insert(next, format!("{code} ")));
        }
    }
    edits.reverse();
    edits
}

/// The attribute of `located` that is named like `attribute`, if there is exactly one.
fn only_namesake<'a, L: Language>(located: Located<'a, L>, attribute: &str) -> Option<&'a Range> {
    fn name(attribute: &str) -> Option<&str> {
        attribute.split(['(', '=', ']']).next()
    }
    let attributes = located.item.attributes.iter();
    let mut namesakes = attributes.filter(|it| name(located.source.slice(it)) == name(attribute));
    namesakes.next().filter(|_| namesakes.next().is_none())
}

fn without_space(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|character| !character.is_whitespace())
}
