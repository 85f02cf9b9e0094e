//! Fetch and search the web.

struct Plugin;

impl deepreef_sdk::content::Content for Plugin {}

deepreef_sdk::plugin!(content: Plugin);
