//! Acting on moments of a session. A hook may refuse or add context, and never grant.

use crate::Result;
pub use crate::bindings::hooks::exports::deepreef::plugin::hooks::{
    Event, RunSummary, ToolCall, ToolResult, Verdict,
};

/// Name the type under `hooks:` in [`plugin!`](crate::plugin), and the moments under `hooks` in the manifest.
pub trait Hooks {
    fn handle(event: Event) -> Result<Verdict>;
}
