//! What the memory plugins share, so that they agree on words, ids and scopes.

pub mod files;
pub mod words;

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use deepreef_sdk::context;
use deepreef_sdk::memory::Scope;

/// The same in every version and on every machine, so it can be stored.
pub fn hash(text: &str) -> u64 {
    let [a, b, c, d, e, f, g, h, ..] = *blake3::hash(text.as_bytes()).as_bytes();
    u64::from_le_bytes([a, b, c, d, e, f, g, h])
}

/// An entry's id follows from its scope and text, which is how a repeat is known.
pub fn id_of(scope: Scope, text: &str) -> u64 {
    hash(&format!("{}\n{text}", scope_name(scope)))
}

pub fn format_id(id: u64) -> String {
    format!("{id:016x}")
}

pub fn parse_id(id: &str) -> Option<u64> {
    u64::from_str_radix(id, 16).ok()
}

pub fn scope_name(scope: Scope) -> &'static str {
    match scope {
        Scope::Project => "project",
        Scope::User => "user",
    }
}

/// That scope, or both.
pub fn scopes(only: Option<Scope>) -> impl Iterator<Item = Scope> {
    [Scope::User, Scope::Project].into_iter().filter(move |&it| only.is_none_or(|only| only == it))
}

/// Where a backend keeps a scope. It exists only while it holds something.
pub fn folder(scope: Scope) -> PathBuf {
    Path::new("/data").join(match scope {
        Scope::Project => format!("project-{}", format_id(hash(&context::workspace_path()))),
        Scope::User => "user".to_owned(),
    })
}

/// In seconds since the Unix epoch.
pub fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
