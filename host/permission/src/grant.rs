//! The most that a plugin may do, whatever the mode and the rules say.

use std::path::Path;

/// A plugin's authority, from its manifest.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Grant {
    /// Files and folders, relative to the workspace; `.` is all of it.
    pub read: Vec<String>,
    pub write: Vec<String>,
    /// Programs, exactly as an argv names them; `*` is any, and a shell line needs it.
    pub programs: Vec<String>,
    /// Whether it may ask for the network.
    pub network: bool,
    /// The hosts that it may ask to reach itself; `*` stands for any run of characters.
    pub hosts: Vec<String>,
}

impl Grant {
    pub fn reads(&self, path: &str) -> bool {
        self.read.iter().any(|prefix| path_contains(prefix, path))
    }

    pub(crate) fn writes(&self, path: &str) -> bool {
        self.write.iter().any(|prefix| path_contains(prefix, path))
    }

    pub(crate) fn runs(&self, program: &str) -> bool {
        self.programs.iter().any(|granted| granted == "*" || granted == program)
    }

    /// Outside the jail nothing holds a program to a grant, so only the widest may leave it.
    pub(crate) fn is_total(&self) -> bool {
        self.reads(".") && self.writes(".") && self.runs("*") && self.network
    }
}

/// Whether `path` is `prefix`, or inside it.
pub fn path_contains(prefix: &str, path: &str) -> bool {
    Path::new(".").join(path).starts_with(Path::new(".").join(prefix))
}
