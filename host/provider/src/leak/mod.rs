//! Separates a stream of text into what to show, reasoning in tags, and calls leaked as markup.
//!
//! Text flows through until a marker appears outside a quotation. From a call's marker on,
//! everything is held until the reply ends, and only then parsed. So the result cannot depend on
//! where the chunks were cut.

mod cursor;
mod formats;
mod literal;
mod markers;
mod quoting;
mod tagged;

use std::mem::take;

use deepreef_protocol::{StreamUpdate, ToolCall, ToolSpec};

use self::formats::Block;
use self::markers::{Lookup, Marker};
use self::quoting::Quoting;
use crate::reply::OnUpdate;

/// The tools that a leaked call may name.
#[derive(Clone, Copy)]
pub struct Tools<'a> {
    pub offered: &'a [ToolSpec],
    pub indexed: &'a [ToolSpec],
}

impl<'a> Tools<'a> {
    fn find(self, name: &str) -> Option<&'a ToolSpec> {
        self.offered.iter().chain(self.indexed).find(|tool| tool.name == name)
    }
}

#[derive(Default)]
pub struct Scanned {
    pub text: String,
    pub reasoning: String,
    /// These have no ids yet.
    pub calls: Vec<ToolCall>,
    /// Calls found inside reasoning.
    pub thought_calls: Vec<ToolCall>,
    /// The text held markup that is no runnable call.
    pub stray: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Channel {
    Text,
    /// Reasoning inside the text, until this closing tag.
    Tagged(&'static str),
    /// Reasoning that the server set apart.
    Reasoning,
}

pub struct Scanner<'a> {
    tools: Tools<'a>,
    channel: Channel,
    pending: String,
    is_holding: bool,
    quoting: Quoting,
    /// Whitespace, shown only once text follows it: it may just be the gap before markup.
    gap: String,
    /// Accepted in the current channel, and not yet reported.
    fresh: String,
    scanned: Scanned,
}

impl<'a> Scanner<'a> {
    pub fn for_content(tools: Tools<'a>) -> Self {
        Self {
            tools,
            channel: Channel::Text,
            pending: String::new(),
            is_holding: false,
            quoting: Quoting::default(),
            gap: String::new(),
            fresh: String::new(),
            scanned: Scanned::default(),
        }
    }

    pub fn for_reasoning(tools: Tools<'a>) -> Self {
        Self { channel: Channel::Reasoning, ..Self::for_content(tools) }
    }

    /// Whether what arrives now may be part of a call.
    pub fn is_holding(&self) -> bool {
        self.is_holding
    }

    pub fn push(&mut self, text: &str, on_update: OnUpdate) {
        self.pending.push_str(text);
        if !self.is_holding && !text.is_empty() {
            self.scan(false, on_update);
        }
    }

    pub fn finish(mut self, on_update: OnUpdate) -> Scanned {
        self.scan(true, on_update);
        self.scanned
    }

    fn scan(&mut self, at_end: bool, on_update: OnUpdate) {
        let mut pending = take(&mut self.pending);
        let mut at = 0;
        while let Some(used) = self.step(&pending[at..], at_end, on_update) {
            at += used;
        }
        pending.drain(..at);
        self.pending = pending;
        // Reasoning may have to go back to the server exactly as it came.
        if at_end && self.channel == Channel::Reasoning {
            self.fresh += &take(&mut self.gap);
        }
        self.report(on_update);
    }

