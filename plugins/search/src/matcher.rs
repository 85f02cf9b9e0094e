//! Finds the matching lines in one piece of a file.

use std::fmt::{Display, Write};

use deepreef_sdk::{Failure, FailureKind, Found, Result, Scanner};
use grep_matcher::{ByteSet, LineMatchKind, LineTerminator, Match, Matcher, NoCaptures, NoError};
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::sinks::Bytes;
use grep_searcher::{Searcher, SearcherBuilder};

use crate::MAX_LINES;
use crate::sieve::Sieve;

/// A longer line is shown as a window of this many bytes, opening a little before the match.
const LINE_BYTES: usize = 300;
const LEAD_BYTES: usize = 80;

pub struct LineMatcher {
    regex: Sieved,
    searcher: Searcher,
}

impl Scanner for LineMatcher {
    fn new(pattern: &str) -> Result<Self> {
        let regex = RegexMatcherBuilder::new().multi_line(true).crlf(true).build(pattern).map_err(|error| {
            let advice = "It is matched against one line at a time. Put \\ before ( ) [ ] { } * + ? . | to match them as text.";
            FailureKind::InvalidArguments.because(format!("The pattern is not a usable regex: {error}\n{advice}"))
        })?;
        let searcher = SearcherBuilder::new()
            .line_terminator(LineTerminator::crlf())
            .bom_sniffing(false)
            .build();
        Ok(Self { regex: Sieved { regex, sieve: Sieve::new(pattern) }, searcher })
    }

    fn scan(&mut self, lines: &[u8], first_line: u64) -> Result<Option<Found>> {
        let mut found = Found { count: 0, text: String::new() };
        let sink = Bytes(|number, line| {
            found.count += 1;
            if found.count as usize <= MAX_LINES {
                writeln!(found.text, "{}:{}", first_line + number - 1, excerpt(&self.regex, line))
                    .ok();
            }
            Ok(true)
        });
        self.searcher.search_slice(&self.regex, lines, sink).map_err(failed)?;
        Ok((found.count > 0).then_some(found))
    }
}

/// The regex, tried only on the lines that the sieve lets through.
struct Sieved {
    regex: RegexMatcher,
    sieve: Option<Sieve>,
}

impl Matcher for Sieved {
    type Captures = NoCaptures;
    type Error = NoError;

    fn find_at(&self, text: &[u8], at: usize) -> Result<Option<Match>, NoError> {
        self.regex.find_at(text, at)
    }

    fn new_captures(&self) -> Result<NoCaptures, NoError> {
        Ok(NoCaptures::new())
    }

    fn shortest_match_at(&self, text: &[u8], at: usize) -> Result<Option<usize>, NoError> {
        self.regex.shortest_match_at(text, at)
    }

    fn non_matching_bytes(&self) -> Option<&ByteSet> {
        self.regex.non_matching_bytes()
    }

    fn line_terminator(&self) -> Option<LineTerminator> {
        self.regex.line_terminator()
    }

    fn find_candidate_line(&self, text: &[u8]) -> Result<Option<LineMatchKind>, NoError> {
        match &self.sieve {
            Some(sieve) => Ok(sieve.find(text).map(LineMatchKind::Candidate)),
            None => self.regex.find_candidate_line(text),
        }
    }
}

fn failed(error: impl Display) -> Failure {
    FailureKind::Failed.because(format!("The search failed: {error}"))
}

fn excerpt(regex: &Sieved, line: &[u8]) -> String {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    let line = line.strip_suffix(b"\r").unwrap_or(line);
    if line.len() <= LINE_BYTES {
        return String::from_utf8_lossy(line).into_owned();
    }
    let is_char_start = |index: &usize| line.get(*index).is_none_or(|byte| byte & 0xC0 != 0x80);
    let boundary =
        |index: usize| (index..index + 4).find(is_char_start).unwrap_or(index).min(line.len());
    let at = regex.find(line).ok().flatten().map_or(0, |found| found.start());
    let start = boundary(at.saturating_sub(LEAD_BYTES));
    let window = String::from_utf8_lossy(&line[start..boundary(start + LINE_BYTES)]);
    let column = String::from_utf8_lossy(&line[..at]).chars().count() + 1;
    let opening = if start > 0 { "…" } else { "" };
    format!(
        "{opening}{window}… [long line cut; match at column {column}: read_file takes offset and column]"
    )
}
