//! Tools, commands and hooks for long-term memory.

struct Plugin;

impl deepreef_sdk::content::Content for Plugin {}

deepreef_sdk::plugin!(content: Plugin);
