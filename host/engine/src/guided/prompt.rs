//! The questions that the model is asked. What they share comes first, so that the server's cache holds it.

use std::ops::Range;
use std::sync::Arc;

use deepreef_protocol::{Message, TestFailure};

use super::draft::FENCE;
use super::sources::{SourceFile, Sources};
use super::target::{Subject, Target};
use super::{Assignment, excerpt};
use crate::context::tokens::{clip, of_text};

pub const SYSTEM: &str = "You are an expert programmer.";
const REQUEST_TOKENS: u64 = 400;
const ADVICE_TOKENS: u64 = 200;
/// Of a longer definition, only this many lines around those in question are shown.
const LINES_SHOWN: usize = 50;
/// A reply that is to go on from further down than this starts with the last two lines alone.
const LEAD_IN_LINES: usize = 6;
const IMPORT_TOKENS: u64 = 50;
const NEW_CODE_TOKENS: u32 = 400;

/// A way to ask for a target's code.
#[derive(Debug, Clone, PartialEq)]
pub enum Question {
    /// Shows the code, and asks for these of its lines corrected.
    Correct(Range<usize>),
    /// Hides the body, so that there is nothing to copy.
    Write,
    /// Shows the last candidate, and why it failed.
    Retry,
    /// Asks for the cause before the code.
    Explain,
}

/// A candidate that failed, as the model may be shown it.
pub struct FailedTry {
    pub code: String,
    pub why: String,
    /// A name that the code uses and nothing defines.
    pub undefined: Option<String>,
}

impl FailedTry {
    pub fn new(code: &str, sources: &Sources, failure: &TestFailure) -> Self {
        let is_free =
            |name: &String| code.match_indices(name).any(|(at, _)| !code[..at].ends_with('.'));
        let undefined = failure.missing.clone().filter(is_free);
        Self { code: code.to_owned(), why: excerpt::failure(sources, failure), undefined }
    }
}

/// A request for code.
pub struct Prompt {
    pub messages: Vec<Message>,
    /// How the reply is to start, on a server that allows it. Empty if it is to start with prose.
    pub prefill: String,
    /// The code that the reply then goes on from.
    pub head: String,
    pub max_output: u32,
}

/// All that a prompt is made from.
pub struct Material<'a> {
    pub assignment: &'a Assignment,
    pub sources: &'a Sources,
    pub target: &'a Target,
    /// `None` when no test fails, and the request alone says what to write.
    pub failure: Option<&'a TestFailure>,
    pub last_try: Option<&'a FailedTry>,
}

