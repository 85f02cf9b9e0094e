//! From a piece of code to candidates, and which of them a search keeps.

use std::sync::Arc;

use deepreef_protocol::{Candidate, EventKind, TestFailure};

use super::{Search, Tried, Version};
use crate::guided::lead::Lead;
use crate::guided::prompt::FailedTry;
use crate::guided::sources::Sources;
use crate::guided::target::Target;
use crate::guided::{edits, excerpt};
use crate::run::Stop;
use crate::test_results::TestResults;

impl Search<'_> {
    /// Places `code`, and checks each new candidate that it makes until one is worth keeping.
    pub(super) async fn try_code(&mut self, lead: &mut Lead, code: &str) -> Result<Tried, Stop> {
        let (base, target) = (Arc::clone(&lead.base), &lead.target);
        let Some(placed) = target.place(&*self.run.session.parts.parsers, code).await else {
            return Ok(Tried::Unusable);
        };
        let (path, old) = (&target.file.path, &target.file.text);
        // With no failing test, nothing could tell that a part of the change is enough.
        let is_splittable =
            !target.is_unwritten() && !self.trials.to_mend(&base.results).is_empty();
        let texts = if is_splittable { edits::smallest_first(old, &placed) } else { vec![placed] };
        let others = base.sources.changed().iter().filter(|(other, _)| *other != path);
        let others = others.fold(0, |all, (path, text)| all ^ edits::fingerprint(path, text));
        self.tried.insert(others ^ edits::fingerprint(path, old));

        let (mut tried, mut better) = (Tried::Rejected, None::<Version>);
        for text in texts {
            if !self.tried.insert(others ^ edits::fingerprint(path, &text)) {
                continue;
            }
            let sources = base.sources.with(self.run, path, text).await;
            let errors =
                |sources: &Sources| sources.get(path).map_or(0, |it| it.outline.errors.len());
            if errors(&sources) > 0 && errors(&sources) >= errors(&base.sources) {
                continue;
            }
            let (results, is_whole) = self.trials.check(&base, &sources, path).await?;
            let changes = [&base.changes[..], &[target.focus()]].concat();
            let version = Version { sources, results, changes };
            let rival = better.as_ref().unwrap_or(&self.best);
            let kept = is_whole && self.is_progress(&version, &base, rival, target);
            self.announce(&version, &base, path, kept);
            if let Some(failure) = self.trials.to_mend(&version.results).first() {
                let why = excerpt::failure(&version.sources, failure);
                lead.last_try = Some(FailedTry { code: code.to_owned(), why });
            }
            if kept {
                let is_mended = self.trials.to_mend(&version.results).is_empty();
                (tried, better) = (Tried::Kept, Some(version));
                if is_mended {
                    break;
                }
            }
        }
        if let Some(better) = better {
            self.best = Arc::new(better);
        }
        Ok(tried)
    }

    /// Whether `version`, which was made from `base`, is to take the place of `rival` as the best.
    fn is_progress(
        &self,
        version: &Version,
        base: &Version,
        rival: &Version,
        target: &Target,
    ) -> bool {
        let (now, before) =
            (self.trials.to_mend(&version.results), self.trials.to_mend(&base.results));
        let is_harmless = version.results.breaks_nothing_of(&base.results);
        let is_still_stub = version.sources.get(&target.file.path).is_some_and(|file| {
            file.outline.definitions.iter().any(|it| it.is_stub && it.name == target.name())
        });
        if is_still_stub {
            return false;
        } else if before.is_empty() {
            return is_harmless && now.is_empty();
        }
        // A test that needs several new definitions passes only with the last of them.
        let needs_another = |failure: &&TestFailure| {
            let innermost =
                failure.frames.iter().rev().find_map(|it| Some((version.sources.at(it)?, it.line)));
            let is_in_stub = innermost
                .and_then(|(file, line)| file.definition_at(line))
                .is_some_and(|it| it.is_stub);
            let was_missing = |name| before.iter().any(|it| it.missing.as_ref() == Some(name));
            let is_test_that_misses =
                innermost.is_some_and(|(file, _)| file.path != target.file.path);
            is_in_stub
                || failure
                    .missing
                    .as_ref()
                    .is_some_and(|it| is_test_that_misses && !was_missing(it))
        };
        let has_moved_on = target.is_unwritten()
            && is_harmless
            && !now.is_empty()
            && now.iter().all(needs_another);
        let beats_rival =
            std::ptr::eq(rival, base) || now.len() < self.trials.to_mend(&rival.results).len();
        (version.results.improves_on(&base.results) || has_moved_on) && beats_rival
    }

    fn announce(&mut self, version: &Version, base: &Version, path: &str, kept: bool) {
        self.candidates += 1;
        let TestResults { passed, failures, timed_out, .. } = &version.results;
        let credentials = &self.run.session.parts.settings.credentials;
        let candidate = Candidate {
            number: self.candidates,
            diff: credentials.redact(version.sources.diff(&base.sources, path)),
            passed: *passed,
            failed: failures.len() as u32,
            timed_out: *timed_out,
            kept,
        };
        self.run.emit(EventKind::CandidateChecked { candidate });
    }
}
