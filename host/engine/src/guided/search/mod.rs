//! The loop of guided work: ask about the most promising lead, check what comes of it, keep what is better.

mod asking;
mod judging;
mod targets;

use std::collections::HashSet;
use std::sync::Arc;

use deepreef_protocol::{EventKind, Focus};

use super::lead::{Lead, Step};
use super::prompt::FailedTry;
use super::sources::Sources;
use super::target::{Subject, Target};
use super::trial::Trials;
use super::{Assignment, draft, excerpt};
use crate::agent::Agent;
use crate::intent::identifiers;
use crate::run::{Run, Stop};
use crate::test_results::TestResults;

/// The search gives up after this many generated tokens, or this many questions.
const MOST_TOKENS: u64 = 2400;
const MOST_QUESTIONS: usize = 20;
/// It also gives up after this many replies in a row that hold nothing to place.
const MOST_USELESS: u32 = 4;

/// The files with some changes, and how the checks go on them.
pub struct Version {
    pub sources: Sources,
    pub results: TestResults,
    /// What was changed to make it, in order.
    changes: Vec<Focus>,
}

impl Version {
    pub fn first(sources: Sources, results: TestResults) -> Self {
        Self { sources, results, changes: Vec::new() }
    }
}

/// What came of one piece of code, least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tried {
    /// It does not parse, or is not what was asked for.
    Unusable,
    Rejected,
    Kept,
}

/// A version that passes by no longer calling a function that may be the faulty one. It is taken
/// only if that function is not mended soon.
struct Workaround {
    version: Version,
    /// In generated tokens.
    deadline: u64,
}

/// The state of one piece of guided work.
pub struct Search<'a> {
    run: &'a Arc<Run>,
    agent: &'a mut Agent,
    assignment: &'a Assignment,
    trials: Trials<'a>,
    leads: Vec<Lead>,
    best: Arc<Version>,
    is_done: bool,
    workaround: Option<Workaround>,
    /// Fingerprints of the versions that have been checked.
    tried: HashSet<u64>,
    looked_at: Vec<Focus>,
    candidates: u32,
    generated: u64,
    questions: usize,
    useless_replies: u32,
}

impl<'a> Search<'a> {
    pub fn new(
        run: &'a Arc<Run>,
        agent: &'a mut Agent,
        assignment: &'a Assignment,
        trials: Trials<'a>,
        start: Arc<Version>,
    ) -> Self {
        Self {
            run,
            agent,
            assignment,
            trials,
            leads: Vec::new(),
            best: start,
            is_done: false,
            workaround: None,
            tried: HashSet::new(),
            looked_at: Vec::new(),
            candidates: 0,
            generated: 0,
            questions: 0,
            useless_replies: 0,
        }
    }

    /// Finds what is still to do in `version`, and says whether there is anything.
    pub async fn add_leads(&mut self, version: &Arc<Version>) -> Result<bool, Stop> {
        let targets = self.targets(version).await?;
        let Some(first) = targets.first() else { return Ok(false) };
        // A change that leaves the same code at fault may be a step the wrong way, so the leads
        // from before it stay in the running.
        let is_elsewhere = version.changes.last() != Some(&first.focus());
        let now_runs =
            |lead: &Lead| lead.base.results.is_cut_short() && !version.results.is_cut_short();
        let is_settled = is_elsewhere || self.leads.iter().any(now_runs);
        self.leads.retain(|_| !is_settled);
        let scale = if self.leads.is_empty() { 1.0 } else { 0.5 } / first.score;
        let takes_prefill = self.agent.profile().takes_prefill;
        for target in targets {
            let weight = target.score * scale;
            let mut lead = Lead::new(version, target, weight, takes_prefill);
            lead.last_try = self.as_failed_try(version, &lead.target);
            self.leads.push(lead);
        }
        Ok(true)
    }

    /// The target's own code, if a name that is undefined in it is why a test fails.
    fn as_failed_try(&self, version: &Version, target: &Target) -> Option<FailedTry> {
        let Subject::Existing(definition) = &target.subject else { return None };
        let code = excerpt::code(&target.file, definition);
        let failures = self.trials.to_mend(&version.results).into_iter();
        let mut tries = failures.map(|failure| FailedTry::new(&code, &version.sources, failure));
        tries.find(|it| it.undefined.as_ref().is_some_and(|name| *name != definition.name))
    }

