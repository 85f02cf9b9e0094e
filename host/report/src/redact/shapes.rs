//! Credentials that the host does not hold, found by their shape.
//!
//! Much of a report is code, which must stay readable. So a name such as `token` is not enough, and
//! neither is a random look, which hashes and ids share.

use std::ops::Range;

use deepreef_protocol::REDACTED;

/// How the keys of well-known services begin.
#[rustfmt::skip]
const PREFIXES: [&str; 27] = [
    "sk-", "sk_live_", "sk_test_", "rk_live_", "whsec_", "ghp_", "gho_", "ghs_", "ghu_", "ghr_",
    "github_pat_", "glpat-", "xoxb-", "xoxp-", "xoxa-", "xapp-", "AKIA", "ASIA", "AIza", "ya29.",
    "hf_", "npm_", "pypi-", "gsk_", "xai-", "nvapi-", "eyJ",
];
/// How the names of credentials end, without their separators.
const PASSWORDS: [&str; 3] = ["password", "passwd", "passphrase"];
const KEYS: [&str; 7] =
    ["secret", "token", "apikey", "accesskey", "secretkey", "privatekey", "authorization"];
const QUOTES: [char; 4] = ['"', '\'', '`', '\\'];
/// No word of a language is as long as a line of a private key.
const KEY_LINE: usize = 40;
/// Bounds the work on a text that is all labels and has no spaces.
const LONGEST_VALUE: usize = 4096;

pub fn redact(text: &str) -> String {
    let mut found = Vec::new();
    for word in runs(text, b"_-.") {
        found.extend(known_key(text, word.clone()).or_else(|| labelled_value(text, word)));
    }
    found.extend(text.match_indices("://").filter_map(|(at, _)| url_password(text, at + 3)));
    if text.contains("PRIVATE KEY") {
        found.extend(key_lines(text));
    }
    found.sort_by_key(|range| range.start);
    replace(text, found, REDACTED)
}

/// `ranges` are in the order of their starts, and may overlap.
pub fn replace(text: &str, ranges: impl IntoIterator<Item = Range<usize>>, with: &str) -> String {
    let (mut result, mut done) = (String::with_capacity(text.len()), 0);
    for range in ranges {
        if range.start >= done {
            result.extend([&text[done..range.start], with]);
        }
        done = done.max(range.end);
    }
    result + &text[done..]
}

/// Whether a variable, a field or a flag of this name is likely to hold a credential.
pub fn names_a_credential(name: &str) -> bool {
    ends_in(name, &PASSWORDS) || ends_in(name, &KEYS) || name.ends_with("_KEY")
}

/// For a field of a JSON object.
pub fn is_credential(name: &str, value: &str) -> bool {
    names_a_credential(name) && is_secret(name, value, true)
}

fn ends_in(name: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| {
        let letters = name.bytes().rev().filter(|byte| !b"_-".contains(byte));
        letters.take(ending.len()).map(|byte| byte.to_ascii_lowercase()).eq(ending.bytes().rev())
    })
}

/// Each stretch of letters, digits and `extra`, less the letter of an escape such as `\n`.
fn runs<'a>(text: &'a str, extra: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
    let (bytes, mut end) = (text.as_bytes(), 0);
    let is_in = |byte: &u8| byte.is_ascii_alphanumeric() || extra.contains(byte);
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(is_in)?;
        end = start + bytes[start..].iter().take_while(|byte| is_in(byte)).count();
        let is_escape = matches!(bytes[..=start], [.., b'\\', b'n' | b'r' | b't']);
        Some(start + usize::from(is_escape)..end)
    })
}

