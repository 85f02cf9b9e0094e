//! What a request asks for, which decides whether the project's tests run and which must pass.
//!
//! The host reads only requests whose form leaves no doubt, to spare a request to the model. Any
//! other wording, in any language, is the model's to sort.

use std::collections::BTreeSet;

use deepreef_protocol::{TestFailure, excerpt};
use serde::{Deserialize, Serialize};

const POLITENESS: &[&str] = &["please", "can", "could", "would", "you", "now", "then", "also"];
const REPAIR_VERBS: &[&str] = &["fix", "repair", "debug", "implement", "fill"];
const CHANGE_VERBS: &[&str] = &["add", "write", "create", "change", "rename", "remove", "update"];
#[rustfmt::skip]
const QUESTION_OPENERS: &[&str] = &[
    "what", "why", "how", "where", "which", "explain", "describe", "summarise", "summarize", "review",
];
/// As stems.
const SUITE_WORDS: &[&str] = &["test", "suit", "build", "ci"];
/// Shorter words, such as "the", are in too many names to mean anything.
const TELLING_LETTERS: usize = 4;
const TERSE_WORDS: usize = 3;
/// Whatever follows is usually pasted material, and not the user's own sentences.
const REQUEST_CHARS: usize = 600;

/// The three kinds of request that the host treats differently.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Intent {
    /// No file need change.
    Question,
    /// Code that does not work is to work.
    Repair,
    /// Any other change.
    Change,
}

impl Intent {
    /// `None` unless the request gives a plain order or asks a plain question.
    pub fn evident(request: &str) -> Option<Self> {
        let own = request[..request.floor_char_boundary(REQUEST_CHARS)].to_lowercase();
        let own = own.split("\n\n").next().unwrap_or_default();
        let opening = |clause| identifiers(clause).find(|word| !POLITENESS.contains(word));
        let sentences = own.split_inclusive(['?', '!', ';', ':', '\n']);
        let sentences = sentences.flat_map(|sentence| sentence.split(". "));
        // In "How do I find and fix it?" the second verb is no order.
        let (questions, others): (Vec<_>, Vec<_>) = sentences.partition(|sentence| {
            opening(sentence).is_some_and(|word| QUESTION_OPENERS.contains(&word))
                && !sentence.contains(", ")
                && (sentence.ends_with('?') || !sentence.contains(" and "))
        });
        let clauses = others.iter().flat_map(|it| it.split(',')).flat_map(|it| it.split(" and "));
        let clauses: Vec<_> = clauses.filter_map(|it| Some((opening(it)?, it))).collect();
        let orders = |verbs: &[&str]| clauses.iter().any(|(verb, _)| verbs.contains(verb));
        let makes_pass = |(verb, clause): &(&str, &str)| {
            *verb == "make" && identifiers(clause).any(|word| word == "pass")
        };
        if orders(REPAIR_VERBS) || clauses.iter().any(makes_pass) {
            Some(Self::Repair)
        } else if orders(CHANGE_VERBS) {
            Some(Self::Change)
        } else {
            (!questions.is_empty() && clauses.is_empty()).then_some(Self::Question)
        }
    }

    /// Whether a request such as "Go on." has too few words for anyone to sort it by itself.
    pub fn is_too_terse(request: &str) -> bool {
        request.is_ascii()
            && identifiers(request).count() <= TERSE_WORDS
            && !speaks_of_tests(request)
    }

    /// What the model is asked about a request that is not evident.
    pub fn question(request: &str) -> String {
        format!(
            "A programmer says to a coding assistant: \"{}\"\n\
             What do they want? Reply with one word.\n\
             answer: only information, with no file edited\n\
             fix: broken code or failing tests made to work\n\
             change: any other edit",
            excerpt(&request.replace('\n', " "), REQUEST_CHARS)
        )
    }

    pub fn from_reply(reply: &str) -> Option<Self> {
        match identifiers(&reply.to_lowercase()).next()? {
            "answer" => Some(Self::Question),
            "fix" => Some(Self::Repair),
            "change" => Some(Self::Change),
            _ => None,
        }
    }

