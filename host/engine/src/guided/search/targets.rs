//! What a search turns to in one version of the files.

use super::{Search, Version};
use crate::guided::target::Target;
use crate::guided::{Assignment, locate, requested};
use crate::run::Stop;

/// With more suspects than this, it pays to learn which lines the failing tests run.
const FEW_SUSPECTS: usize = 2;

impl Search<'_> {
    /// The likeliest first. With no failing test, the next thing that the request asks for.
    pub(super) async fn targets(&self, version: &Version) -> Result<Vec<Target>, Stop> {
        let (Version { sources, results, changes }, run) = (version, self.run);
        let Assignment { request, advice, may_rewrite_named, .. } = self.assignment;
        let failures = self.trials.to_mend(results);
        let hints = format!("{request}\n{advice}");
        if failures.is_empty() {
            let mut targets = requested::unwritten(run, sources, request).await;
            if targets.is_empty() && changes.is_empty() && *may_rewrite_named {
                targets = requested::named_definitions(sources, &hints);
            }
            targets.retain(|target| !changes.contains(&target.focus()));
            targets.truncate(1);
            return Ok(targets);
        }

        let mut targets = locate::suspects(sources, &failures, &[], &hints);
        if targets.len() > FEW_SUSPECTS || targets.is_empty() {
            let coverage = self.trials.coverage(version).await?;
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
        tracing::debug!(targets = ?Vec::from_iter(targets.iter().map(|it| (it.name(), it.score))));
        Ok(targets)
    }
}
