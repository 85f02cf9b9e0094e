//! Credentials that follow a telling name, and how to tell them from the code that handles them.

use std::ops::Range;

/// How the names of credentials end, without their separators.
const PASSWORDS: [&str; 3] = ["password", "passwd", "passphrase"];
const KEYS: [&str; 9] = [
    "accountkey",
    "secret",
    "token",
    "apikey",
    "accesskey",
    "secretkey",
    "secretkeybase",
    "privatekey",
    "authorization",
];
const SCHEMES: [&str; 4] = ["bearer", "basic", "token", "apikey"];
pub const QUOTES: [char; 4] = ['"', '\'', '`', '\\'];
/// A shorter string of letters, as in `"token": "identifier"`, is taken for a word.
const SHORTEST_OF_LETTERS: usize = 12;
/// Bounds the work on a text that is all labels and has no spaces.
const LONGEST_VALUE: usize = 4096;

/// Whether a variable, a field or a flag of this name is likely to hold a credential.
pub fn names_a_credential(name: &str) -> bool {
    names_a_password(name) || ends_in(name, &KEYS) || name.ends_with("_KEY") || name == "_auth"
}

fn names_a_password(name: &str) -> bool {
    ends_in(name, &PASSWORDS) || name.ends_with("_PASS") || name.ends_with("_PWD")
}

/// For a field of a JSON object.
pub fn is_credential(name: &str, value: &str) -> bool {
    names_a_credential(name) && is_secret(name, value)
}

fn ends_in(name: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| {
        let letters = name.bytes().rev().filter(|byte| !b"_-".contains(byte));
        letters.take(ending.len()).map(|byte| byte.to_ascii_lowercase()).eq(ending.bytes().rev())
    })
}

/// As in `TOKEN=…`, `"password": "…"`, `--api-key …` and `Authorization: Basic …`.
pub fn labelled_value(text: &str, label: Range<usize>) -> Option<Range<usize>> {
    let (name, after) = (&text[label.clone()], &text[label.end..]);
    let is_cookie = ends_in(name, &["cookie"]);
    let before = &text[..label.start];
    // As in a URL's query or a connection string, where no code stands.
    let is_parameter = before.ends_with(['?', '&', ';']) && after.starts_with('=');
    let is_signature =
        is_parameter && (["sig", "key"].contains(&name) || ends_in(name, &["signature"]));
    if name != "Bearer" && !is_cookie && !is_signature && !names_a_credential(name) {
        return None;
    }
    if let Some(rest) = after.strip_prefix('>').filter(|_| before.ends_with('<')) {
        let (start, value) = (label.end + 1, word(rest, "<"));
        let is_element = rest[value.len()..].starts_with("</") && is_secret(name, value);
        return is_element.then(|| start..start + value.len());
    }
    let is_flag = name.starts_with("--");
    let sign = past_blanks(split_quote(after).1.trim_start_matches(']'));
    let assigned = [":=", "=>", "=", ":"].iter().find_map(|it| sign.strip_prefix(it));
    let passed = after.strip_prefix(' ').filter(|_| is_flag || name == "Bearer");
    let (quote, rest) = split_quote(past_blanks(assigned.or(passed)?));
    let (scheme, rest) = past_scheme(name, rest);

    let has_digit = |value: &str| value.contains(|c: char| c.is_ascii_digit());
    let is_shell = is_flag || (!name.contains(char::is_lowercase) && after.starts_with('='));
    let has_fields = word(rest, "").find('=').is_some_and(|at| !rest[at + 1..].starts_with('='))
        && (is_cookie || scheme.is_some());
    let value = if is_cookie && !has_fields {
        return None;
    } else if let Some(value) = quoted(rest, quote) {
        let is_word = value.len() < SHORTEST_OF_LETTERS && !has_digit(value);
        let is_prompt = value.contains(' ') && ends_in(value, &PASSWORDS);
        let is_sure = is_shell || scheme.is_some() || names_a_password(name);
        Some(value).filter(|_| !is_prompt && (is_sure || !is_word))?
    } else if has_fields {
        line(rest).split(r"\n").next()?
    } else if is_shell {
        let value = word(rest, "").trim_end_matches([',', ';', ')']);
        Some(value).filter(|it| !it.ends_with(['(', '[']) && !it.starts_with("--"))?
    } else {
        // With no digit it is taken for the name of something, unless no code would stand there.
        let value = word(rest, ",;&)}");
        let is_code = value.contains(['(', '[', '<']) || value.starts_with(['$', '*', '.', '{']);
        let is_setting = !name.contains(char::is_lowercase)
            && after.starts_with(':')
            && is_last_word(value, &rest[value.len()..]);
        let is_sure = is_setting || is_parameter || scheme.is_some_and(is_known_scheme);
        Some(value).filter(|it| !is_code && (has_digit(it) || is_sure))?
    };
    let start = text.len() - rest.len();
    is_secret(name, value).then(|| start..start + value.len())
}

