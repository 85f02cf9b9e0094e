//! From a piece of code to candidates, and which of them a search keeps.

use std::sync::Arc;

use deepreef_protocol::{Candidate, DefinitionKind, EventKind, TestFailure};

use super::{Search, Tried, Version, Workaround};
use crate::guided::edits;
use crate::guided::lead::Lead;
use crate::guided::prompt::FailedTry;
use crate::guided::sources::{SourceFile, Sources};
use crate::guided::target::Target;
use crate::run::Stop;
use crate::test_results::TestResults;

/// How long the deeper cause is looked for once a workaround is at hand, in generated tokens.
const WORKAROUND_TOKENS: u64 = 350;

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
                lead.last_try = Some(FailedTry::new(code, &version.sources, failure));
            }
            let is_mended = self.trials.to_mend(&version.results).is_empty();
            if kept && is_mended && self.turn_to_bypassed(target, &version) {
                let deadline = self.generated + WORKAROUND_TOKENS;
                self.workaround.get_or_insert(Workaround { version, deadline });
            } else if kept {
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

    /// Puts first the leads whose functions `target` called and in `version` no longer does, and
    /// says whether there are any.
    fn turn_to_bypassed(&mut self, target: &Target, version: &Version) -> bool {
        let uses = |text: &str, name: &str| text.matches(&format!("{name}(")).count();
        let new_text = version.sources.get(&target.file.path).map_or("", |file| &file.text);
        let highest = self.leads.iter().map(|lead| lead.weight).fold(1.0, f64::max);
        let mut has_any = false;
        for lead in &mut self.leads {
            let (name, kind) = (lead.target.name(), lead.target.definition().map(|it| it.kind));
            if kind == Some(DefinitionKind::Function)
                && uses(new_text, name) < uses(&target.file.text, name)
            {
                (lead.weight, has_any) = (highest * 10.0, true);
            }
        }
        has_any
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
        let stubs =
            |file: &SourceFile| file.outline.definitions.iter().filter(|it| it.is_stub).count();
        let is_filled = usize::from(target.definition().is_some_and(|it| it.is_stub));
        let file = version.sources.get(&target.file.path);
        if file.is_some_and(|file| stubs(file) + is_filled > stubs(&target.file)) {
            return false;
        } else if before.is_empty() {
            return is_harmless && now.is_empty();
        }
        let is_next_step = |failure: &&TestFailure| was_hidden(failure, &before, version, target);
        let has_moved_on = is_harmless && !now.is_empty() && now.iter().all(is_next_step);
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

/// Whether `failure` is one that the failures from `before` kept out of sight, and not the doing of
/// the change to `target`. A test that needs several new definitions passes only with the last, and
/// a compiler reports some errors only once the others are gone.
fn was_hidden(
    failure: &TestFailure,
    before: &[&TestFailure],
    version: &Version,
    target: &Target,
) -> bool {
    let innermost = version.sources.innermost(failure);
    let Some((file, line)) = innermost else { return false };
    let is_old_line = file.path != target.file.path
        || file.line(line).is_some_and(|span| target.file.text.contains(&file.text[span]));
    let is_new_error = failure.is_build_error
        && failure.missing.is_none()
        && before.iter().all(|it| it.is_build_error && it.name != failure.name);
    let misses_another =
        failure.missing.is_some() && before.iter().all(|it| it.missing != failure.missing);
    let is_in_stub = file.definition_at(line).is_some_and(|definition| definition.is_stub);
    is_old_line && (is_new_error || (target.is_unwritten() && (misses_another || is_in_stub)))
}
