//! `/memory`, which is also what `deepreef memory` runs.

use deepreef_sdk::Result;
use deepreef_sdk::memory::Scope;

use crate::{entries, transfer};

const USAGE: &str = "Use /memory with one of: save [--user] TEXT, search WORDS, recall ID, \
                     timeline, forget ID, status, export, import LINES.";

pub fn run(arguments: &str) -> Result<String> {
    let (verb, rest) = first_word(arguments);
    match (verb, rest.trim()) {
        ("save", text) => match first_word(text) {
            ("--user", text) => entries::save(Scope::User, text, "user"),
            ("--", text) => entries::save(Scope::Project, text, "user"),
            _ => entries::save(Scope::Project, text, "user"),
        },
        ("search", query) => entries::search(query, None, None),
        ("recall", id) if !id.is_empty() => entries::recall(id),
        ("forget", id) if !id.is_empty() => entries::forget(id),
        ("timeline", "") => entries::timeline(None, 0, None),
        ("status" | "", "") => entries::status(),
        ("export", "") => transfer::export(),
        // Not trimmed, since blank lines count in a line's number.
        ("import", _) => transfer::import(rest),
        _ => Err(entries::invalid(USAGE)),
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).unwrap_or((text, ""))
}
