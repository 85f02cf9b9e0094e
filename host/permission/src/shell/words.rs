//! Removes a word's quoting, and finds the commands that expanding it would run.

use brush_parser::Token;
use brush_parser::word::{self, WordPiece, WordPieceWithSource};

use super::syntax::options;
use super::{Reader, Word};

/// The words of `text`, if it holds nothing but literal words.
pub fn literal_words(text: &str) -> Option<Vec<String>> {
    let mut reader = Reader::default();
    let tokens = reader.tokens(text)?;
    let literal = |token: &Token| match token {
        Token::Word(raw, _) => reader.word(raw).literal().map(str::to_owned),
        Token::Operator(..) => None,
    };
    tokens.iter().map(literal).collect()
}

impl Reader {
    pub(super) fn word(&mut self, raw: &str) -> Word {
        if !raw.contains(['\'', '"', '\\', '$', '`', '(']) {
            return if expands(raw, raw) { Word::Unknown } else { Word::Literal(raw.to_owned()) };
        }
        let pieces = self.budget.admits_word(raw).then(|| word::parse(raw, &options()).ok());
        let Some(pieces) = pieces.flatten() else {
            self.unknown();
            return Word::Unknown;
        };
        let mut text = String::new();
        let is_literal = self.pieces(raw, &pieces, false, &mut text);
        // Even when quoted, a subscript runs its substitutions once arithmetic evaluates it.
        if text.contains("[$(") || text.contains("[`") && text.contains("`]") && !text.contains(' ')
        {
            self.unknown();
        }
        if is_literal { Word::Literal(text) } else { Word::Unknown }
    }

    /// For text in which quotes are ordinary characters, such as a here-document.
    pub(super) fn expansions_in(&mut self, text: &str) {
        if !text.contains(['$', '`']) {
            return;
        }
        self.nested(|reader| {
            let admitted = reader.budget.admits_word(text);
            match admitted.then(|| word::parse_heredoc(text, &options()).ok()).flatten() {
                Some(pieces) => _ = reader.pieces(text, &pieces, true, &mut String::new()),
                None => reader.unknown(),
            }
        });
    }

    pub(super) fn arithmetic(&mut self, expression: &str) {
        // It can assign to any variable, and evaluates the ones that it reads.
        if expression.contains(|c: char| c.is_alphabetic() || "$`_".contains(c)) {
            self.side_effect();
        }
        self.expansions_in(expression);
    }

    /// Appends the literal text, and says whether that was all.
    fn pieces(
        &mut self,
        raw: &str,
        pieces: &[WordPieceWithSource],
        quoted: bool,
        out: &mut String,
    ) -> bool {
        let mut is_literal = true;
        for WordPieceWithSource { piece, start_index, end_index } in pieces {
            match piece {
                WordPiece::Text(text) => {
                    if hides_expansion(text, &raw[*end_index..], quoted) {
                        self.unknown();
                    }
                    is_literal &= !text.contains("\\\n") && (quoted || !expands(text, raw));
                    out.push_str(text);
                }
                WordPiece::SingleQuotedText(text) => out.push_str(text),
                WordPiece::AnsiCQuotedText(text) => {
                    is_literal &= !text.contains('\\');
                    out.push_str(text);
                }
                WordPiece::EscapeSequence(escape) => out.push_str(&escape[1..]),
                WordPiece::DoubleQuotedSequence(inner)
                | WordPiece::GettextDoubleQuotedSequence(inner) => {
                    is_literal &= self.pieces(raw, inner, true, out);
                }
                expansion => {
                    is_literal = false;
                    self.expansion(expansion, &raw[*start_index..*end_index]);
                }
            }
        }
        is_literal
    }

    fn expansion(&mut self, piece: &WordPiece, source: &str) {
        match piece {
            WordPiece::CommandSubstitution(script) => {
                // The parser takes a `)` in a comment for the end; a shell does not.
                let last_line = script.rsplit('\n').next().unwrap_or_default();
                if last_line.split([' ', '\t', ';', '&', '|']).any(|word| word.starts_with('#')) {
                    self.unknown();
                }
                self.script(script);
            }
            WordPiece::BackquotedCommandSubstitution(script) => {
                self.script(&script.replace("\\$", "$").replace("\\\\", "\\"));
            }
            WordPiece::ArithmeticExpression(expression) => self.arithmetic(&expression.value),
            _ => {
                let inner = source.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
                inner.into_iter().for_each(|inner| self.parameter(inner));
            }
        }
    }

    /// What stands between `${` and `}`.
    fn parameter(&mut self, inner: &str) {
        let operator = inner.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        // Other operators can assign, or evaluate arithmetic.
        let only_reads =
            [":-", ":+", "-", "+", "%", "#", "/"].iter().any(|it| operator.starts_with(it));
        if !operator.is_empty() && !only_reads {
            self.side_effect();
        }
        if ["@P", "<(", ">("].iter().any(|runs_code| inner.contains(runs_code)) {
            self.unknown();
        }
        self.expansions_in(inner);
    }
}

/// Whether this unquoted part of the word `raw` is a glob, a brace expansion or a bare home folder.
fn expands(text: &str, raw: &str) -> bool {
    text.contains(['*', '?'])
        || text.contains('[') && raw.contains(']')
        || text.contains('{') && (raw.contains(',') || raw.contains(".."))
        || raw.starts_with('~') && !raw.contains('/')
}

/// The parser passes off as text an expansion that it cannot read.
fn hides_expansion(text: &str, following: &str, quoted: bool) -> bool {
    let opens = |rest: &str| rest.starts_with(['(', '{', '[']) || rest.starts_with("\\\n");
    text.contains('`')
        || text.split('$').skip(1).any(opens)
        || text.ends_with('$') && opens(following)
        || !quoted && (text.contains("<(") || text.contains(">("))
}
