//! A search's requests to the model, and the code that comes of each.

use std::sync::Arc;

use deepreef_protocol::{Finish, Message, ModelErrorKind, Reply, Sampling};

use super::{Search, Tried};
use crate::context::tokens;
use crate::guided::branches::{self, Branch};
use crate::guided::draft::{self, Draft, FENCE};
use crate::guided::excerpt;
use crate::guided::lead::Lead;
use crate::guided::prompt::{self, Material, Prompt, Question};
use crate::run::Stop;

const CLOSING_FENCE: &str = "\n```\n";
const LINE_TOKENS: u32 = 32;

impl Search<'_> {
    pub(super) async fn put_question(
        &mut self,
        lead: &mut Lead,
        question: &Question,
        temperature: f64,
    ) -> Result<Tried, Stop> {
        let base = Arc::clone(&lead.base);
        let mut failures = self.trials.to_mend(&base.results);
        // The simplest failure first, and another with each question.
        failures.sort_by_cached_key(|failure| excerpt::failure(&base.sources, failure).len());
        let is_first = matches!(question, Question::Correct(_)) && temperature == 0.0;
        let turn = if is_first { 0 } else { lead.questions_asked / 2 };
        let material = Material {
            assignment: self.assignment,
            sources: &base.sources,
            target: &lead.target,
            failure: failures.get(turn % failures.len().max(1)).copied(),
            last_try: lead.last_try.as_ref(),
        };
        let Prompt { messages, prefill, head, max_output } = material.prompt(question);
        let is_prefilled = self.agent.profile().takes_prefill && !prefill.is_empty();
        let sampling = Sampling {
            prefill: &prefill,
            stop: CLOSING_FENCE,
            temperature,
            wants_tokens: is_prefilled,
        };
        let Some(Reply { message, finish, tokens, .. }) =
            self.ask(&messages, sampling, max_output).await?
        else {
            return Ok(Tried::Unusable);
        };

        // Some servers take a prefill and still start a reply of their own, with its own fence.
        let (written, after) = message.text.split_once(FENCE).unwrap_or((&message.text, ""));
        if !is_prefilled || after.starts_with(char::is_alphabetic) || written.trim().is_empty() {
            let blocks = draft::fenced(&message.text);
            let code = blocks.iter().rfind(|it| it.contains(lead.target.name())).or(blocks.last());
            return self.try_code(lead, code.unwrap_or(&message.text)).await;
        }
        let written = written.trim_end().to_owned();
        let mut draft = Draft { messages, prefill, head, written, tokens, tail: String::new() };
        if let Some(definition) = lead.target.definition().filter(|_| finish == Finish::Length) {
            draft.complete_from(&excerpt::code(&lead.target.file, definition));
        }
        let tried = self.try_code(lead, &draft.code()).await?;
        if let Question::Correct(window) = question {
            lead.return_to_original(window, &draft.code());
        }
        if !failures.is_empty() {
            let (written, draft) = (draft.written.as_str().into(), Arc::new(draft));
            let branches =
                Branch::at_tokens(&draft, &written, 0, &draft.tokens, |it| lead.line_weight(it));
            lead.branches.extend(branches);
        }
        Ok(tried)
    }

    /// Tries the last code again, with the import that the model gives for `name`.
    pub(super) async fn add_import(&mut self, lead: &mut Lead, name: &str) -> Result<Tried, Stop> {
        let Lead { base, target, last_try, .. } = &*lead;
        let material = Material {
            assignment: self.assignment,
            sources: &base.sources,
            target,
            failure: None,
            last_try: None,
        };
        let Prompt { messages, prefill, max_output, .. } = material.import(name);
        let code = last_try.as_ref().map(|last| last.code.clone()).unwrap_or_default();
        let sampling = Sampling {
            prefill: &prefill,
            stop: CLOSING_FENCE,
            temperature: 0.0,
            wants_tokens: false,
        };
        let Some(reply) = self.ask(&messages, sampling, max_output).await? else {
            return Ok(Tried::Unusable);
        };
        let fenced = draft::fenced(&reply.message.text).concat();
        match fenced.lines().chain(reply.message.text.lines()).find(|line| line.contains(name)) {
            Some(import) => self.try_code(lead, &format!("{}\n\n{code}", import.trim())).await,
            None => Ok(Tried::Unusable),
        }
    }

    /// Has the model finish the line from a branch, and tries the draft with that line in it.
    pub(super) async fn follow(&mut self, lead: &mut Lead, branch: &Branch) -> Result<Tried, Stop> {
        let (draft, mut changed, mut tokens) = (&branch.draft, branch.start(), Vec::new());
        let start = changed.len();
        if !branch.ends_line() {
            let Some(rest) = self.finish_line(draft, &changed).await? else {
                return Ok(Tried::Unusable);
            };
            changed += &rest.message.text;
            tokens = rest.tokens;
        }
        let texts = branch.spliced(&changed);
        let mut tried = self.try_each(lead, draft, &texts).await?;
        if tried == Tried::Rejected {
            let written = texts[0].as_str().into();
            lead.branches
                .extend(Branch::at_tokens(draft, &written, start, &tokens, |_| branch.likelihood));
        }
        // A new `if` needs a statement, where the lines after it did not make one.
        if tried == Tried::Unusable
            && let Some((opening, closing)) = branches::block_around_statement(&changed)
            && let Some(statement) = self.finish_line(draft, &opening).await?
        {
            let block = [opening, statement.message.text, closing].concat();
            tried = self.try_each(lead, draft, &branch.spliced(&block)).await?;
        }
        Ok(tried)
    }

    async fn finish_line(&mut self, draft: &Draft, written: &str) -> Result<Option<Reply>, Stop> {
        let prefill = [&draft.prefill, written].concat();
        let sampling =
            Sampling { prefill: &prefill, stop: "\n", temperature: 0.0, wants_tokens: true };
        let reply = self.ask(&draft.messages, sampling, LINE_TOKENS).await?;
        Ok(reply.filter(|reply| reply.finish == Finish::Complete))
    }

    async fn try_each(
        &mut self,
        lead: &mut Lead,
        draft: &Draft,
        texts: &[String],
    ) -> Result<Tried, Stop> {
        let mut tried = Tried::Unusable;
        for text in texts {
            if tried != Tried::Kept {
                tried = tried.max(self.try_code(lead, &draft.code_with(text)).await?);
            }
        }
        Ok(tried)
    }

    /// `None` if the model gave no reply, in a way that another question may get past.
    async fn ask(
        &mut self,
        messages: &[Message],
        sampling: Sampling<'_>,
        max_output: u32,
    ) -> Result<Option<Reply>, Stop> {
        let prefill = if self.agent.profile().takes_prefill { sampling.prefill } else { "" };
        let sampling = Sampling { prefill, ..sampling };
        match self.agent.sample(prompt::SYSTEM, messages, sampling, max_output).await? {
            Ok(reply) => {
                let estimate = || tokens::of_reply(&reply.message);
                self.generated += reply.usage.map_or_else(estimate, |usage| usage.output_tokens);
                tracing::debug!(prefill, reply = reply.message.text);
                Ok(Some(reply))
            }
            Err(error) => match error.kind {
                ModelErrorKind::Repeating
                | ModelErrorKind::Interrupted
                | ModelErrorKind::ContextOverflow { .. } => {
                    self.generated += u64::from(max_output);
                    Ok(None)
                }
                _ => Err(self.run.model_failed(error)),
            },
        }
    }
}
