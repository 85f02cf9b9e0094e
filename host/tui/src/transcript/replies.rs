//! What a model says: answers are printed whole, and reasoning and remarks leave a compact row.

use deepreef_protocol::{AgentId, AssistantMessage, Role};

use super::speech::Speech;
use super::{Look, Transcript};
use crate::text::style::{ASIDE, FAINT};
use crate::text::{Row, clip, one_line, rows, units};
use crate::words::fill;

impl Transcript {
    pub(super) fn speak(&mut self, agent: AgentId, text: &str, look: Look) {
        self.end_thought(look);
        let speech = self.run.speech.get_or_insert_with(|| Speech::new(agent));
        let (was_printing, rows) = (speech.is_printing(), speech.push(text, look.columns));
        if !was_printing && !rows.is_empty() {
            self.introduce(agent, look);
            self.paper.begin_paragraph();
        }
        self.paper.print(rows);
    }

    /// Prints the rest of a reply, also of one that was cut short.
    pub(super) fn break_off(&mut self, look: Look) {
        self.end_thought(look);
        let Some(speech) = self.run.speech.take().filter(|speech| !speech.text.trim().is_empty())
        else {
            return;
        };
        if !speech.is_printing() {
            self.introduce(speech.agent, look);
            self.paper.begin_paragraph();
        }
        speech.text.trim().clone_into(&mut self.run.last_said);
        self.paper.print(speech.finish(look.columns));
    }

    fn end_thought(&mut self, look: Look) {
        let Some(thought) = self.run.thought.take() else { return };
        let time = units::took((look.now - thought.since).as_millis() as u64);
        self.introduce(thought.agent, look);
        self.paper.begin_listed();
        self.paper.print([aside(&fill(look.words.thought, &[&time]))]);
        self.keep_aside(&thought.text);
        self.run.has_shown_thought = true;
    }

    pub(super) fn replied(&mut self, agent: AgentId, message: AssistantMessage, look: Look) {
        self.end_thought(look);
        if !std::mem::take(&mut self.run.has_shown_thought) {
            self.keep_aside(&message.reasoning);
        }
        // What is still held gives way to the reply's own text, which is free of leaked calls.
        self.run.speech.take_if(|speech| !speech.is_printing());
        if self.run.speech.is_some() {
            self.break_off(look);
        } else if addresses_user(agent) && message.calls.is_empty() {
            self.speak(agent, &message.text, look);
            self.break_off(look);
        } else if !message.text.trim().is_empty() {
            let name =
                if agent.role() == Role::Subagent { format!("{agent}: ") } else { String::new() };
            let remark = name + message.text.trim();
            self.introduce(agent, look);
            self.paper.begin_listed();
            self.paper
                .brief([aside(&clip(&one_line(&remark), 2 * look.columns.saturating_sub(10)))]);
            self.keep_aside(&remark);
        }
    }

    fn keep_aside(&mut self, text: &str) {
        self.paper.detail(rows(text.trim(), ASIDE).map(|row| row.indented(4)));
    }
}

/// The others speak to the host or to another agent.
pub fn addresses_user(agent: AgentId) -> bool {
    matches!(agent, AgentId::Worker | AgentId::Supervisor)
}

pub fn aside(text: &str) -> Row {
    Row::of(text, ASIDE).behind("  · ", FAINT)
}
