//! The places in a reply where the model nearly wrote something else.
//!
//! Asked for a correction, a small model mostly copies the faulty code, but it hesitates at the
//! fault. Having it go on from its second choice there, to the end of that line, gives a new
//! candidate for a few tokens, where a fresh sample costs the whole function and is often the same.

use std::ops::Range;
use std::sync::Arc;

use deepreef_protocol::Token;

use super::draft::Draft;
use super::edits::indentation;

/// Less likely choices than this are noise.
const LEAST_LIKELY: f64 = 0.001;
/// A word that only spells the same text in other tokens seldom leads anywhere new.
const RESPELLED: f64 = 0.05;
/// A choice inside a string is usually the wording of a message.
const QUOTED: f64 = 0.1;
const NEAR_LINES: usize = 3;

/// Another choice of token at one place in a draft.
pub struct Branch {
    pub draft: Arc<Draft>,
    /// What the model wrote, with any earlier branch on this line in it.
    pub written: Arc<str>,
    /// The byte of `written` at which the choice stands.
    pub at: usize,
    pub choice: String,
    pub likelihood: f64,
}

impl Branch {
    /// The branches at `tokens`, which stand in `written` from `start` on. `weight` is given each line.
    pub fn at_tokens(
        draft: &Arc<Draft>,
        written: &Arc<str>,
        start: usize,
        tokens: &[Token],
        weight: impl Fn(&str) -> f64,
    ) -> Vec<Self> {
        let (mut branches, mut at) = (Vec::new(), start);
        for token in tokens {
            let Some(rest) = written.get(at..).filter(|rest| rest.starts_with(&token.text)) else {
                break;
            };
            let line_start = written[..at].rfind('\n').map_or(0, |end| end + 1);
            let (before, line) = (&written[line_start..at], written[line_start..].lines().next());
            let is_quoted = before.matches(['"', '\'']).count() % 2 == 1;
            let weight = weight(line.unwrap_or_default()) * if is_quoted { QUOTED } else { 1.0 };
            for (choice, probability) in &token.choices {
                let likelihood = probability * weight * novelty(before, &token.text, choice, rest);
                if likelihood >= LEAST_LIKELY {
                    let (draft, written) = (Arc::clone(draft), Arc::clone(written));
                    branches.push(Self { draft, written, at, choice: choice.clone(), likelihood });
                }
            }
            at += token.text.len();
        }
        branches
    }

    /// What the model has written up to and with the choice.
    pub fn start(&self) -> String {
        [&self.written[..self.at], self.choice.trim_end_matches(['\n', ' '])].concat()
    }

    /// The choice ends its line, so there is nothing to ask.
    pub fn ends_line(&self) -> bool {
        self.choice.contains('\n')
    }

    /// The bytes of its line in what the model wrote.
    fn line(&self) -> Range<usize> {
        let start = self.written[..self.at].rfind('\n').map_or(0, |end| end + 1);
        start..self.written[self.at..].find('\n').map_or(self.written.len(), |end| self.at + end)
    }

    pub fn old_line(&self) -> &str {
        self.written[self.line()].trim()
    }

    /// The texts in which `changed`, a completion of [`Self::start`], takes the place of the old
    /// line. A whole new line may also belong before that, and one that the draft has just below
    /// may mean that the two are to be swapped, or the lines between them dropped.
    pub fn spliced(&self, changed: &str) -> Vec<String> {
        let Range { start, end } = self.line();
        let (old, rest) = (&self.written[start..end], &self.written[end..]);
        let new = changed.get(start..).unwrap_or_default();
        let below = rest.match_indices('\n').take(NEAR_LINES).map(|(at, _)| at + 1);
        let mut same = below.filter(|at| rest[*at..].lines().next() == Some(new));
        if let Some(at) = same.next().filter(|_| !new.trim().is_empty()) {
            let after = &rest[at + new.len()..];
            // Below a line that opens a block, the old one is inside that block.
            let next = after.strip_prefix('\n').unwrap_or_default();
            let indent = std::cmp::max_by_key(indentation(next), indentation(old), |it| it.len());
            let swapped = [changed, &rest[..at], indent, old.trim_start(), after];
            return vec![[changed, after].concat(), swapped.concat()];
        }
        let mut texts = vec![[changed, rest].concat()];
        if self.written[start..self.at].trim().is_empty() {
            texts.push([changed, "\n", old, rest].concat());
        }
        texts
    }
}

/// If the last line of `code` opens a block: the text before its first statement, and after it.
pub fn block_around_statement(code: &str) -> Option<(String, String)> {
    let line = code.lines().next_back()?.trim_end();
    let indent = indentation(line);
    // The last space of an indentation belongs to the token after it.
    let deeper = if indent.contains('\t') { "\t" } else { "   " };
    let closing = match line.chars().next_back()? {
        ':' => String::new(),
        '{' => format!("\n{indent}}}"),
        _ => return None,
    };
    Some((format!("{code}\n{indent}{deeper}"), closing))
}

/// How likely `choice` is to lead to other code than `token` did, which `rest` starts with.
fn novelty(before: &str, token: &str, choice: &str, rest: &str) -> f64 {
    let is_comment = |text: &str| text.contains('#') || text.contains("//") || text.contains("/*");
    let plain = |text: &str| text.trim().replace('\'', "\"");
    let is_blank_change =
        choice.trim().is_empty() && (!choice.contains('\n') || before.trim().is_empty());
    let is_remark = is_comment(choice)
        || before.trim_start().starts_with(['#', '/'])
        || choice.contains("\"\"\"");
    if plain(choice) == plain(token)
        || is_blank_change
        || is_remark
        || choice.contains("``")
        || choice.is_empty()
    {
        0.0
    } else if rest.starts_with(choice)
        && choice.ends_with(|c: char| c.is_alphanumeric() || c == '_')
    {
        RESPELLED
    } else {
        1.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn token(text: &str, choices: &[&str]) -> Token {
        let choices = choices.iter().map(|choice| ((*choice).to_owned(), 0.1)).collect();
        Token { text: text.to_owned(), choices }
    }

    fn branches(written: &str, tokens: &[Token]) -> Vec<Branch> {
        let (messages, text) = (Vec::new(), String::new);
        let draft = Draft {
            messages,
            prefill: text(),
            head: text(),
            written: text(),
            tokens: Vec::new(),
            tail: text(),
        };
        Branch::at_tokens(&Arc::new(draft), &written.into(), 0, tokens, |_| 1.0)
    }

    #[test]
    fn only_choices_that_change_the_code_are_branches() {
        let tokens = [token("a", &["a", " #"]), token(" <", &["<", " <="]), token(" b\nc", &[])];

        let branches = branches("a < b\nc", &tokens);

        assert_eq!(Vec::from_iter(branches.iter().map(Branch::start)), ["a <="]);
        assert_eq!(branches[0].spliced("a <= b"), ["a <= b\nc"]);
    }

    #[test]
    fn a_line_that_is_swapped_into_a_block_is_indented_like_it() {
        let branches = branches("n = 0\nfor a in b:\n    c(n)", &[token("n", &["for"])]);

        assert_eq!(branches[0].spliced("for a in b:")[1], "for a in b:\n    n = 0\n    c(n)");
    }
}
