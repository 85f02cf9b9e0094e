//! The edits that give the file items that it lacks.

use std::ptr;

use crate::layout::{DEFAULT_UNIT, Layout};
use crate::selection::{Addition, Selection};
use crate::syntax::encloses;
use crate::text::{indentation, indentation_at, starts_line};
use crate::{Block, Destination, Edit, Item, Language, Located, Range, Source, imports};

pub fn edits<L: Language>(file: &Source<L>, reply: &Source<L>, taken: &Selection<L>) -> Vec<Edit> {
    let writer = Writer { file, reply, unit: Layout::unit_of(file) };
    let mut edits = Vec::new();
    for block in &file.syntax.blocks {
        let goes_here =
            |it: &&Addition<L>| writer.block_for(it).is_some_and(|it| ptr::eq(it, block));
        let members: Vec<_> = taken.additions.iter().filter(goes_here).map(|it| it.new).collect();
        if !members.is_empty() {
            edits.push(writer.append_to_block(block, &members));
        }
    }
    // A helper goes before its first user, since a constant must be defined before it is read.
    let first_user = taken.replacements.first().map(|pair| outermost_start(file, pair.old));
    let is_helper =
        |it: &&Addition<L>| first_user.is_some() && !it.is_requested && it.owner.is_none();
    let outside_blocks = taken.additions.iter().filter(|it| writer.block_for(it).is_none());
    let (helpers, others): (Vec<_>, Vec<_>) = outside_blocks.partition(is_helper);
    if let Some(offset) = first_user.filter(|_| !helpers.is_empty()) {
        let code = writer.top_level(&helpers, indentation_at(&file.text, offset));
        edits.push(Edit::insert(offset, code + L::DEFINITION_GAP));
    }
    if !others.is_empty() {
        edits.push(writer.append_to_file(&others));
    }
    edits
}

/// The start of the lines of `item`, or of the outermost block around it.
fn outermost_start<L: Language>(file: &Source<L>, item: &Item<L>) -> usize {
    let block = file.syntax.blocks.iter().find(|block| encloses(&block.range, &item.range));
    file.span(block.map_or(&item.range, |block| &block.range)).start
}

/// Writes parts of the reply in the indentation of the file.
struct Writer<'a, L: Language> {
    file: &'a Source<L>,
    reply: &'a Source<L>,
    /// One level of indentation in the file, if it shows any.
    unit: Option<String>,
}

impl<'a, L: Language> Writer<'a, L> {
    /// The block of the file that `addition` belongs in.
    fn block_for(&self, addition: &Addition<L>) -> Option<&'a Block> {
        let role = self.reply.block_of(addition.new).and_then(|block| block.role.as_ref());
        let mut blocks = self.file.syntax.blocks.iter();
        blocks.find(|it| Some(it.owner.as_str()) == addition.owner && it.role.as_ref() == role)
    }

    fn append_to_block(&self, block: &Block, members: &[&Item<L>]) -> Edit {
        let text = &self.file.text;
        let outer = indentation_at(text, block.range.start);
        let base = match &block.last_member {
            Some(last) if starts_line(text, last.start) => indentation_at(text, last.start).into(),
            _ => self.deeper(outer),
        };
        let gap = format!("{}\n\n", block.separator);
        let write = |new: &&Item<L>| self.item(new, Destination::Block(block), &base);
        let code = members.iter().map(write).collect::<Vec<_>>().join(&gap);
        match (&block.last_member, self.file.end_of_code_line(block.opening_end)) {
            (Some(last), _) if block.separator.is_empty() => {
                Edit::insert(self.end_of(last), gap + &code)
            }
            (Some(last), _) => Edit::insert(last.end, gap + &code),
            (None, Some(line_end)) => Edit::insert(line_end, format!("\n{code}")),
            (None, None) => Edit::insert(block.opening_end, format!("\n{code}\n{outer}")),
        }
    }

    fn append_to_file(&self, additions: &[&Addition<L>]) -> Edit {
        let text = &self.file.text;
        let gap = L::DEFINITION_GAP;
        let Some(last) = &self.file.syntax.last_definition else {
            return imports::after_preamble(self.file, gap, self.top_level(additions, ""), gap);
        };
        let code = self.top_level(additions, indentation_at(text, last.start));
        Edit::insert(self.end_of(last), format!("{gap}{code}"))
    }

    /// The end of `statement` in the file, and of the comments that close its body.
    fn end_of(&self, statement: &Range) -> usize {
        let text = &self.file.text;
        let Some(mut end) = self.file.end_of_code_line(statement.end) else { return statement.end };
        let margin = indentation_at(text, statement.start).len();
        while end < text.len()
            && indentation(&text[end + 1..]).len() > margin
            && let Some(next_end) = self.file.end_of_code_line(end + 1)
        {
            end = next_end;
        }
        end
    }

    fn top_level(&self, additions: &[&Addition<L>], base: &str) -> String {
        let mut parts = Vec::new();
        for part in additions.iter().flat_map(|addition| self.parts(addition, base)) {
            // Two members may bring the same block, and two names the same statement.
            if !parts.contains(&part) {
                parts.push(part);
            }
        }
        parts.join(L::DEFINITION_GAP)
    }

    /// The top-level statements that `addition` takes: a type brings its members along.
    fn parts(&self, addition: &Addition<L>, base: &str) -> Vec<String> {
        let new = addition.new;
        if let Some(owner) = addition.owner {
            return vec![self.detached_member(new, owner, base)];
        }
        let is_apart = |member: &&Item<L>| {
            member.owner.as_ref() == Some(&new.name)
                && !member.is_test
                && !encloses(&new.range, &member.range)
        };
        let members = self.reply.syntax.items.iter().filter(is_apart).map(|member| {
            let range = self.reply.block_of(member).map_or(&member.range, |block| &block.range);
            self.copy(range, base)
        });
        std::iter::once(self.item(new, Destination::TopLevel, base)).chain(members).collect()
    }

    /// A member of a type that has no fitting block in the file.
    fn detached_member(&self, new: &Item<L>, owner: &str, base: &str) -> String {
        let destination = Destination::Detached(owner);
        match (L::block_opening(owner), self.reply.block_of(new)) {
            (None, _) => self.item(new, destination, base),
            (Some(_), Some(block)) => self.copy(&block.range, base),
            (Some(opening), None) => {
                let member = self.item(new, destination, &self.deeper(base));
                format!("{base}{opening}\n{member}\n{base}}}")
            }
        }
    }

    /// `new` with its comments and attributes, indented by `base`.
    fn item(&self, new: &Item<L>, destination: Destination, base: &str) -> String {
        let start = self.reply.comments_start(new.range.start);
        let mut code = self.reply.excerpt(start..new.modifiers.start);
        code.push(L::addition(Located { source: self.reply, item: new }, destination));
        Layout::of(self.reply, &new.declaration).convert(&mut code, &self.layout(base));
        format!("{base}{code}")
    }

    /// `range` of the reply with the comments above it, indented by `base`.
    fn copy(&self, range: &Range, base: &str) -> String {
        let mut code = self.reply.excerpt(self.reply.comments_start(range.start)..range.end);
        Layout::of(self.reply, range).convert(&mut code, &self.layout(base));
        format!("{base}{code}")
    }

    fn layout(&self, base: &str) -> Layout {
        Layout { base: base.to_owned(), unit: self.unit.clone() }
    }

    fn deeper(&self, base: &str) -> String {
        format!("{base}{}", self.unit.as_deref().unwrap_or(DEFAULT_UNIT))
    }
}
