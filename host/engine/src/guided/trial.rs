//! Runs the checks for a candidate, on a scratch copy and under a time limit.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use deepreef_protocol::{
    CheckOptions, CheckRun, CheckStatus, CheckedFiles, LineCoverage, RunStatus, TestFailure,
    TestSelection,
};

use super::GuidedCheck;
use super::search::Version;
use super::sources::Sources;
use crate::run::{Run, Stop};
use crate::test_results::{Excuse, TestResults};

/// A candidate may take this many times as long as the first run, and this much more.
const SLOWER: u32 = 3;
const SLACK: Duration = Duration::from_millis(1500);
/// For a run whose length no earlier one tells.
const UNMEASURED: Duration = Duration::from_secs(120);
/// Below this, running the failing tests first saves less than it costs.
const WORTH_NARROWING: Duration = Duration::from_millis(1200);
const NARROWED_TESTS: usize = 12;

/// Checks candidates for one search.
pub struct Trials<'a> {
    run: &'a Arc<Run>,
    checks: &'a [GuidedCheck],
    /// For each check, how long it took with a file to build again. It is measured when first needed.
    rebuild_times: Vec<Option<Duration>>,
}

impl<'a> Trials<'a> {
    pub fn new(run: &'a Arc<Run>, checks: &'a [GuidedCheck]) -> Self {
        Self { run, checks, rebuild_times: vec![None; checks.len()] }
    }

    pub fn first_results(&self) -> TestResults {
        let mut all = TestResults::default();
        self.checks.iter().for_each(|check| all.merge(check.results.clone()));
        all
    }

    /// The failures that the work has to mend.
    pub fn to_mend<'r>(&self, results: &'r TestResults) -> Vec<&'r TestFailure> {
        let is_excused = |excuse| self.checks.iter().any(|check| check.excused.contains(&excuse));
        results.failures.iter().filter(|failure| !is_excused(Excuse::of(failure))).collect()
    }

    /// The results on `sources`, which differ from those of `base` in the file at `path`, and
    /// whether they are of all the tests.
    pub async fn check(
        &mut self,
        base: &Version,
        sources: &Sources,
        path: &str,
    ) -> Result<(TestResults, bool), Stop> {
        if let Some(results) = self.fails_as_before(base, sources, path).await? {
            return Ok((results, false));
        }
        let mut all = TestResults::default();
        for index in 0..self.checks.len() {
            all.merge(self.run_limited(index, None, base, sources, path).await?);
        }
        Ok((all, true))
    }

    /// Runs only the failing tests of a slow check, and gives their results if none of them passes.
    async fn fails_as_before(
        &mut self,
        base: &Version,
        sources: &Sources,
        path: &str,
    ) -> Result<Option<TestResults>, Stop> {
        let [only] = self.checks else { return Ok(None) };
        if base.results.duration < WORTH_NARROWING || base.results.is_cut_short() {
            return Ok(None);
        }
        let failing = self.to_mend(&base.results);
        let names: Vec<_> = failing.iter().take(NARROWED_TESTS).map(|it| it.name.clone()).collect();
        let (count, runners) = (names.len(), &self.run.session.parts.test_runners);
        let Some(narrowed) = runners.narrow(&only.check.command, TestSelection::Tests(names)).await
        else {
            return Ok(None);
        };
        let results = self.run_limited(0, Some(narrowed), base, sources, path).await?;
        let is_no_better = results.failures.len() >= count || results.is_cut_short();
        Ok(Some(results).filter(|results| count > 0 && is_no_better && !results.is_unavailable))
    }

    async fn run_limited(
        &mut self,
        index: usize,
        variant: Option<String>,
        base: &Version,
        sources: &Sources,
        path: &str,
    ) -> Result<TestResults, Stop> {
        let first = &self.checks[index].results;
        let options = self.options(index, variant.clone(), sources.changed().clone());
        let results = self.results(index, options).await?;
        if !results.timed_out || first.timed_out || self.rebuild_times[index].is_some() {
            return Ok(results);
        }
        // The first run may have had nothing to compile, so it is timed once more with this file touched.
        let mut touched = base.sources.changed().clone();
        touched.extend(base.sources.get(path).map(|file| (path.to_owned(), file.text.clone())));
        let unhurried =
            CheckOptions { files: CheckedFiles::With(touched), ..CheckOptions::default() };
        let silence_limit = Some(self.checks[index].silence_limit);
        let taken =
            self.results(index, CheckOptions { silence_limit, ..unhurried }).await?.duration;
        self.rebuild_times[index] = Some(taken);
        if taken * 2 < results.duration {
            return Ok(results);
        }
        self.results(index, self.options(index, variant, sources.changed().clone())).await
    }

    fn options(
        &self,
        index: usize,
        variant: Option<String>,
        texts: BTreeMap<String, String>,
    ) -> CheckOptions {
        let GuidedCheck { results: first, silence_limit, .. } = &self.checks[index];
        let files = CheckedFiles::With(texts);
        if first.timed_out {
            // Only the time until it hung is known.
            let silence = first.duration.saturating_sub(*silence_limit) * SLOWER + SLACK;
            let silence_limit = Some(silence.min(*silence_limit));
            return CheckOptions { variant, files, time_limit: UNMEASURED, silence_limit };
        }
        // A build that failed says nothing of how long the tests take.
        let is_unbuilt = first.is_cut_short();
        let usual = first.duration.max(self.rebuild_times[index].unwrap_or_default());
        let time_limit = if is_unbuilt { UNMEASURED } else { usual * SLOWER + SLACK };
        let silence_limit = is_unbuilt.then_some(*silence_limit);
        CheckOptions { variant, files, time_limit, silence_limit }
    }

    /// Which lines the failing tests run, where a runner's plugin can tell.
    pub async fn coverage(&self, version: &Version) -> Result<Vec<LineCoverage>, Stop> {
        let runners = &self.run.session.parts.test_runners;
        let failing = self.to_mend(&version.results);
        let is_failing = |check: &GuidedCheck| !check.results.failures.is_empty();
        let Some(index) = self.checks.iter().position(is_failing) else { return Ok(Vec::new()) };
        let names = failing.iter().map(|failure| failure.name.clone()).collect();
        let variant = runners.trace(&self.checks[index].check.command, names).await;
        if variant.is_none() || version.results.is_cut_short() {
            return Ok(Vec::new());
        }
        let files = CheckedFiles::With(version.sources.changed().clone());
        let options = CheckOptions { variant, files, time_limit: UNMEASURED, silence_limit: None };
        Ok(runners.read_trace(&self.run_check(index, options).await?.full_output).await)
    }

    async fn results(&self, index: usize, options: CheckOptions) -> Result<TestResults, Stop> {
        let (ran, command) =
            (self.run_check(index, options).await?, &self.checks[index].check.command);
        if ran.status == CheckStatus::Refused {
            let reason = format!("the check `{command}` cannot run on a candidate: {}", ran.output);
            return Err(Stop::new(RunStatus::NeedsUser, reason));
        }
        let report = self.run.session.parts.test_runners.read_report(&ran.full_output).await;
        Ok(TestResults::of(command, &ran, report))
    }

    async fn run_check(&self, index: usize, options: CheckOptions) -> Result<CheckRun, Stop> {
        let (run, check) = (self.run, &self.checks[index].check);
        run.may_act()?;
        let ran = run
            .session
            .parts
            .workbench
            .check(check, options, run.caller("candidate"), run.cancel.clone())
            .await;
        run.may_act().map(|()| ran)
    }
}
