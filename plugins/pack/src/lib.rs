//! Reads a content pack from the files that it carries.

struct Plugin;

impl deepreef_sdk::content::Content for Plugin {}

deepreef_sdk::plugin!(content: Plugin);
