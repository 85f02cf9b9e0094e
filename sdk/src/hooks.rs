//! Acting on moments of a session. A hook may refuse or add context, and never grant.

use crate::Result;
pub use crate::bindings::hooks::exports::deepreef::plugin::hooks::{
    Event, RunSummary, ToolCall, ToolResult, Verdict,
};

/// Name the type under `hooks:` in [`plugin!`](crate::plugin), and the moments under `hooks` in the manifest.
pub trait Hooks {
    /// Acts on one moment. At one that can be refused, a failure is a refusal too, unless the
    /// manifest says `advisory = true`.
    fn handle(event: Event) -> Result<Verdict>;
}
