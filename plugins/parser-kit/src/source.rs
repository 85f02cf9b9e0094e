//! A text together with its syntax.

use crate::syntax::encloses;
use crate::text::{
    indentation, indentation_at, line_end, line_start, next_line, skip_space, starts_line,
};
use crate::{Block, Excerpt, Item, Language, Range, Syntax, Token, TokenKind};

/// A parsed text: the file or the reply.
pub struct Source<L: Language> {
    pub path: String,
    pub text: String,
    pub syntax: Syntax<L>,
}

/// An item, and the text that its ranges refer to.
pub struct Located<'a, L: Language> {
    pub source: &'a Source<L>,
    pub item: &'a Item<L>,
}

impl<L: Language> Clone for Located<'_, L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<L: Language> Copy for Located<'_, L> {}

impl<L: Language> Source<L> {
    pub(crate) fn parse(path: &str, text: String) -> Self {
        Self { syntax: L::parse(path, &text), path: path.to_owned(), text }
    }

    /// The text of `range`.
    pub fn slice(&self, range: &Range) -> &str {
        &self.text[range.clone()]
    }

    /// A copy of `range` that knows its comments and strings.
    pub fn excerpt(&self, range: Range) -> Excerpt {
        let mut excerpt = Excerpt::default();
        let mut copied = range.start;
        for token in self.tokens_from(range.start).take_while(|it| it.range.end <= range.end) {
            excerpt.push_code(&self.text[copied..token.range.start]);
            excerpt.push_token(token.kind, self.slice(&token.range));
            copied = token.range.end;
        }
        excerpt.push_code(&self.text[copied..range.end]);
        excerpt
    }

    /// The first offset from `offset` on that is neither white space nor in a comment.
    pub fn code_start(&self, offset: usize) -> usize {
        let mut start = skip_space(&self.text, offset);
        for token in self.tokens_from(start) {
            if token.kind != TokenKind::Comment || token.range.start != start {
                break;
            }
            start = skip_space(&self.text, token.range.end);
        }
        start
    }

    /// Where the line ends, if no more code follows `offset` on it.
    pub fn end_of_code_line(&self, offset: usize) -> Option<usize> {
        let next = offset + indentation(&self.text[offset..]).len();
        let comment = self.tokens_from(next).next();
        let comment = comment.filter(|it| it.kind == TokenKind::Comment && it.range.start == next);
        let after = comment.map_or(next, |comment| comment.range.end);
        let end = line_end(&self.text, after);
        self.text[after..end].trim().is_empty().then_some(end)
    }

    /// The whole lines of `range`, with the comments directly above it.
    pub(crate) fn span(&self, range: &Range) -> Range {
        line_start(&self.text, self.comments_start(range.start))..next_line(&self.text, range.end)
    }

    /// The start of the comments directly above `offset`, or `offset` if there are none.
    pub(crate) fn comments_start(&self, offset: usize) -> usize {
        let tokens = &self.syntax.tokens;
        let before = &tokens[..tokens.partition_point(|token| token.range.start < offset)];
        let margin = indentation_at(&self.text, offset).len();
        let mut start = offset;
        for Token { kind, range } in before.iter().rev() {
            let is_attached = *kind == TokenKind::Comment
                && skip_space(&self.text, range.end) == start
                && self.text[range.end..start].matches('\n').count() <= 1
                && starts_line(&self.text, range.start)
                // A comment that is well inside the previous body belongs to that body.
                && range.start - line_start(&self.text, range.start) <= margin + 1
                && range.end > self.syntax.preamble_end
&& !self.slice(range).starts_with("#!");
            if !is_attached {
                break;
            }
            start = range.start;
        }
        start
    }

    /// The innermost block that `item` is a member of.
    pub(crate) fn block_of(&self, item: &Item<L>) -> Option<&Block> {
        let holds = |block: &&Block| {
            item.owner.as_ref() == Some(&block.owner) && encloses(&block.range, &item.range)
        };
        self.syntax.blocks.iter().rfind(holds)
    }

    /// The block that `item` itself is, as a class is.
    pub(crate) fn body_of(&self, item: &Item<L>) -> Option<&Block> {
        let is_body =
            |block: &&Block| block.owner == item.name && encloses(&item.range, &block.range);
        self.syntax.blocks.iter().find(is_body)
    }

    /// Whether an item has this owner and name.
    pub(crate) fn defines(&self, owner: Option<&str>, name: &str) -> bool {
        self.syntax.items.iter().any(|item| item.name == name && item.owner.as_deref() == owner)
    }

    /// Whether an import gives the whole text this name.
    pub(crate) fn imports(&self, name: &str) -> bool {
        self.syntax.imports.iter().flat_map(|import| &import.bindings).any(|it| it.name == name)
    }

    fn tokens_from(&self, offset: usize) -> impl Iterator<Item = &Token> {
        let tokens = &self.syntax.tokens;
        tokens[tokens.partition_point(|token| token.range.start < offset)..].iter()
    }
}
