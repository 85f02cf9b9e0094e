//! The most that a plugin may do, whatever the mode and the rules say.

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
    pub(crate) fn reads(&self, path: &str) -> bool {
        self.read.iter().any(|prefix| contains(prefix, path))
    }

    pub(crate) fn writes(&self, path: &str) -> bool {
        self.write.iter().any(|prefix| contains(prefix, path))
    }

    pub(crate) fn runs(&self, program: &str) -> bool {
        self.programs.iter().any(|granted| granted == "*" || granted == program)
    }

    /// Outside the jail nothing holds a program to a grant, so only the widest may leave it.
    pub(crate) fn is_total(&self) -> bool {
        self.reads(".") && self.writes(".") && self.runs("*") && self.network
    }
}

fn contains(prefix: &str, path: &str) -> bool {
    prefix == "." || std::path::Path::new(path).starts_with(prefix.trim_start_matches("./"))
}
