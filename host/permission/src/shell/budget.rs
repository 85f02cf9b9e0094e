//! Keeps the parser away from input that would overflow its stack or take it exponential time.
//!
//! Its grammars backtrack, so each opening bracket can multiply the work. Quoting can hide a
//! closing one, so these bounds count brackets and do not trust their nesting.

use brush_parser::Token;

use super::listed;

const MAX_BYTES: usize = 64 * 1024;
const MAX_TOKENS: usize = 2048;
const MAX_EXPANSIONS: usize = 64;
const MAX_COMPOUNDS: usize = 32;

/// The steps that parsing one line may still take, at worst.
pub struct Budget(u64);

impl Default for Budget {
    fn default() -> Self {
        Self(1 << 20)
    }
}

impl Budget {
    pub fn admits_script(&mut self, text: &str) -> bool {
        text.len() <= MAX_BYTES
            && here_documents_are_simple(text)
            && expansions(text).count() <= MAX_EXPANSIONS
            && self.spend(text.len(), 0)
    }

    pub fn admits_tokens(&mut self, tokens: &[Token]) -> bool {
        let count = |list| tokens.iter().filter(|token| listed(list, token.to_str())).count();
        // The parser panics on a descriptor that does not fit in 32 bits.
        let overflows = |pair: &[Token]| {
            let (number, next) = (pair[0].to_str(), pair[1].to_str());
            number.len() > 9
                && number.bytes().all(|b| b.is_ascii_digit())
                && next.starts_with(['<', '>'])
        };
        tokens.len() <= MAX_TOKENS
            && !tokens.windows(2).any(overflows)
            && count("( { [[ ! if for while until case coproc") <= MAX_COMPOUNDS
            && self.spend(tokens.len(), count("( case"))
            && tokens.iter().all(|token| self.admits_subscript(token.to_str()))
    }

    /// For a command whose words are gone through again.
    pub fn admits_words(&mut self, count: usize) -> bool {
        self.spend(count, 4)
    }

    pub fn admits_word(&mut self, word: &str) -> bool {
        expansions(word).next().is_none_or(|start| self.admits_brackets(&word[start..]))
    }

    /// Any word that starts like `name[` is tried as an assignment to an array.
    fn admits_subscript(&mut self, word: &str) -> bool {
        !word.trim_start_matches(is_name).starts_with('[') || self.admits_brackets(word)
    }

    fn admits_brackets(&mut self, text: &str) -> bool {
        let doublings = text.match_indices(['(', '[', '{']).map(|(at, bracket)| {
            let (before, after) = (&text[..at], &text[at + 1..]);
            let next = after.chars().find(|c| "()[]{}$`'\"\\".contains(*c));
            match (bracket, next) {
                ("(", Some(')')) | ("[", Some(']')) | ("{", Some('}')) => 0,
                // Each of some twenty forms of `${name[index]...}` parses the index again.
                ("[", _) if before.trim_end_matches(is_name).ends_with(['{', '!', '#']) => 5,
                _ if before.ends_with('$') => 2,
                ("{", _) => 0,
                _ => 1,
            }
        });
        self.spend(text.len(), doublings.sum())
    }

    fn spend(&mut self, steps: usize, doublings: usize) -> bool {
        let cost = (steps as u64).saturating_mul(1 << doublings.min(32));
        self.0.checked_sub(cost).map(|left| self.0 = left).is_some()
    }
}

/// The tokenizer loops for ever on an empty tag, and misplaces the words of an expansion that
/// starts or ends between a tag and its document.
fn here_documents_are_simple(text: &str) -> bool {
    // The seven that mark a merge conflict read as `<<<`, `<<<` and `<`.
    let text = text.replace("\\\n", "").replace("<<<<<<<", "<");
    let first_expansion = expansions(&text).next().unwrap_or(text.len());
    text.rmatch_indices("<<").take(MAX_EXPANSIONS + 1).enumerate().all(|(count, (at, _))| {
        let (before, after) = (&text[..at], &text[at + 2..]);
        let line = after.split('\n').next().unwrap_or_default();
        let tag = line.strip_prefix('-').unwrap_or(line);
        let tag = tag.strip_prefix(' ').unwrap_or(tag).trim_start_matches(['\'', '"', '\\']);
        let is_string = before.ends_with('<') && !before.ends_with("\\<");
        let ends_expansion = first_expansion < at && line.contains([')', '}', ']']);
        let reaches_expansion = may_end_in_a_quote(line) && expansions(after).next().is_some();
        count < MAX_EXPANSIONS
            && (is_string && !before.ends_with("<<")
                || tag.starts_with(|c: char| c.is_alphanumeric() || c == '_')
                    && expansions(line).next().is_none()
                    && !ends_expansion
                    && !reaches_expansion)
    })
}

/// If it does, the document starts only after the quote ends, on a later line.
fn may_end_in_a_quote(line: &str) -> bool {
    let (mut quote, mut chars) = (None, line.chars());
    while let Some(c) = chars.next() {
        match (quote, c) {
            (None | Some('"'), '\\') => _ = chars.next(),
            (None, '"' | '\'') => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            _ => {}
        }
    }
    quote.is_some() || line.contains('`') || line.contains("$'")
}

/// Where a `$(`, `${` or `$[` may start. A line continuation can stand between the two.
fn expansions(text: &str) -> impl Iterator<Item = usize> {
    let opens = |at: &usize| text[at + 1..].starts_with(['(', '{', '[', '\\']);
    text.match_indices('$').map(|(at, _)| at).filter(opens)
}

fn is_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quote_cannot_carry_the_line_of_a_tag_into_an_expansion() {
        for text in ["cat <<\"a\n$((  a", "cat <<a \"\n$(b)\"\na", "cat <<a$'\\'\n'$(  b"] {
            assert!(!here_documents_are_simple(text), "{text}");
        }
        for text in ["cat <<'a' > \"b c\"\n$(d)\na", "python3 -c 'print(1 << n)'"] {
            assert!(here_documents_are_simple(text), "{text}");
        }
    }
}