    /// Deals with the start of `rest` and says how much that was, or `None` to wait for more.
    fn step(&mut self, rest: &str, at_end: bool, on_update: OnUpdate) -> Option<usize> {
        let first = rest.chars().next()?;
        if self.is_at_start() && !first.is_whitespace() {
            match formats::opens_like_json(rest) {
                None if !at_end => return None,
                Some(true) if !at_end => return self.hold(),
                Some(true) if let Some(block) = formats::opening_json(rest, self.tools) => {
                    return Some(self.take_block(block, rest));
                }
                _ => {}
            }
        }
        let closer = if let Channel::Tagged(closer) = self.channel { Some(closer) } else { None };
        let is_quoted = self.quoting.is_quoted(first);
        let (marker, length) = match markers::look_up(rest, closer, is_quoted, at_end) {
            Lookup::Undecided => return None,
            Lookup::Plain => return Some(self.accept(&rest[..first.len_utf8()])),
            Lookup::Found(marker, length) => (marker, length),
        };
        match marker {
            Marker::ThinkStart(closer) if self.is_at_start() => {
                self.switch(Channel::Tagged(closer), on_update);
            }
            Marker::ThinkEnd if closer.is_some() => self.switch(Channel::Text, on_update),
            // The prompt held the opening tag, so all that came so far was reasoning.
            Marker::ThinkEnd if self.channel == Channel::Text && !self.is_mention() => {
                self.switch(Channel::Text, on_update);
                self.scanned.reasoning += &take(&mut self.scanned.text);
                self.scanned.thought_calls.append(&mut self.scanned.calls);
            }
            Marker::Noise => {}
            Marker::Call if !at_end => return self.hold(),
            Marker::Call => {
                // Markup inside reasoning cannot reach past the end of the reasoning.
                let scope = closer.and_then(|closer| rest.split(closer).next()).unwrap_or(rest);
                return Some(match formats::block(scope, self.tools) {
                    None => self.accept(&rest[..length]),
                    Some(block) if self.quoting.is_example(&scope[block.length..]) => {
                        // Of broken markup none may have been understood, but the marker must be passed.
                        self.accept(&rest[..block.length.max(length)])
                    }
                    Some(block) => self.take_block(block, scope),
                });
            }
            Marker::ThinkStart(_) | Marker::ThinkEnd => return Some(self.accept(&rest[..length])),
        }
        Some(length)
    }

    fn is_at_start(&self) -> bool {
        self.channel == Channel::Text && self.scanned.text.is_empty() && self.fresh.is_empty()
    }

    /// Whether a closing tag of reasoning would be spoken of here, and not meant.
    fn is_mention(&self) -> bool {
        let has_opening = |text: &String| text.contains("<think>");
        self.quoting.follows_word() || has_opening(&self.scanned.text) || has_opening(&self.fresh)
    }

    fn hold(&mut self) -> Option<usize> {
        self.is_holding = true;
        None
    }

    fn accept(&mut self, text: &str) -> usize {
        for c in text.chars() {
            self.quoting.push(c);
            if c.is_whitespace() {
                self.gap.push(c);
                continue;
            }
            let blank_lines = self.gap.rfind('\n').map_or(0, |at| at + 1);
            let is_first = self.channel != Channel::Reasoning && self.fresh.is_empty();
            let skipped = if is_first && self.kept().is_empty() { blank_lines } else { 0 };
            self.fresh.push_str(&self.gap[skipped..]);
            self.fresh.push(c);
            self.gap.clear();
        }
        text.len()
    }

    fn take_block(&mut self, block: Block, scope: &str) -> usize {
        let count = block.calls.len();
        let known: Vec<_> =
            block.calls.into_iter().filter(|call| self.tools.find(&call.name).is_some()).collect();
        if self.channel == Channel::Text {
            self.scanned.stray |= block.is_broken || known.len() < count;
            self.scanned.calls.extend(known);
        } else {
            self.scanned.thought_calls.extend(known);
        }
        // Where broken markup ends is anyone's guess, so the rest goes with it.
        if block.is_broken { scope.len() } else { block.length }
    }

    fn switch(&mut self, channel: Channel, on_update: OnUpdate) {
        self.report(on_update);
        self.channel = channel;
        self.quoting = Quoting::default();
        self.gap.clear();
    }

    fn kept(&mut self) -> &mut String {
        match self.channel {
            Channel::Text => &mut self.scanned.text,
            Channel::Tagged(_) | Channel::Reasoning => &mut self.scanned.reasoning,
        }
    }

    fn report(&mut self, on_update: OnUpdate) {
        let fresh = take(&mut self.fresh);
        self.kept().push_str(&fresh);
        match self.channel {
            _ if fresh.is_empty() => {}
            Channel::Text => on_update(StreamUpdate::Text(fresh)),
            Channel::Tagged(_) | Channel::Reasoning => on_update(StreamUpdate::Reasoning(fresh)),
        }
    }
}
