//! Finds what else of the reply the selected code needs.

use std::collections::HashSet;

use crate::selection::{Addition, Selection};
use crate::syntax::encloses;
use crate::{Item, Language, Name, Range, Source, Usage};

/// The names that placed code uses and does not define.
pub struct Dependencies<'a, L: Language> {
    reply: &'a Source<L>,
    names: Vec<Name>,
    used: HashSet<(&'a str, Usage)>,
    /// Each name used as a member of the enclosing type, with that type in the file.
    own_members: Vec<(&'a str, &'a str)>,
}

impl<'a, L: Language> Dependencies<'a, L> {
    /// Adds to `selection` the helpers that it uses, and those that they use in turn.
    pub fn resolve(
        file: &Source<L>,
        reply: &'a Source<L>,
        selection: &mut Selection<'a, L>,
    ) -> Self {
        let names = L::names(&reply.path, &reply.text);
        let mut found = Self { reply, names, used: HashSet::new(), own_members: Vec::new() };
        for pair in &selection.replacements {
            // The members of a type are replaced one by one, so each speaks for itself.
            let end = reply.body_of(pair.new).map_or(pair.new.range.end, |it| it.opening_end);
            found.scan(&(pair.new.range.start..end), pair.old.owner.as_deref());
        }
        selection.additions.iter().for_each(|addition| found.scan_addition(addition));
        while let Some(helper) = found.next_helper(file, selection) {
            found.scan_addition(&helper);
            selection.additions.push(helper);
        }
        selection.additions.sort_by_key(|addition| addition.new.range.start);
        found
    }

    /// Whether placed code refers to `name` as something in scope.
    pub fn refers_to(&self, name: &str) -> bool {
        self.used.contains(&(name, Usage::Reference))
    }

    fn next_helper(&self, file: &Source<L>, selection: &Selection<L>) -> Option<Addition<'a, L>> {
        let items = self.reply.syntax.items.iter();
        items.filter(|new| !new.is_test && !selection.takes(new)).find_map(|new| {
            let owner = new.owner.as_deref().or_else(|| self.implied_owner(new));
            let is_needed = match owner {
                None => self.refers_to(&new.name) && !file.imports(&new.name),
                Some(owner) => self.uses_member(&new.name) && has_type(file, owner),
            };
            let is_missing = !file.defines(owner, &new.name);
            (is_needed && is_missing).then_some(Addition { new, owner, is_requested: false })
        })
    }

    /// The type of a method that was written without one, going by a call such as `self.name()`.
    fn implied_owner(&self, new: &Item<L>) -> Option<&'a str> {
        let call = self.own_members.iter().find(|(name, _)| *name == new.name);
        let is_function = new.kind == deepreef_sdk::parser::DefinitionKind::Function;
        call.filter(|_| is_function && !self.refers_to(&new.name)).map(|(_, owner)| *owner)
    }

    fn uses_member(&self, name: &str) -> bool {
        [Usage::OwnMember, Usage::Member].iter().any(|usage| self.used.contains(&(name, *usage)))
    }

    fn scan_addition(&mut self, addition: &Addition<'a, L>) {
        let (reply, new) = (self.reply, addition.new);
        self.scan(&new.range, addition.owner);
        for member in reply.syntax.items.iter().filter(|it| it.owner.as_ref() == Some(&new.name)) {
            self.scan(&member.range, None);
        }
        // The opening line of a block names the trait that it implements.
        let own_blocks = reply.syntax.blocks.iter().filter(|block| block.owner == new.name);
        for block in own_blocks.chain(reply.block_of(new).filter(|block| block.role.is_some())) {
            self.scan(&(block.range.start..block.opening_end), None);
        }
    }

    fn scan(&mut self, range: &Range, owner: Option<&'a str>) {
        let reply = self.reply;
        let inside = self.names.iter().filter(|name| encloses(range, &name.range));
        let inside: HashSet<_> = inside.map(|it| (reply.slice(&it.range), it.usage)).collect();
        for &(name, usage) in &inside {
            // Example code often has variables that are named like the function's own.
            let is_local = usage == Usage::Reference && inside.contains(&(name, Usage::Binding));
            if !is_local {
                self.used.insert((name, usage));
            }
            if let (Usage::OwnMember, Some(owner)) = (usage, owner) {
                self.own_members.push((name, owner));
            }
        }
    }
}

fn has_type<L: Language>(file: &Source<L>, name: &str) -> bool {
    file.syntax.items.iter().any(|item| item.name == name || item.owner.as_deref() == Some(name))
}