/// As in YAML's `DB_PASSWORD: swordfish`, and unlike a type in `DB_PASSWORD: SecretStr`.
fn is_last_word(value: &str, behind: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_lowercase())
        && !["string", "bytes", "required", "optional"].contains(&value)
        && (behind.is_empty() || behind.starts_with(['\r', '\n']) || behind.starts_with(r"\n"))
}

/// The quote that `text` starts with, which may be escaped, and the rest.
pub fn split_quote(text: &str) -> (&str, &str) {
    let quotes = &text[..text.len() - text.trim_start_matches(QUOTES).len()];
    text.split_at(quotes.trim_end_matches('\\').len())
}

/// A tab may be spelled as in JSON.
fn past_blanks(text: &str) -> &str {
    text.trim_start_matches([' ', '\t']).trim_start_matches(r"\t").trim_start_matches(' ')
}

fn is_known_scheme(word: &str) -> bool {
    SCHEMES.iter().any(|scheme| word.eq_ignore_ascii_case(scheme))
}

/// In an `Authorization` header, any first word that starts with a capital is the scheme.
fn past_scheme<'a>(name: &str, text: &'a str) -> (Option<&'a str>, &'a str) {
    let first = word(text, "");
    let is_name = first.starts_with(char::is_uppercase)
        && first.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
        && (first.contains('-') || !first.contains(char::is_numeric));
    let is_scheme = is_known_scheme(first) || (is_name && ends_in(name, &["authorization"]));
    match text[first.len()..].strip_prefix(' ').filter(|_| is_scheme) {
        Some(rest) => (Some(first), rest),
        None => (None, text),
    }
}

fn until(text: &str, ends: impl Fn(char) -> bool) -> &str {
    let near = &text[..text.floor_char_boundary(LONGEST_VALUE)];
    &near[..near.find(ends).unwrap_or(near.len())]
}

/// Up to a space, a quote or one of `stops`.
pub fn word<'a>(text: &'a str, stops: &str) -> &'a str {
    until(text, |c| c.is_whitespace() || QUOTES.contains(&c) || stops.contains(c))
}

pub fn line(text: &str) -> &str {
    until(text, |c| c == '\n' || c == '\r')
}

/// Up to the closing `quote`, unless the one before `text` itself closed a string, as in `"token: " + t`.
pub fn quoted<'a>(text: &'a str, quote: &str) -> Option<&'a str> {
    if quote.is_empty() || text.starts_with([' ', ',', ';', ')', ']', '}']) {
        return None;
    }
    line(text).match_indices(quote).map(|(at, _)| &text[..at]).find(|it| !it.ends_with('\\'))
}

fn is_secret(name: &str, value: &str) -> bool {
    let shortest = if names_a_password(name) { 5 } else { 8 };
    value.len() >= shortest && is_literal(value)
}

/// Not a variable, a placeholder, a path, or the rest of an operator.
pub fn is_literal(value: &str) -> bool {
    let mut chars = value.chars();
    let (first, rest) = (chars.next(), chars.as_str());
    let is_only =
        |extra: &str| rest.chars().all(|c| c.is_ascii_alphanumeric() || extra.contains(c));
    match first {
        None | Some('=' | ':') => false,
        Some('$') => !rest.starts_with(['{', '(']) && !is_only("_/."),
        Some('<' | '{' | '[') => !rest.contains(['>', '}', ']']),
        Some('*') => !rest.starts_with("**"),
        Some('~' | '.') => !rest.starts_with(['/', '.']),
        // Base64 may start as a path does.
        Some('/') => rest.len() >= 19 && is_only("+/=") && rest.contains(char::is_uppercase),
        Some(_) => true,
    }
}
