//! What is fixed for a whole session.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// A way to confine commands, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Tier {
    /// Commands are supervised and their environment is scrubbed, nothing more.
    None,
    /// A `sandbox-exec` profile, on macOS.
    Seatbelt,
    /// Landlock and seccomp.
    Landlock,
    /// Linux namespaces, Landlock and seccomp.
    Namespaces,
}

impl fmt::Display for Tier {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::None => "none",
            Self::Seatbelt => "seatbelt",
            Self::Landlock => "landlock",
            Self::Namespaces => "namespaces",
        })
    }
}

/// What commands find in the workspace's place.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum View {
    /// The user's own folder.
    #[default]
    Real,
    /// The user's folder with every change kept in `upper`. Both folders are made if missing, and
    /// must be on one file system.
    Overlay { upper: PathBuf, work: PathBuf },
    /// A copy that the caller made.
    Copy(PathBuf),
}

/// What is fixed for a whole session.
#[derive(Clone)]
pub struct Layout {
    pub workspace: PathBuf,
    /// The agent's state folder, which commands never see. Temp folders are made in its `tmp`.
    pub state: PathBuf,
    pub home: PathBuf,
    /// Where this project's package caches are kept. It is made if missing.
    pub cache: PathBuf,
    pub view: View,
    /// More absolute paths that commands may read.
    pub read: Vec<PathBuf>,
    /// More absolute paths that are writable whenever the whole real workspace is.
    pub write: Vec<PathBuf>,
    /// The variables that the allowlist picks from.
    pub environment: Vec<(OsString, OsString)>,
    /// More names for the allowlist.
    pub pass_env: Vec<String>,
    /// TCP ports of the host's loopback that commands may connect to.
    pub host_ports: Vec<u16>,
    /// TCP ports of the jail's loopback that the host may connect to.
    pub published_ports: Vec<u16>,
    /// The first tier to try.
    pub strongest: Tier,
    /// The newest Landlock version to use. Tests lower it to stand in for an older kernel.
    pub newest_landlock: u8,
}

impl Layout {
    /// The strongest jail around the real workspace, with nothing added.
    pub fn new(workspace: PathBuf, state: PathBuf, home: PathBuf, cache: PathBuf) -> Self {
        Self {
            workspace,
            state,
            home,
            cache,
            view: View::Real,
            read: Vec::new(),
            write: Vec::new(),
            environment: std::env::vars_os().collect(),
            pass_env: Vec::new(),
            host_ports: Vec::new(),
            published_ports: Vec::new(),
            strongest: Tier::Namespaces,
            newest_landlock: u8::MAX,
        }
    }

    pub(crate) fn is_locked(&self) -> bool {
        self.view != View::Real
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&OsString> {
        let (_, value) = self.environment.iter().rfind(|(key, _)| key == name)?;
        Some(value).filter(|value| !value.is_empty())
    }
}
