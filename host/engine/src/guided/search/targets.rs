//! What a search turns to in one version of the files.

use deepreef_protocol::{Sampling, TestFailure};

use super::{Search, Version};
use crate::context::tokens;
use crate::guided::prompt::{self, Prompt};
use crate::guided::sources::Sources;
use crate::guided::target::Target;
use crate::guided::{Assignment, excerpt, locate, requested};
use crate::intent::identifiers;
use crate::run::Stop;

/// With more suspects than this, it pays to learn which lines the failing tests run.
const FEW_SUSPECTS: usize = 2;
/// Suspects whose scores are this near to the first's are in doubt, and the model picks among them.
const IN_DOUBT: f64 = 0.8;
const PICK_TOKENS: u64 = 400;

impl Search<'_> {
    /// The likeliest first. With no failing test, the next thing that the request asks for.
    pub(super) async fn targets(&mut self, version: &Version) -> Result<Vec<Target>, Stop> {
        let (Version { sources, results, changes }, run) = (version, self.run);
        let Assignment { request, advice, may_rewrite_named, .. } = self.assignment;
        let failures = self.trials.to_mend(results);
        let hints = format!("{request}\n{advice}");
        let Some(first) = failures.first() else {
            let mut targets = requested::unwritten(run, sources, request).await;
            if targets.is_empty() && changes.is_empty() && *may_rewrite_named {
                targets = requested::named_definitions(sources, &hints);
            }
            targets.retain(|target| !changes.contains(&target.focus()));
            targets.truncate(1);
            return Ok(targets);
        };

        let mut targets = locate::suspects(sources, &failures, &[], &hints);
        let mut coverage = Vec::new();
        if targets.len() > FEW_SUSPECTS || targets.is_empty() {
            coverage = self.trials.coverage(version).await?;
            targets = locate::suspects(sources, &failures, &coverage, &hints);
        }
        for failure in &failures {
            if let Some(missing) = requested::missing_for(run, sources, failure, request).await {
                targets.push(missing);
                break;
            }
        }
        targets.retain(|target| target.score > 0.0);
        targets.sort_by(|a, b| b.score.total_cmp(&a.score));
        if coverage.is_empty() {
            self.settle_doubt(sources, &mut targets, first).await?;
        }
        tracing::debug!(targets = ?Vec::from_iter(targets.iter().map(|it| (it.name(), it.score))));
        Ok(targets)
    }

    /// Where a few short definitions are about as likely, puts first the one that the model picks.
    async fn settle_doubt(
        &mut self,
        sources: &Sources,
        targets: &mut [Target],
        failure: &TestFailure,
    ) -> Result<(), Stop> {
        let Some(top) = targets.first().map(|target| target.score) else { return Ok(()) };
        let mut room = PICK_TOKENS;
        let mut fits = |target: &&Target| {
            let code = target.definition().map(|it| excerpt::code(&target.file, it));
            let left = code.and_then(|code| room.checked_sub(tokens::of_text(&code)));
            room = left.unwrap_or(0);
            left.is_some() && target.score >= top * IN_DOUBT && !target.is_unwritten()
        };
        let count = targets.iter().take_while(|target| fits(target)).count();
        if count < 2 || self.assignment.first_reply.is_some() {
            return Ok(());
        }
        let Prompt { messages, prefill, max_output, .. } =
            prompt::pick(sources, &targets[..count], failure);
        let sampling =
            Sampling { prefill: &prefill, stop: "\n", temperature: 0.0, wants_tokens: false };
        let Some(reply) = self.ask(&messages, sampling, max_output).await? else { return Ok(()) };
        let position = |word| targets[..count].iter().position(|target| target.name() == word);
        if let Some(picked) = identifiers(&reply.message.text).find_map(position) {
            targets[picked].score = top * 1.2;
            targets[..=picked].rotate_right(1);
        }
        Ok(())
    }
}
