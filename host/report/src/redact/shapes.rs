//! Credentials that the host does not hold, found by their shape.
//!
//! Much of a report is code, which must stay readable. So a name such as `token` is not enough, and
//! neither is a random look, which hashes and ids share.

use std::ops::Range;

use deepreef_protocol::REDACTED;

use super::flags::passwords_in_flags;
use super::labels::{QUOTES, is_literal, labelled_value, word};

/// How the keys of well-known services begin.
#[rustfmt::skip]
const PREFIXES: &[&str] = &[
    "sk-", "sk_live_", "sk_test_", "rk_live_", "whsec_", "ghp_", "gho_", "ghs_", "ghu_", "ghr_",
    "github_pat_", "glpat-", "xoxb-", "xoxp-", "xoxa-", "xapp-", "AKIA", "ASIA", "AIza", "ya29.",
    "hf_", "npm_", "pypi-", "gsk_", "xai-", "nvapi-", "eyJ", "rk_test_", "xoxe-", "xoxs-",
    "SG.", "shpat_", "dop_v1_", "sbp_", "tskey-", "glsa_", "glrt-", "dckr_pat_", "hvs.", "lin_api_",
    "ntn_", "pplx-", "r8_", "GOCSPX-", "sq0atp-", "sntrys_", "ATATT", "AGE-SECRET-KEY-",
];
/// The rest of such a URL is all that it takes to post there.
const WEBHOOKS: [&str; 2] = ["hooks.slack.com/services/", "discord.com/api/webhooks/"];
/// No word of a language is as long as a line of a private key.
const KEY_LINE: usize = 40;
/// A shorter login with no password is taken for a name.
const SHORTEST_TOKEN: usize = 20;

pub fn redact(text: &str) -> String {
    let mut found = Vec::new();
    for word in runs(text, b"_-.") {
        found.extend(passwords_in_flags(text, word.clone()));
        found.extend(known_key(text, word.clone()).or_else(|| labelled_value(text, word)));
    }
    found.extend(text.match_indices("://").filter_map(|(at, _)| url_password(text, at + 3)));
    for (at, hook) in WEBHOOKS.iter().flat_map(|hook| text.match_indices(hook)) {
        let start = at + hook.len();
        let path = word(&text[start..], ",;)>");
        found.extend(
            (path.len() >= SHORTEST_TOKEN && is_literal(path)).then(|| start..start + path.len()),
        );
    }
    if ["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"].iter().any(|armour| text.contains(armour)) {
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

/// `start` is where a URL's authority begins.
fn url_password(text: &str, start: usize) -> Option<Range<usize>> {
    let url = word(&text[start..], "");
    let authority = url.split('/').next()?;
    // What follows a colon and is no port is a password, cut short by a slash of its own.
    let is_cut = authority.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err());
    let (login, _) =
        authority.rsplit_once('@').or_else(|| url.split_once('@').filter(|_| is_cut))?;
    let secret = match login.split_once(':') {
        Some((_, password)) => password,
        None => Some(login).filter(|token| token.len() >= SHORTEST_TOKEN)?,
    };
    let end = start + login.len();
    is_literal(secret).then(|| end - secret.len()..end)
}

/// Line by line, so that a diff keeps its shape, and a key that has lost its head or tail is found.
fn key_lines(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_line_number =
        |run: &Range<usize>| text[run.clone()].bytes().all(|it| it.is_ascii_digit());
    let mut follows_line = false;
    runs(text, b"+/=").filter(move |run| !is_line_number(run)).filter_map(move |run| {
        let (line, behind) = (&text[run.clone()], text[run.end..].trim_start_matches(' '));
        // Neither a hash, nor the path of a URL.
        let is_whole = line.len() >= KEY_LINE
            && line.contains(char::is_uppercase)
            && !text[..run.start].ends_with('.');
        let ends_line =
            behind.chars().next().is_none_or(|c| "\r\n-".contains(c) || QUOTES.contains(&c));
        let is_last =
            std::mem::replace(&mut follows_line, is_whole) && line.len() >= 4 && ends_line;
        (is_whole || is_last).then(|| run.start + usize::from(line.starts_with('+'))..run.end)
    })
}