impl Material<'_> {
    pub fn prompt(&self, question: &Question) -> Prompt {
        let Self { target, .. } = self;
        let code =
            target.definition().map(|it| excerpt::code(&target.file, it)).unwrap_or_default();
        let lines: Vec<_> = code.lines().collect();
        let it = if target.name().is_empty() {
            "This code".to_owned()
        } else {
            format!("`{}`", target.name())
        };
        let whole = 0..lines.len();
        let (window, hides_body) = match question {
            Question::Correct(window) => (window, false),
            Question::Write => (&whole, true),
            Question::Retry | Question::Explain => (&whole, target.is_unwritten()),
        };

        let fault = match self.failure {
            Some(failure) if failure.is_build_error => "causes that error",
            Some(_) => "has a small bug",
            None => "must change as asked",
        };
        let order = match (question, target.owner()) {
            (Question::Explain, _) if !hides_body => {
                format!("{it} {fault}. Say in one sentence what is wrong, then write it corrected.")
            }
            _ if matches!(target.subject, Subject::Unreachable(_)) => {
                format!("Other files cannot use {it}. Write it again as exported or public.")
            }
            (_, Some(owner)) if hides_body => {
                format!("Write the method {it} of `{owner}`, and nothing else.")
            }
            _ if hides_body => format!("Write {it}, and nothing else."),
            _ => format!("{it} {fault}. Write it again, changing as little as possible."),
        };
        let shown = self.shown_code(&lines, window, hides_body);
        let mut messages = vec![Message::user(format!(
            "{}{shown}{}{order}",
            self.task(),
            self.evidence(hides_body)
        ))];
        if let (Question::Retry, Some(FailedTry { code, why, .. })) = (question, self.last_try) {
            let text = self.fenced(code);
            messages.push(Message::Assistant(deepreef_protocol::AssistantMessage {
                text,
                ..Default::default()
            }));
            let again =
                format!("That is wrong too:\n{FENCE}\n{why}{FENCE}\nWrite {it} in another way.");
            messages.push(Message::user(again));
        }

        let (head, lead_in) = self.start_of_reply(question, &lines, window.start);
        let needed = of_text(&lines[window.clone()].join("\n")) as u32;
        let max_output = match question {
            _ if target.is_unwritten() => NEW_CODE_TOKENS,
            Question::Correct(window) if window.end < lines.len() => needed + 8,
            Question::Explain => needed * 3 / 2 + 140,
            _ => needed * 3 / 2 + 60,
        };
        if *question == Question::Explain {
            return Prompt { messages, prefill: String::new(), head: String::new(), max_output };
        }
        let prefill = format!("{FENCE}{}\n{lead_in}", self.language());
        Prompt { messages, prefill, head, max_output }
    }

    /// Asks for the line that brings `name` into the target's file.
    pub fn import(&self, name: &str) -> Prompt {
        let SourceFile { path, text, outline, .. } = &*self.target.file;
        let defines =
            |file: &&Arc<SourceFile>| file.outline.definitions.iter().any(|it| it.name == name);
        let home =
            self.sources.files().filter(|it| it.is_editable && it.path != *path).find(defines);
        let home = home.map(|file| format!(" It is defined in {}.", file.path)).unwrap_or_default();
        let imports = outline.imports.iter().flat_map(|import| text[import.span.clone()].lines());
        let imports = excerpt::first_within(imports, IMPORT_TOKENS);
        let imports = if imports.is_empty() {
            imports
        } else {
            format!("It has these imports:\n{}\n", self.fenced(&imports))
        };
        let question = format!(
            "{path} uses `{name}` without importing it.{home}\n{imports}Write the one line that imports `{name}`."
        );
        Prompt {
            messages: vec![Message::user(question)],
            prefill: format!("{FENCE}{}\n", self.language()),
            head: String::new(),
            max_output: IMPORT_TOKENS as u32,
        }
    }

    /// The code before the line `from`, and the last of it, which the model is given.
    fn start_of_reply(&self, question: &Question, lines: &[&str], from: usize) -> (String, String) {
        if from > 0 {
            let lead_in = &lines[if from <= LEAD_IN_LINES { 0 } else { from - 2 }..from];
            return (lines[..from].join("\n"), lead_in.join("\n"));
        }
        let start = match &self.target.subject {
            // The fault may be in the signature itself, which is all that a value has.
            _ if *question == Question::Retry => String::new(),
            Subject::Existing(definition) if definition.body < definition.span.end => {
                excerpt::signature(&self.target.file, definition).trim_end().to_owned()
            }
            Subject::Missing { name, owner } => {
                excerpt::opening(&self.target.file, name, owner.as_deref())
            }
            _ => String::new(),
        };
        (start.clone(), start)
    }

    fn task(&self) -> String {
        let Assignment { request, advice, .. } = self.assignment;
        let parts =
            [clip(request.trim(), REQUEST_TOKENS, ""), clip(advice.trim(), ADVICE_TOKENS, "")];
        parts.iter().filter(|part| !part.is_empty()).map(|part| format!("{part}\n")).collect()
    }

    fn shown_code(&self, lines: &[&str], window: &Range<usize>, hides_body: bool) -> String {
        let Self { sources, target, .. } = self;
        let mut shown = excerpt::surroundings(sources, target);
        if let Some(definition) = target.definition() {
            shown.extend((!shown.is_empty()).then_some("\n"));
            shown += &excerpt::documentation(&target.file, definition);
            let first = window
                .end
                .saturating_sub(LINES_SHOWN * 3 / 4)
                .min(lines.len().saturating_sub(LINES_SHOWN));
            let first = first.min(window.start);
            if hides_body || first > 0 {
                shown += excerpt::signature(&target.file, definition);
                shown += "    ...\n";
            }
            if !hides_body {
                shown +=
                    &lines[first..lines.len().min(window.end.max(first + LINES_SHOWN))].join("\n");
            }
        }
        if shown.is_empty() { shown } else { self.fenced(&shown) + "\n" }
    }

    fn evidence(&self, hides_body: bool) -> String {
        let uses = excerpt::uses(self.sources, self.target.name());
        match self.failure {
            Some(_) if hides_body && !uses.is_empty() => {
                format!("It must pass these tests:\n{FENCE}\n{uses}{FENCE}\n")
            }
            Some(failure) if failure.is_build_error => {
                format!(
                    "It does not build:\n{FENCE}\n{}{FENCE}\n",
                    excerpt::failure(self.sources, failure)
                )
            }
            Some(failure) => format!(
                "This test fails:\n{FENCE}\n{}{FENCE}\nThe test is right. ",
                excerpt::failure(self.sources, failure)
            ),
            None => String::new(),
        }
    }

    fn fenced(&self, code: &str) -> String {
        format!("{FENCE}{}\n{}\n{FENCE}", self.language(), code.trim_end())
    }

    /// Models know a fence's language better by its name than by its file ending.
    fn language(&self) -> &str {
        match self.target.file.ending() {
            "py" => "python",
            "js" => "javascript",
            "ts" => "typescript",
            "rs" => "rust",
            ending => ending,
        }
    }
}