fn known_key(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    // A dash in front may be a diff's, and a dot behind a sentence's.
    let key = text[word.clone()].trim_start_matches(['-', '.']);
    let (start, key) = (word.end - key.len(), key.trim_end_matches('.'));
    let body = Some(key).filter(|key| key.len() >= 19)?;
    let body = PREFIXES.iter().find_map(|prefix| body.strip_prefix(prefix))?;
    let has = |text: &str, is: fn(&u8) -> bool| text.as_bytes().iter().any(is);
    let is_dense = |part: &str| part.len() >= 12 && !part.bytes().all(|it| it.is_ascii_lowercase());
    let is_mixed = has(body, u8::is_ascii_uppercase) && has(body, u8::is_ascii_lowercase);
    (is_mixed || body.split(['_', '-', '.']).any(is_dense)).then(|| start..start + key.len())
}

/// As in `TOKEN=…`, `"password": "…"`, `--api-key …` and `Authorization: Basic …`.
fn labelled_value(text: &str, label: Range<usize>) -> Option<Range<usize>> {
    let (name, after) = (&text[label.clone()], &text[label.end..]);
    if name != "Bearer" && !names_a_credential(name) {
        return None;
    }
    let sign = after.trim_start_matches(QUOTES).trim_start_matches([' ', ']']);
    let assigned = [":=", "=>", "=", ":"].iter().find_map(|it| sign.strip_prefix(it));
    let passed = after.strip_prefix(' ').filter(|_| name.starts_with("--") || name == "Bearer");
    let opening = assigned.or(passed)?.trim_start_matches(' ');
    let mut rest = opening.trim_start_matches(QUOTES);
    let is_quoted = rest.len() < opening.len();
    let scheme = ["Bearer ", "Basic ", "token "].iter().find_map(|it| rest.strip_prefix(it));
    rest = scheme.unwrap_or(rest);

    let ends =
        |c: char| c.is_whitespace() || QUOTES.contains(&c) || (!is_quoted && ",;&)}".contains(c));
    let near = &rest[..rest.floor_char_boundary(LONGEST_VALUE)];
    let (value, behind) = rest.split_at(near.find(ends).unwrap_or(near.len()));
    let is_shell = name.starts_with("--") || !name.contains(char::is_lowercase);
    let is_written_out = (is_quoted && behind.starts_with(QUOTES) && ends_in(name, &PASSWORDS))
        || (is_shell && after.starts_with('='))
        || scheme.is_some();
    let is_code = !is_quoted && value.contains(['(', '[', '<']);
    let start = text.len() - rest.len();
    (!is_code && is_secret(name, value, is_written_out)).then(|| start..start + value.len())
}

/// Unless it `is_written_out`, a value with no digit is taken for the name of something.
fn is_secret(name: &str, value: &str, is_written_out: bool) -> bool {
    let shortest = if ends_in(name, &PASSWORDS) { 5 } else { 8 };
    value.len() >= shortest
        && is_literal(value)
        && (is_written_out || value.contains(|c: char| c.is_ascii_digit()))
}

/// Not a variable, a placeholder, a path, or the rest of an operator.
fn is_literal(value: &str) -> bool {
    !value.is_empty() && !value.starts_with(['$', '<', '{', '[', '*', '~', '/', '.', '=', ':'])
}

/// `start` is where a URL's authority begins.
fn url_password(text: &str, start: usize) -> Option<Range<usize>> {
    let ends = |c: char| c == '/' || c.is_whitespace() || QUOTES.contains(&c);
    let (login, _) = text[start..].split(ends).next()?.rsplit_once('@')?;
    let (user, password) = login.split_once(':')?;
    is_literal(password).then(|| start + user.len() + 1..start + login.len())
}

/// Line by line, so that a diff keeps its shape, and a key that has lost its head or tail is found.
fn key_lines(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_line_number =
        |run: &Range<usize>| text[run.clone()].bytes().all(|it| it.is_ascii_digit());
    let mut follows_line = false;
    runs(text, b"+/=").filter(move |run| !is_line_number(run)).filter_map(move |run| {
        let is_last_line = std::mem::replace(&mut follows_line, run.len() >= KEY_LINE);
        let sign = usize::from(text[run.clone()].starts_with('+'));
        (follows_line || (is_last_line && run.len() >= 4)).then(|| run.start + sign..run.end)
    })
}
