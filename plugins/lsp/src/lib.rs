//! The language server client.

struct Plugin;

impl deepreef_sdk::content::Content for Plugin {}

deepreef_sdk::plugin!(content: Plugin);