    pub async fn run_to_end(&mut self) -> Result<(), Stop> {
        let codes = self.assignment.first_reply.as_deref().map(draft::fenced).unwrap_or_default();
        for code in codes.iter().rev() {
            for index in 0..self.leads.len() {
                let is_named = |lead: &Lead| identifiers(code).any(|it| it == lead.target.name());
                if !self.is_done && self.leads.get(index).is_some_and(is_named) {
                    self.with_lead(index, async |search, lead| search.try_code(lead, code).await)
                        .await?;
                }
            }
        }
        while !self.is_done
            && self.generated < MOST_TOKENS
            && self.questions < MOST_QUESTIONS
            && self.useless_replies < MOST_USELESS
            && self.workaround.as_ref().is_none_or(|it| self.generated < it.deadline)
        {
            // Of equal leads, the first.
            let priorities = self.leads.iter().map(Lead::priority).enumerate().rev();
            let Some((index, _)) = priorities.max_by(|a, b| a.1.total_cmp(&b.1)) else { break };
            self.with_lead(index, Self::take_step).await?;
        }
        if let Some(workaround) = self.workaround.take().filter(|_| !self.is_done) {
            (self.best, self.is_done) = (Arc::new(workaround.version), true);
        }
        Ok(())
    }

    /// Works on one lead, and follows up any better version that comes of it.
    async fn with_lead(
        &mut self,
        index: usize,
        work: impl AsyncFnOnce(&mut Self, &mut Lead) -> Result<Tried, Stop>,
    ) -> Result<(), Stop> {
        let (mut lead, generated, best) =
            (self.leads.remove(index), self.generated, Arc::clone(&self.best));
        let focus = lead.target.focus();
        if self.looked_at.last() != Some(&focus) {
            self.run.emit(EventKind::FocusChanged { focus: focus.clone() });
            self.looked_at.retain(|earlier| *earlier != focus);
            self.looked_at.push(focus);
        }
        work(self, &mut lead).await?;
        lead.spent += (self.generated - generated).max(1);
        self.leads.insert(index, lead);
        if !Arc::ptr_eq(&best, &self.best) {
            let best = Arc::clone(&self.best);
            let is_mended = self.trials.to_mend(&best.results).is_empty();
            if is_mended {
                self.leads.clear();
            }
            self.is_done = !self.add_leads(&best).await? && is_mended;
        }
        Ok(())
    }

    async fn take_step(&mut self, lead: &mut Lead) -> Result<Tried, Stop> {
        match lead.next_step() {
            Step::Ask { question, temperature } => {
                let tried = self.put_question(lead, &question, temperature).await?;
                self.questions += 1;
                self.useless_replies =
                    if tried == Tried::Unusable { self.useless_replies + 1 } else { 0 };
                Ok(tried)
            }
            Step::Import(name) => self.add_import(lead, &name).await,
            Step::Follow(mut branches) => {
                // A retry is about the model's own reply, and not about a branch of it.
                let (last_try, mut tried) = (lead.last_try.take(), Tried::Rejected);
                branches.reverse();
                while tried != Tried::Kept
                    && let Some(branch) = branches.pop()
                {
                    tried = self.follow(lead, &branch).await?;
                }
                lead.branches.append(&mut branches);
                lead.last_try = last_try;
                Ok(tried)
            }
        }
    }

    /// The best version, whether it does all that was asked, and an account of the search.
    pub fn finish(self) -> (Arc<Version>, bool, String) {
        let list = |places: &[Focus]| {
            let mut seen = HashSet::new();
            let names = places.iter().map(Focus::to_string).filter(|it| seen.insert(it.clone()));
            names.collect::<Vec<_>>().join(", ")
        };
        let tries = match self.candidates {
            1 => "1 candidate was tried".to_owned(),
            count => format!("{count} candidates were tried"),
        };
        let changed = list(&self.best.changes);
        let account = match (self.is_done, changed.is_empty()) {
            (true, _) => format!("Changed {changed}; {tries}."),
            (false, false) => {
                format!("Changed {changed}, which does only a part of the task; {tries}.")
            }
            (false, true) => format!(
                "Found no change that works, and changed nothing. Looked at {}; {tries}.",
                list(&self.looked_at)
            ),
        };
        let hung = self.best.results.timed_out.then_some(
            " The tests were stopped for printing nothing. If one is only slow, give a check that leaves it out.",
        );
        (self.best, self.is_done, account + hung.unwrap_or_default())
    }
}
