//! What the user chose, as far as the engine cares.

use deepreef_protocol::{Credentials, Mode, Way};

#[derive(Debug, Clone)]
pub struct Settings {
    /// The workspace as the model is told of it.
    pub workspace: String,
    pub mode: Mode,
    pub way: Way,
    /// The text of the AGENTS.md files, nearest last.
    pub instructions: Vec<String>,
    /// Tools to offer directly, beside the six that always are.
    pub pinned_tools: Vec<String>,
    pub limits: Limits,
    /// Taken out of all that enters a context.
    pub credentials: Credentials,
}

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// How often the Supervisor may set the Worker to work.
    pub rounds: u32,
    /// How often, in one round, failing checks go straight back to the Worker.
    pub retries: u32,
    /// How often a goal goes on by itself after a reply that does not settle it.
    pub continuations: u32,
}
