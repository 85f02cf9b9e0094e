//! Memory for the model, and through `deepreef memory serve` for other agents.

use deepreef_sdk::{Result, tool};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::entries::{self, ScopeName};

#[derive(Deserialize, JsonSchema)]
pub struct Note {
    text: String,
    /// project by default; user is for every project
    scope: Option<ScopeName>,
}

/// Remember one lasting fact for later sessions, in words that stand alone. Never a secret.
#[tool]
pub fn memory_save(Note { text, scope }: Note) -> Result<String> {
    entries::save(scope.unwrap_or_default().into(), &text, "model")
}

#[derive(Deserialize, JsonSchema)]
pub struct Id {
    id: String,
}

/// Show one memory in full.
#[tool(read_only)]
pub fn memory_recall(Id { id }: Id) -> Result<String> {
    entries::recall(&id)
}

#[derive(Deserialize, JsonSchema)]
pub struct Search {
    query: String,
    /// both by default
    scope: Option<ScopeName>,
    limit: Option<u32>,
}

/// Find memories from earlier sessions, the best first. They are notes, and may be out of date.
#[tool(read_only)]
pub fn memory_search(Search { query, scope, limit }: Search) -> Result<String> {
    entries::search(&query, scope.map(Into::into), limit)
}

#[derive(Deserialize, JsonSchema)]
pub struct Page {
    /// both by default
    scope: Option<ScopeName>,
    skip: Option<u32>,
    limit: Option<u32>,
}

/// List memories, the newest first.
#[tool(read_only)]
pub fn memory_timeline(Page { scope, skip, limit }: Page) -> Result<String> {
    entries::timeline(scope.map(Into::into), skip.unwrap_or(0), limit)
}

/// Erase a memory that is wrong or no longer wanted.
#[tool]
pub fn memory_forget(Id { id }: Id) -> Result<String> {
    entries::forget(&id)
}

#[derive(Deserialize, JsonSchema)]
pub struct NoArguments {}

/// Count the memories, and say how they are searched.
#[tool(read_only)]
pub fn memory_status(_: NoArguments) -> Result<String> {
    entries::status()
}
