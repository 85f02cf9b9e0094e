//! One target in one version of the files, and what is still to be tried on it.

use std::collections::{HashSet, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use super::branches::Branch;
use super::excerpt;
use super::prompt::{FailedTry, Question};
use super::search::Version;
use super::target::{Subject, Target};

/// A longer definition is corrected a window at a time, since a reply costs by its length.
const WHOLE_LINES: usize = 20;
const WINDOW_LINES: usize = 10;
const WINDOWS: usize = 5;
const BRANCHES_AT_ONCE: usize = 5;
/// After each question, branches are followed while they are this likely, and at most this often.
const WORTH_BRANCHING: f64 = 0.01;
const BRANCH_ROUNDS: u32 = 3;
const FRESH_REPLY: f64 = 1.4;
/// What is left of a line's other branches once one has been followed.
const SAME_LINE: f64 = 0.6;
/// A reply that drops this many lines is a rewrite, and the model is led back this often.
const REWRITTEN_LINES: usize = 3;
const RETURNS: u32 = 2;
/// A lead that has cost this many generated tokens is worth half as much as a fresh one.
const HALVING_TOKENS: f64 = 250.0;
/// A line that no failing test ran.
const NOT_RUN: f64 = 0.03;

/// What to do next about a [`Lead`].
pub enum Step {
    Ask {
        question: Question,
        temperature: f64,
    },
    Follow(Vec<Branch>),
    /// Ask for the import of this name, which the last try lacked.
    Import(String),
}

/// A target that the search spends tokens on.
pub struct Lead {
    pub base: Arc<Version>,
    pub target: Target,
    pub weight: f64,
    /// In generated tokens.
    pub spent: u64,
    pub questions_asked: usize,
    pub branches: Vec<Branch>,
    pub last_try: Option<FailedTry>,
    /// Those that have not been asked yet. After them, some are asked again at random.
    questions: VecDeque<Question>,
    repeated: Vec<Question>,
    branch_rounds: u32,
    returns: u32,
    imports_asked: HashSet<String>,
}

impl Lead {
    pub fn new(base: &Arc<Version>, target: Target, weight: f64, takes_prefill: bool) -> Self {
        let windows = windows(&target, takes_prefill);
        let lines =
            target.definition().map_or(0, |it| excerpt::code(&target.file, it).lines().count());
        let corrections = Vec::from_iter(windows.iter().cloned().map(Question::Correct));
        let (questions, repeated) = match &target.subject {
            _ if target.is_unwritten() => {
                (vec![Question::Write], vec![Question::Retry, Question::Write])
            }
            _ if windows.first().is_some_and(|first| first.len() < lines) => {
                (corrections.clone(), corrections)
            }
            Subject::Lines(_) | Subject::Unreachable(_) => {
                let others = [Question::Explain, Question::Retry];
                ([&corrections[..], &others].concat(), [&corrections[..], &others].concat())
            }
            _ => {
                let others = [Question::Write, Question::Explain, Question::Retry];
                ([&corrections[..], &others].concat(), [&others[..], &corrections].concat())
            }
        };
        // A few lines cost little to ask for, and are often where the fault is.
        let at_error =
            error_window(&target, lines).filter(|_| takes_prefill).map(Question::Correct);
        Self {
            base: Arc::clone(base),
            target,
            weight,
            spent: 0,
            questions_asked: 0,
            branches: Vec::new(),
            last_try: None,
            questions: at_error.into_iter().chain(questions).collect(),
            repeated,
            branch_rounds: 0,
            returns: 0,
            imports_asked: HashSet::new(),
        }
    }

    pub fn priority(&self) -> f64 {
        // The first branches of a reply cost little, and find more than another target's first question.
        let is_fresh_reply = self.branch_rounds == 0 && !self.branches.is_empty();
        let weight = self.weight * if is_fresh_reply { FRESH_REPLY } else { 1.0 };
        weight / (1.0 + self.spent as f64 / HALVING_TOKENS).powi(2)
    }

    pub fn next_step(&mut self) -> Step {
        let undefined = self.last_try.as_ref().and_then(|it| it.undefined.clone());
        if let Some(name) = undefined.filter(|name| self.imports_asked.insert(name.clone())) {
            return Step::Import(name);
        }
        if self.branch_rounds < BRANCH_ROUNDS {
            self.branch_rounds += 1;
            let mut batch =
                Vec::from_iter(std::iter::from_fn(|| self.take_branch()).take(BRANCHES_AT_ONCE));
            // From the end backwards, so that each request is a prefix of what the server has cached.
            batch.sort_by_key(|branch| (Arc::as_ptr(&branch.draft), std::cmp::Reverse(branch.at)));
            if !batch.is_empty() {
                return Step::Follow(batch);
            }
        }
        // New code is seldom one token away from right, so it gets one round.
        self.branch_rounds = if self.target.is_unwritten() { BRANCH_ROUNDS - 1 } else { 0 };
        self.questions_asked += 1;
        match self.questions.pop_front() {
            Some(question) => Step::Ask { question, temperature: 0.0 },
            None => {
                self.repeated.rotate_left(1);
                let question = self.repeated.last().cloned().unwrap_or(Question::Write);
                Step::Ask { question, temperature: 0.9 }
            }
        }
    }

    /// The likeliest, if it is worth more than a new question.
    fn take_branch(&mut self) -> Option<Branch> {
        let likelihoods = self.branches.iter().map(|branch| branch.likelihood).enumerate();
        let (index, likelihood) = likelihoods.max_by(|a, b| a.1.total_cmp(&b.1))?;
        if likelihood < WORTH_BRANCHING && !self.questions.is_empty() {
            return None;
        }
        let taken = self.branches.swap_remove(index);
        // Each try that a line has had makes it less likely to be the faulty one.
        for other in self.branches.iter_mut().filter(|it| it.old_line() == taken.old_line()) {
            other.likelihood *= SAME_LINE;
        }
        Some(taken)
    }

    /// A correction of `window` that rewrote much shows nothing of what the model thinks of the
    /// original lines. So the next goes on from the first line that `code` left out.
    pub fn return_to_original(&mut self, window: &Range<usize>, code: &str) {
        let Some(definition) = self.target.definition() else { return };
        let original = excerpt::code(&self.target.file, definition);
        let is_kept = |line: &str| line.trim().is_empty() || code.contains(line.trim());
        let lines = original.lines().enumerate().take(window.end).skip(window.start);
        let lost: Vec<_> = lines.filter(|(_, line)| !is_kept(line)).collect();
        if lost.len() >= REWRITTEN_LINES && self.returns < RETURNS {
            self.returns += 1;
            self.questions.push_front(Question::Correct(lost[0].0 + 1..window.end));
            // Choices within a rewrite are worth less than those that are to come.
            self.branch_rounds = BRANCH_ROUNDS - 1;
        }
    }

    /// How likely the line with this text is to be at fault, from 0 to 1.
    pub fn line_weight(&self, text: &str) -> f64 {
        let Target { file, lines, .. } = &self.target;
        let Some(definition) = self.target.definition().filter(|_| !lines.is_empty()) else {
            return 1.0;
        };
        let likeliest = lines.values().copied().fold(0.0, f64::max);
        let numbered = (file.line_at(definition.body)..)
            .zip(file.text[definition.body..definition.span.end].lines());
        let same = numbered.filter(|(_, line)| line.trim() == text.trim());
        // A faulty condition is run by every test, and only what it guards by the failing ones alone.
        let weight = |(number, _): (u32, &str)| match lines.contains_key(&number) {
            true => {
                lines.range(number..number + 3).map(|(_, it)| *it).fold(0.0, f64::max) / likeliest
            }
            false => NOT_RUN,
        };
        same.map(weight).reduce(f64::max).map_or(1.0, |weight| weight.max(NOT_RUN).sqrt())
    }
}

/// The line at which a test went wrong and the next, unless that is as good as the whole.
fn error_window(target: &Target, lines: usize) -> Option<Range<usize>> {
    let definition = target.definition().filter(|it| !it.is_stub && lines > WINDOW_LINES / 2)?;
    let in_body = target.error_line?.checked_sub(target.file.line_at(definition.body))?;
    let start = in_body as usize + excerpt::signature(&target.file, definition).lines().count();
    (0 < start && start < lines).then(|| start..lines.min(start + 2))
}

/// The parts of the target's code to ask about, by line, likeliest first.
fn windows(target: &Target, takes_prefill: bool) -> Vec<Range<usize>> {
    let Some(definition) = target.definition() else { return Vec::new() };
    let code = excerpt::code(&target.file, definition);
    let count = code.lines().count();
    if code.lines().filter(|line| line.contains(char::is_alphanumeric)).count() <= WHOLE_LINES
        || !takes_prefill
    {
        return Vec::from_iter(std::iter::once(0..count));
    }
    let signature_lines = excerpt::signature(&target.file, definition).lines().count();
    let body_line = target.file.line_at(definition.body) as usize;
    let suspicion = |index: usize| {
        let number = (body_line + index).checked_sub(signature_lines)?;
        target.lines.get(&(number as u32)).copied().filter(|_| index >= signature_lines)
    };
    let mut ranked: Vec<_> =
        (0..count).filter(|it| target.lines.is_empty() || suspicion(*it).is_some()).collect();
    ranked.sort_by(|a, b| suspicion(*b).unwrap_or(0.0).total_cmp(&suspicion(*a).unwrap_or(0.0)));

    let mut windows: Vec<Range<usize>> = Vec::new();
    for line in ranked {
        if windows.len() < WINDOWS && windows.iter().all(|window| !window.contains(&line)) {
            let floor =
                windows.iter().map(|it| it.end).filter(|end| *end <= line).max().unwrap_or(0);
            let ceiling =
                windows.iter().map(|it| it.start).filter(|it| *it > line).min().unwrap_or(count);
            let start = line.saturating_sub(WINDOW_LINES / 3).max(floor);
            // A reply is given the whole signature, or none of it.
            let start = if start < signature_lines { 0 } else { start };
            windows.push(start..ceiling.min(start.max(signature_lines) + WINDOW_LINES));
        }
    }
    if windows.is_empty() {
        windows.push(0..count);
    }
    windows
}
