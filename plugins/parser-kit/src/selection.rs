//! Decides which items of the reply were asked for, and which items of the file they replace.

use std::cmp::Reverse;
use std::ptr;

use deepreef_sdk::parser::{DefinitionKind, Placement};

use crate::syntax::encloses;
use crate::{Item, Language, Source};

/// What is to be taken from the reply.
pub struct Selection<'a, L: Language> {
    pub replacements: Vec<Replacement<'a, L>>,
    pub additions: Vec<Addition<'a, L>>,
}

/// An item of the file, and the item of the reply that takes its place.
pub struct Replacement<'a, L: Language> {
    pub old: &'a Item<L>,
    pub new: &'a Item<L>,
}

/// An item of the reply that the file lacks.
pub struct Addition<'a, L: Language> {
    pub new: &'a Item<L>,
    /// The type that it is to be a member of.
    pub owner: Option<&'a str>,
    /// The placement names it. Otherwise it only comes along with something that is named.
    pub is_requested: bool,
}

impl<'a, L: Language> Selection<'a, L> {
    pub fn new(file: &'a Source<L>, reply: &'a Source<L>, placement: &'a Placement) -> Self {
        let mut selection =
            Self { replacements: replacements(file, reply, placement), additions: Vec::new() };
        selection.add_requested(file, reply, placement);
        selection.add_members_of_replaced_types(file, reply);
        selection
    }

    pub fn is_empty(&self) -> bool {
        self.replacements.is_empty() && self.additions.is_empty()
    }

    /// Whether `new` is taken, alone or as part of an added type.
    pub fn takes(&self, new: &Item<L>) -> bool {
        let is_part_of = |added: &Item<L>| new.owner.as_ref() == Some(&added.name);
        self.replacements.iter().any(|it| ptr::eq(it.new, new))
            || self.additions.iter().any(|it| ptr::eq(it.new, new) || is_part_of(it.new))
    }

    fn add_requested(&mut self, file: &Source<L>, reply: &'a Source<L>, placement: &'a Placement) {
        let owner = placement.owner.as_deref();
        for name in placement.add.iter().filter(|name| !file.defines(owner, name)) {
            let written_owner = owner.filter(|_| reply.defines(owner, name));
            let named = candidates(reply, name).filter(|it| it.owner.as_deref() == written_owner);
            let named: Vec<_> = named.collect();
            for (index, new) in named.iter().enumerate() {
                let is_redefined = named[index + 1..].iter().any(|later| later.role == new.role);
                if !is_redefined && !self.takes(new) {
                    self.additions.push(Addition { new, owner, is_requested: true });
                }
            }
        }
    }

    /// A new member may be the whole fix, as `__eq__` can be, with nothing that names it.
    fn add_members_of_replaced_types(&mut self, file: &Source<L>, reply: &'a Source<L>) {
        let types: Vec<_> = self.replacements.iter().map(|it| it.new).collect();
        for parent in types {
            let owner = Some(parent.name.as_str());
            for new in reply.syntax.items.iter().filter(|it| it.owner.as_deref() == owner) {
                let is_inside = encloses(&parent.range, &new.range);
                if is_inside && !new.is_test && !file.defines(owner, &new.name) && !self.takes(new)
                {
                    self.additions.push(Addition { new, owner, is_requested: false });
                }
            }
        }
    }
}

fn replacements<'a, L: Language>(
    file: &'a Source<L>,
    reply: &'a Source<L>,
    placement: &Placement,
) -> Vec<Replacement<'a, L>> {
    let mut scored = Vec::new();
    for old in replaceable(file, placement) {
        for new in candidates(reply, &old.name).filter(|new| may_replace(old, new)) {
            // With all else equal the later one wins: models quote the fault before the fix.
            let score = (
                old.owner == new.owner,
                old.role == new.role,
                position_among_namesakes(file, old) == position_among_namesakes(reply, new),
                new.range.start,
            );
            scored.push((score, Replacement { old, new }));
        }
    }
    scored.sort_by_key(|(score, _)| Reverse(*score));
    let mut chosen = Vec::<Replacement<L>>::new();
    for (_, pair) in scored {
        if !chosen.iter().any(|it| ptr::eq(it.old, pair.old) || ptr::eq(it.new, pair.new)) {
            chosen.push(pair);
        }
    }
    // Beside real code, a stub in place of a working function means "as before".
    let is_elided = |pair: &Replacement<L>| pair.new.is_stub && !pair.old.is_stub;
    if !chosen.iter().all(is_elided) {
        chosen.retain(|pair| !is_elided(pair));
    }
    chosen.sort_by_key(|pair| pair.old.range.start);
    chosen
}

/// The items that the placement names, and the members inside them.
fn replaceable<'a, L: Language>(file: &'a Source<L>, placement: &Placement) -> Vec<&'a Item<L>> {
    let is_named = |item: &&Item<L>| {
        let start = file.span(&item.range).start;
        placement.replace.iter().any(|&named| named as usize == start)
    };
    let items = &file.syntax.items;
    let named: Vec<_> = items.iter().filter(is_named).collect();
    let is_covered = |item: &Item<L>| named.iter().any(|it| encloses(&it.range, &item.range));
    items.iter().filter(|item| !item.is_test && is_covered(item)).collect()
}

fn candidates<'a, L: Language>(
    reply: &'a Source<L>,
    name: &str,
) -> impl Iterator<Item = &'a Item<L>> {
    reply.syntax.items.iter().filter(move |item| item.name == name && !item.is_test)
}

/// The reply may leave out an owner or a role, but not give another.
fn may_replace<L: Language>(old: &Item<L>, new: &Item<L>) -> bool {
    let is_type = |item: &Item<L>| item.kind == DefinitionKind::Type;
    let is_bare =
        new.owner.is_none() && (new.kind == old.kind || new.kind == DefinitionKind::Function);
    is_type(old) == is_type(new)
        && (new.owner == old.owner || is_bare)
        && (new.role.is_none() || old.role.is_none() || new.role == old.role)
}

/// Which of how many it is, among items that nothing else tells apart, such as one for each platform.
fn position_among_namesakes<L: Language>(source: &Source<L>, item: &Item<L>) -> (usize, usize) {
    let is_namesake = |other: &&Item<L>| {
        (&other.name, &other.owner, &other.role) == (&item.name, &item.owner, &item.role)
    };
    let namesakes = || source.syntax.items.iter().filter(is_namesake);
    (namesakes().take_while(|other| !ptr::eq(*other, item)).count(), namesakes().count())
}
