//! The loop of guided work: ask about the most promising lead, check what comes of it, keep what is better.

use std::collections::HashSet;
use std::sync::Arc;

use deepreef_protocol::{
    Candidate, EventKind, Finish, Focus, Message, ModelErrorKind, Reply, Sampling, TestFailure,
};

use super::branches::{self, Branch};
use super::draft::{self, Draft, FENCE};
use super::lead::{Lead, Step};
use super::prompt::{self, FailedTry, Material, Prompt, Question};
use super::sources::Sources;
use super::target::Target;
use super::trial::Trials;
use super::{Assignment, edits, excerpt, locate, requested};
use crate::agent::Agent;
use crate::context::tokens;
use crate::intent::identifiers;
use crate::run::{Run, Stop};
use crate::test_results::TestResults;

/// The search gives up after this many generated tokens, or this many questions.
const MOST_TOKENS: u64 = 2400;
const MOST_QUESTIONS: usize = 20;
/// It also gives up after this many replies in a row that hold nothing to place.
const MOST_USELESS: u32 = 4;
const CLOSING_FENCE: &str = "\n```\n";
const LINE_TOKENS: u32 = 32;
/// With more suspects than this, it pays to learn which lines the failing tests run.
const FEW_SUSPECTS: usize = 2;
/// Suspects whose scores are this near to the first's are in doubt, and the model picks among them.
const IN_DOUBT: f64 = 0.5;
const PICK_TOKENS: u64 = 400;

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

/// The state of one piece of guided work.
pub struct Search<'a> {
    run: &'a Arc<Run>,
    agent: &'a mut Agent,
    assignment: &'a Assignment,
    trials: Trials<'a>,
    leads: Vec<Lead>,
    best: Arc<Version>,
    is_done: bool,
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
        let is_settled = is_elsewhere || self.leads.iter().any(|it| it.base.results.is_cut_short());
        self.leads.retain(|_| !is_settled);
        let scale = if self.leads.is_empty() { 1.0 } else { 0.5 } / first.score;
        let takes_prefill = self.agent.profile().takes_prefill;
        for target in targets {
            let weight = target.score * scale;
            self.leads.push(Lead::new(version, target, weight, takes_prefill));
        }
        Ok(true)
    }

    async fn targets(&mut self, version: &Version) -> Result<Vec<Target>, Stop> {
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
        {
            // Of equal leads, the first.
            let priorities = self.leads.iter().map(Lead::priority).enumerate().rev();
            let Some((index, _)) = priorities.max_by(|a, b| a.1.total_cmp(&b.1)) else { break };
            self.with_lead(index, Self::take_step).await?;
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
            Step::Follow(mut branches) => {
                branches.reverse();
                while let Some(branch) = branches.pop() {
                    if self.follow(lead, &branch).await? == Tried::Kept {
                        lead.branches.append(&mut branches);
                        return Ok(Tried::Kept);
                    }
                }
                Ok(Tried::Rejected)
            }
        }
    }

    async fn put_question(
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

    /// Has the model finish the line from a branch, and tries the draft with that line in it.
    async fn follow(&mut self, lead: &mut Lead, branch: &Branch) -> Result<Tried, Stop> {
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

    /// Places `code`, and checks each new candidate that it makes until one is worth keeping.
    async fn try_code(&mut self, lead: &mut Lead, code: &str) -> Result<Tried, Stop> {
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
        (self.best, self.is_done, account)
    }
}