    /// Which of the `failures` from before the work the request is about. `elsewhere` is text that
    /// tells what else it may be about: the paths of files, or what the work changed. `code_at`
    /// gives the lines of a failure's stack frames.
    pub fn concerns<'a>(
        self,
        request: &str,
        failures: &'a [TestFailure],
        elsewhere: &str,
        code_at: impl Fn(&TestFailure) -> String,
    ) -> Vec<&'a TestFailure> {
        let names: BTreeSet<_> = identifiers(request).collect();
        let those = |is_meant: &dyn Fn(&TestFailure) -> bool| {
            Some(Vec::from_iter(failures.iter().filter(|it| is_meant(it))))
                .filter(|meant| !meant.is_empty())
        };
        let is_named = |name: &Option<String>| name.as_deref().is_some_and(|it| names.contains(it));
        if self != Self::Repair {
            return those(&|it| is_named(&it.missing)).unwrap_or_default();
        }

        let mut asked = stems(request);
        asked.retain(|stem| stem.len() >= TELLING_LETTERS && !SUITE_WORDS.contains(&&**stem));
        let shares_a_word = |failure: &TestFailure| {
            let files = failure.frames.iter().filter_map(|frame| frame.path.rsplit('/').next());
            let is_telling = |word: &str| word.len() >= TELLING_LETTERS && names.contains(word);
            files.chain([&*failure.name]).any(|name| !stems(name).is_disjoint(&asked))
                || identifiers(&code_at(failure)).any(is_telling)
        };
        let related =
            |it: &TestFailure| is_named(&it.title) || is_named(&it.missing) || shares_a_word(it);
        let is_one_test = |failure: &TestFailure| {
            is_named(&failure.title) && failure.title.iter().any(|title| title.contains('_'))
        };
        match (those(&is_one_test), those(&related)) {
            (Some(tests), _) => tests,
            _ if speaks_of_tests(request) => failures.iter().collect(),
            (None, Some(tests)) => tests,
            (None, None) if stems(elsewhere).is_disjoint(&asked) => failures.iter().collect(),
            (None, None) => Vec::new(),
        }
    }
}

/// Whether a request speaks of the tests or the build as a whole.
pub fn speaks_of_tests(request: &str) -> bool {
    stems(request).iter().any(|stem| SUITE_WORDS.contains(&stem.as_str()))
}

/// The runs of letters, digits and underscores in `text`.
pub fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The words of `text` and of its identifiers, in lower case and without English endings.
pub fn stems(text: &str) -> BTreeSet<String> {
    let mut spaced = String::with_capacity(text.len());
    let mut follows_lower = false;
    for c in text.chars() {
        if !c.is_alphabetic() || (follows_lower && c.is_uppercase()) {
            spaced.push(' ');
        }
        spaced.extend(c.to_lowercase().filter(|c| c.is_alphabetic()));
        follows_lower = c.is_lowercase();
    }
    let stem = |word: &str| {
        let endings = ["ing", "ed", "es", "s", "e"].iter();
        let mut shortened = endings.filter_map(|ending| word.strip_suffix(ending));
        shortened.find(|stem| stem.len() >= TELLING_LETTERS).unwrap_or(word).to_owned()
    };
    spaced.split_whitespace().map(stem).collect()
}

#[cfg(test)]
mod tests {
    use super::Intent::{Change, Question, Repair};
    use super::*;

    #[test]
    fn only_plain_orders_and_questions_are_evident() {
        for (request, expected) in [
            ("The tests fail. Find the bug and fix it.", Some(Repair)),
            ("Why does the build fail? Please fix it", Some(Repair)),
            ("Can you make the failing test pass?", Some(Repair)),
            ("Add a --verbose flag", Some(Change)),
            ("What does add() do?", Some(Question)),
            ("How do I find and fix the failing test?", Some(Question)),
            ("review this\n\nfix: a commit message", Some(Question)),
            ("Explain the bug and fix it", Some(Repair)),
            ("CI is red, sort it out", None),
            ("测试失败了，请修复", None),
        ] {
            assert_eq!(Intent::evident(request), expected, "{request}");
        }
    }

    #[test]
    fn a_request_concerns_the_failures_that_it_points_at() {
        let failure = |file: &str, title: &str| TestFailure {
            name: format!("{file}::{title}"),
            title: Some(title.to_owned()),
            ..TestFailure::default()
        };
        let failures = [failure("test_calc.py", "test_add"), failure("t.py", "test_parse_date")];
        for (intent, request, expected) in [
            (Repair, "The tests fail. Find the bug and fix it.", 2),
            (Repair, "Fix the bug", 2),
            (Repair, "Fix the failing test test_add", 1),
            (Repair, "Dates are parsed wrongly, fix that", 1),
            (Repair, "Implement to_moment in README.md", 1),
            (Repair, "Fix the typo in the README", 0),
            (Change, "Add a subtract function to calc.py", 0),
        ] {
            let concerned = intent.concerns(request, &failures, "README.md", |it| {
                it.name.replace("t.py", "to_moment(x)")
            });
            assert_eq!(concerned.len(), expected, "{request}");
        }
    }
}
