//! Takes secrets and the home path out of events, before anything shortens or escapes their text.

mod flags;
mod labels;
mod shapes;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use deepreef_protocol::{Event, REDACTED, Secret};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

pub use labels::names_a_credential;

/// A shorter piece of a secret, or a shorter encoding, could be anything.
const SHORTEST_PIECE: usize = 8;
/// How the line begins that stands for the middle of a long output.
const CUT: &str = "\n[… ";

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub struct Redactor {
    secrets: Vec<Secret>,
    homes: Vec<String>,
}

impl Redactor {
    /// `homes` are the spellings of the user's home folder.
    pub fn new(mut secrets: Vec<Secret>, mut homes: Vec<String>) -> Self {
        // A model's arguments are JSON inside a string, so a secret is escaped there.
        let escaped = secrets.iter().map(|secret| Value::from(secret.expose()).to_string());
        let escaped: Vec<_> = escaped.map(|json| Secret::new(&json[1..json.len() - 1])).collect();
        let long = secrets.iter().map(Secret::expose).filter(|it| it.len() >= SHORTEST_PIECE);
        let encoded: Vec<_> = long.flat_map(encodings).map(Secret::new).collect();
        secrets.extend(escaped.into_iter().chain(encoded));
        // The longest first, since one may hold another.
        secrets.sort_by_key(|secret| Reverse(secret.expose().len()));
        secrets.dedup();
        homes.iter_mut().for_each(|home| home.truncate(home.trim_end_matches('/').len()));
        homes.retain(|home| !home.is_empty());
        homes.sort_by_key(|home| Reverse(home.len()));
        Self { secrets, homes }
    }

    /// Colours can split a secret or join it to a word, so a text that has one loses them.
    pub fn text(&self, text: &str) -> String {
        let plain = without_colours(text);
        let redacted = self.redact(&plain);
        if plain == text || redacted != plain { redacted } else { self.redact(text) }
    }

    fn redact(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for secret in &self.secrets {
            if let Cow::Owned(redacted) = secret.redact(&text) {
                text = redacted;
            }
        }
        let cuts = text.match_indices(CUT).flat_map(|(at, _)| self.pieces_at_cut(&text, at));
        let text = shapes::replace(&text, cuts, REDACTED);
        self.homes.iter().fold(shapes::redact(&text), |text, home| without_home(&text, home))
    }

    /// The start of a secret just before the cut at `at`, and the end of one just behind it.
    fn pieces_at_cut(&self, text: &str, at: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let resumed = text[at..].find("]\n").map_or(text.len(), |end| at + end + 2);
        let splits = || {
            let secrets = self.secrets.iter().map(Secret::expose);
            secrets.flat_map(|it| it.char_indices().map(|(middle, _)| it.split_at(middle)))
        };
        let heads = splits().map(|(head, _)| head).filter(|head| text[..at].ends_with(head));
        let tails = splits().map(|(_, tail)| tail).filter(|tail| text[resumed..].starts_with(tail));
        let head = heads.map(str::len).max().map(|length| at - length..at);
        let tail = tails.map(str::len).max().map(|length| resumed..resumed + length);
        head.into_iter().chain(tail).filter(|piece| piece.len() >= SHORTEST_PIECE)
    }

    /// `None` if it is no event afterwards, as when a secret is also one of the format's own words.
    pub(crate) fn event(&self, event: &Event) -> Option<Event> {
        let mut value = serde_json::to_value(event).ok()?;
        self.value(&mut value);
        serde_json::from_value(value).ok()
    }

    fn value(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.value(item)),
            Value::Object(fields) => {
                let is_image = fields.contains_key("media_type");
                for (name, mut field) in std::mem::take(fields) {
                    match &mut field {
                        // Nothing can be taken out of a picture.
                        Value::String(data) if is_image && name == "base64" => data.clear(),
                        Value::String(text) if labels::is_credential(&name, text) => {
                            REDACTED.clone_into(text);
                        }
                        other => self.value(other),
                    }
                    let is_plain = name.bytes().all(|it| it.is_ascii_lowercase() || it == b'_');
                    fields.insert(if is_plain { name } else { self.text(&name) }, field);
                }
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
}

/// As in a URL, and in Base64 wherever in a group of three bytes it starts. There, the characters at
/// its ends also depend on its neighbours, and are left.
fn encodings(secret: &str) -> [String; 4] {
    let in_base64 = |offset: usize| {
        let shifted = [&[0, 0][..offset], secret.as_bytes()].concat();
        let own = (offset * 8).div_ceil(6)..shifted.len() * 8 / 6;
        BASE64_STANDARD_NO_PAD.encode(shifted)[own].to_owned()
    };
    let in_url = utf8_percent_encode(secret, RESERVED).to_string();
    [in_url, in_base64(0), in_base64(1), in_base64(2)]
}

/// Takes out `ESC[…m` and `ESC[K`, also as JSON spells them.
fn without_colours(text: &str) -> String {
    let sequences = text.match_indices('[').filter_map(|(at, _)| {
        let before = ["\x1b", r"\u001b"].iter().find_map(|esc| text[..at].strip_suffix(esc))?;
        let last = text[at + 1..].trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        Some(before.len()..text.len() - last.strip_prefix(['m', 'K'])?.len())
    });
    shapes::replace(text, sequences, "")
}

/// Only where it is the start of a path, so that `/root` leaves `src/root` and `/rootfs` alone.
fn without_home(text: &str, home: &str) -> String {
    let is_in_name = |c: char| c.is_alphanumeric() || "_-".contains(c);
    let starts_path =
        |before: &str| !before.ends_with(|c| is_in_name(c) || c == '.') || ends_with_escape(before);
    let found = text.match_indices(home).map(|(start, _)| start..start + home.len());
    let whole = found
        .filter(|at| starts_path(&text[..at.start]) && !text[at.end..].starts_with(is_in_name));
    shapes::replace(text, whole, "~")
}

/// As in `\n` inside JSON, or a compiler's `-I`.
fn ends_with_escape(text: &str) -> bool {
    matches!(text.as_bytes(), [.., b'\\', b'n' | b'r' | b't'] | [.., b' ', b'-', _])
}
