//! `memory` in a test: a list.

use std::cmp::Reverse;
use std::time::UNIX_EPOCH;

use super::manifest::require;
use super::state::{State, with};
use crate::Result;
use crate::memory::{Draft, Entry, Scope, Stats};

fn granted<T>(visit: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
    with(|state| {
        require(state.manifest.memory, "use memory", "`memory = true`")?;
        visit(state)
    })
}

/// Returns the ids. Text that its scope already holds is not stored again.
pub fn save(drafts: &[Draft]) -> Result<Vec<String>> {
    granted(|state| {
        state.check_may_change("memory")?;
        let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let save = |Draft { scope, text, source, created }| {
            let same = state.memories.iter().find(|it| it.scope == scope && it.text == text);
            same.map(|entry| entry.id.clone()).unwrap_or_else(|| {
                let (id, created) = (state.next_id().to_string(), created.unwrap_or(now));
                state.memories.push(Entry { id: id.clone(), scope, text, source, created });
                id
            })
        };
        Ok(drafts.iter().cloned().map(save).collect())
    })
}

/// The entry with that id.
pub fn recall(id: &str) -> Result<Option<Entry>> {
    granted(|state| Ok(state.memories.iter().find(|entry| entry.id == id).cloned()))
}

/// The best first. `None` is both scopes.
pub fn search(query: &str, scope: Option<Scope>, limit: u32) -> Result<Vec<Entry>> {
    let query = query.to_lowercase();
    let score = |entry: &Entry| {
        let text = entry.text.to_lowercase();
        query.split_whitespace().filter(|word| text.contains(word)).count()
    };
    let mut found = timeline(scope, 0, u32::MAX)?;
    found.retain(|entry| score(entry) > 0);
    found.sort_by_key(|entry| Reverse(score(entry)));
    found.truncate(limit as usize);
    Ok(found)
}

/// The newest first.
pub fn timeline(scope: Option<Scope>, skip: u32, limit: u32) -> Result<Vec<Entry>> {
    let mut entries = granted(|state| Ok(state.memories.clone()))?;
    entries.retain(|entry| scope.is_none_or(|scope| entry.scope == scope));
    entries.sort_by_key(|entry| entry.created);
    Ok(entries.into_iter().rev().skip(skip as usize).take(limit as usize).collect())
}

/// Removes the entry, and says whether it was there.
pub fn forget(id: &str) -> Result<bool> {
    granted(|state| {
        state.check_may_change("memory")?;
        Ok(state.memories.extract_if(.., |entry| entry.id == id).next().is_some())
    })
}

/// How much is stored.
pub fn status() -> Result<Stats> {
    let count = |scope| timeline(Some(scope), 0, u32::MAX).map(|entries| entries.len() as u64);
    let (project_entries, user_entries) = (count(Scope::Project)?, count(Scope::User)?);
    Ok(Stats { project_entries, user_entries, details: String::new() })
}
