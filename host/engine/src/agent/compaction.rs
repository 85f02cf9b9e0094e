//! Keeps a context inside the window: first by dropping old tool output, then by a summary.

use deepreef_protocol::{Compaction, Gist, Message, RunStatus};

use super::{Agent, prompt};
use crate::context::{shrink, tokens};
use crate::run::Stop;

const SUMMARY_TOKENS: u64 = 2048;

impl Agent {
    pub(super) async fn make_room(&mut self) -> Result<(), Stop> {
        if !self.gauge.is_crowded(self.context.weight()) {
            return Ok(());
        }
        if let Some(advice) = self.window_advice.take() {
            self.run.session.journal.notice(format!(
                "The window is full, so older history is being shortened. {advice}"
            ));
        }
        let mut method = Compaction::DroppedOutput;
        let mut messages = shrink::drop_old_output(self.context.messages(), self.gauge.share(4));
        let mut obstacle = None;

        // Each compaction costs the provider's cache, so one that frees little is not enough.
        if tokens::of_messages(&messages) > self.gauge.share(2) {
            match self.summarise(&messages, self.gauge.share(3)).await? {
                Ok(Some(shorter)) => (method, messages) = (Compaction::Summarised, shorter),
                Ok(None) => {}
                Err(why) => {
                    let why = format!("The conversation could not be summarised: {why}.");
                    self.run.session.journal.notice(&why);
                    obstacle = Some(why);
                }
            }
        }

        let weight = tokens::of_messages(&messages);
        if !self.gauge.fits(weight) {
            return Err(self.does_not_fit(weight, obstacle));
        }
        if weight < self.context.weight() {
            self.replace_context(method, messages, self.context.pins().clone());
        }
        Ok(())
    }

    /// Summarises everything, because the user asked.
    pub async fn compact(&mut self) -> Result<(), Stop> {
        match self.summarise(self.context.messages(), 0).await? {
            Ok(Some(messages)) => {
                self.replace_context(Compaction::Summarised, messages, self.context.pins().clone());
                Ok(())
            }
            Ok(None) => Err(Stop::new(RunStatus::Failed, Gist::TooShortToCompact)),
            Err(why) => {
                Err(Stop::failed(format!("The conversation could not be summarised: {why}.")))
            }
        }
    }

    /// `thinned` with a summary for all but a `tail` of last steps, or `None` if that would gain little.
    async fn summarise(
        &self,
        thinned: &[Message],
        tail: u64,
    ) -> Result<Result<Option<Vec<Message>>, String>, Stop> {
        let (gauge, pins) = (&self.gauge, self.context.pins());
        let start = shrink::tail_start(thinned, tail);
        let (replaced, kept) = thinned.split_at(start);
        let stand_in = |summary| shrink::stand_in(summary, pins, replaced, kept, gauge.share(12));
        let length = gauge.share(10).min(SUMMARY_TOKENS);
        if tokens::of_messages(replaced) <= tokens::of_message(&stand_in("")) + length.min(tail) {
            return Ok(Ok(None));
        }

        // From the full context, since the summary is the last chance to learn from old output.
        let transcript = shrink::transcript(&self.context.messages()[..start], gauge.share(2));
        let question = [Message::user(prompt::summarise(&transcript, length / 2))];
        let summary =
            self.ask_aside(prompt::SUMMARISER, &question, u32::try_from(2 * length).ok()).await?;
        Ok(summary.map(|summary| {
            let summary = tokens::clip(summary.trim(), length, "");
            let first = shrink::stand_in(&summary, pins, replaced, kept, gauge.share(12));
            Some([&[first], kept].concat())
        }))
    }

    fn does_not_fit(&self, weight: u64, obstacle: Option<String>) -> Stop {
        let profile = self.model.profile();
        let (needed, window) = (self.gauge.prompt(weight), self.gauge.window().unwrap_or_default());
        let problem = format!(
            "about {needed} tokens must be sent, and the window of {} holds {window}, reply included.",
            profile.name
        );
        let advice = profile.window_advice.clone().unwrap_or_else(|| {
            "Shorten the request or AGENTS.md, or go on with a model that has a larger window."
                .into()
        });
        Stop::failed(
            [Some(problem), obstacle, Some(advice)]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join(" "),
        )
    }
}
