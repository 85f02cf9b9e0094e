//! Regular expressions that are written where they are used, and compiled once.
//!
//! A pattern that is tried on every line starts with `^`, which makes a mismatch cheap.

use std::borrow::Cow;

use regex_lite::Regex;

/// The [`Pattern`] of a literal.
macro_rules! pattern {
    ($source:literal) => {{
        static PATTERN: std::sync::LazyLock<$crate::pattern::Pattern> =
            std::sync::LazyLock::new(|| $crate::pattern::Pattern::new($source));
        &*PATTERN
    }};
}

/// A regular expression. An invalid one fails the tests, and matches nothing in a release.
pub struct Pattern(Option<Regex>);

impl Pattern {
    pub fn new(source: &str) -> Self {
        let regex = Regex::new(source);
        debug_assert!(regex.is_ok(), "{source} is invalid: {regex:?}");
        Self(regex.ok())
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.0.as_ref().is_some_and(|regex| regex.is_match(text))
    }

    /// The first `N` groups of the first match. A group that took no part in it is empty.
    pub fn groups<'t, const N: usize>(&self, text: &'t str) -> Option<[&'t str; N]> {
        let captures = self.0.as_ref()?.captures(text)?;
        Some(std::array::from_fn(|index| captures.get(index + 1).map_or("", |it| it.as_str())))
    }

    /// The first group of the first match.
    pub fn group<'t>(&self, text: &'t str) -> Option<&'t str> {
        self.groups(text).map(|[group]| group)
    }

    pub fn replace_all<'t>(&self, text: &'t str, replacement: &str) -> Cow<'t, str> {
        self.0.as_ref().map_or(text.into(), |regex| regex.replace_all(text, replacement))
    }
}

/// Splits `lines` at each one that `heading` recognises, into what it gave and the lines below.
pub fn sections<'l, 't, H>(
    lines: &'l [&'t str],
    heading: impl Fn(&'t str) -> Option<H>,
) -> Vec<(H, &'l [&'t str])> {
    let mut sections = Vec::new();
    let mut end = lines.len();
    for (index, line) in lines.iter().enumerate().rev() {
        if let Some(heading) = heading(line) {
            sections.push((heading, &lines[index + 1..end]));
            end = index;
        }
    }
    sections.reverse();
    sections
}

/// The lines before the first that `is_end`, or all of them.
pub fn until<'l, 't>(lines: &'l [&'t str], is_end: impl Fn(&str) -> bool) -> &'l [&'t str] {
    lines.split(|line| is_end(line)).next().unwrap_or_default()
}

/// The lines after the last that `is_start`, or all of them.
pub fn after_last<'l, 't>(lines: &'l [&'t str], is_start: impl Fn(&str) -> bool) -> &'l [&'t str] {
    lines.rsplit(|line| is_start(line)).next().unwrap_or_default()
}

/// How many spaces `line` starts with.
pub fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// The number before `label` in a summary such as `3 failed, 1 passed in 0.2s`, or 0.
pub fn count(summary: &str, label: &str) -> u32 {
    let words: Vec<_> = summary.split([' ', ',', ';']).collect();
    words.windows(2).find(|pair| pair[1] == label).map_or(0, |pair| number(pair[0]))
}

/// The value of `digits`, or 0.
pub fn number(digits: &str) -> u32 {
    digits.parse().unwrap_or(0)
}

/// How many items there are.
pub fn tally(items: impl IntoIterator) -> u32 {
    items.into_iter().count().try_into().unwrap_or(u32::MAX)
}

/// A regular expression that matches any of `texts`, in the syntax that JavaScript and Go share.
pub fn any_of<'t>(texts: impl IntoIterator<Item = &'t str>) -> String {
    let escape = |text| pattern!(r"[\\^$.*+?()\[\]{}|]").replace_all(text, r"\$0");
    let mut alternatives: Vec<_> = texts.into_iter().map(escape).collect();
    alternatives.dedup();
    format!("({})", alternatives.join("|"))
}
