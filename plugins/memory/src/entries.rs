//! What the tools and `/memory` both do, and how they say it.

use std::time::{Duration, SystemTime};

use deepreef_memory_kit::scope_name;
use deepreef_sdk::memory::{self, Draft, Entry, Scope};
use deepreef_sdk::{Failure, FailureKind, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::secrets;

const TEXT_BYTES: usize = 8 << 10;
const QUERY_BYTES: usize = 2 << 10;
const LINE_CHARS: usize = 300;
const DEFAULT_LIMIT: u32 = 10;
const MAX_LIMIT: u32 = 100;
/// The end of the year 9999.
pub const LAST_SECOND: u64 = 253_402_300_799;

/// A [`Scope`] in JSON.
#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ScopeName {
    #[default]
    Project,
    User,
}

impl From<ScopeName> for Scope {
    fn from(name: ScopeName) -> Self {
        match name {
            ScopeName::Project => Self::Project,
            ScopeName::User => Self::User,
        }
    }
}

impl From<Scope> for ScopeName {
    fn from(scope: Scope) -> Self {
        match scope {
            Scope::Project => Self::Project,
            Scope::User => Self::User,
        }
    }
}

/// Everything that is saved passes through here. The error says what is wrong with the text.
pub fn draft(scope: Scope, text: &str, source: &str) -> Result<Draft, String> {
    let text = text.trim().replace("\r\n", "\n");
    if text.is_empty() {
        Err("the text is empty".to_owned())
    } else if text.len() > TEXT_BYTES {
        Err(format!("the text has {} bytes, and the limit is {TEXT_BYTES}", text.len()))
    } else if let Some(what) = secrets::found_in(&text) {
        Err(format!(
            "the text seems to hold a secret ({what}); say where it is kept, not what it is"
        ))
    } else {
        Ok(Draft { scope, text, source: source.to_owned(), created: None })
    }
}

pub fn save(scope: Scope, text: &str, source: &str) -> Result<String> {
    let draft = draft(scope, text, source).map_err(|why| invalid(format!("Not saved: {why}.")))?;
    Ok(format!("Saved as {}.", memory::save(&[draft])?.concat()))
}

pub fn recall(id: &str) -> Result<String> {
    let entry = memory::recall(id)?.ok_or_else(|| unknown(id))?;
    Ok(format!("{}\n{}", heading(&entry), entry.text))
}

pub fn search(query: &str, scope: Option<Scope>, limit: Option<u32>) -> Result<String> {
    if query.trim().is_empty() || query.len() > QUERY_BYTES {
        return Err(invalid(format!(
            "Give some words to search for, in up to {QUERY_BYTES} bytes."
        )));
    }
    Ok(list(&memory::search(query, scope, checked(limit)?)?, "No memory matches."))
}

pub fn timeline(scope: Option<Scope>, skip: u32, limit: Option<u32>) -> Result<String> {
    let none = if skip == 0 { "There are no memories." } else { "There are no more memories." };
    Ok(list(&memory::timeline(scope, skip, checked(limit)?)?, none))
}

pub fn forget(id: &str) -> Result<String> {
    memory::forget(id)?.then(|| format!("Forgot {id}.")).ok_or_else(|| unknown(id))
}

pub fn status() -> Result<String> {
    let memory::Stats { project_entries, user_entries, details } = memory::status()?;
    Ok(format!(
        "Entries: {project_entries} for this project, {user_entries} for the user.\n{details}"
    ))
}

/// One line of bounded length, so that no entry's text can pass for anything else.
pub fn line(entry: &Entry) -> String {
    let mut text = entry.text.split_whitespace().collect::<Vec<_>>().join(" ");
    if let Some((end, _)) = text.char_indices().nth(LINE_CHARS) {
        text.replace_range(end.., "…");
    }
    format!("{} {text}", heading(entry))
}

pub fn invalid(message: impl Into<String>) -> Failure {
    FailureKind::InvalidArguments.because(message)
}

fn heading(Entry { id, scope, source, created, .. }: &Entry) -> String {
    let time = SystemTime::UNIX_EPOCH + Duration::from_secs(LAST_SECOND.min(*created));
    // Of "Sun, 06 Nov 1994 08:49:37 GMT".
    let date = &httpdate::fmt_http_date(time)[5..16];
    format!("{id} ({}, from {source}, {date})", scope_name(*scope))
}

fn list(entries: &[Entry], none: &str) -> String {
    match entries {
        [] => none.to_owned(),
        _ => entries.iter().map(line).collect::<Vec<_>>().join("\n"),
    }
}

fn checked(limit: Option<u32>) -> Result<u32> {
    match limit.unwrap_or(DEFAULT_LIMIT) {
        limit @ 1..=MAX_LIMIT => Ok(limit),
        _ => Err(invalid(format!("The limit is from 1 to {MAX_LIMIT}."))),
    }
}

fn unknown(id: &str) -> Failure {
    FailureKind::NotFound.because(format!("There is no memory {id}. A search shows the ids."))
}
