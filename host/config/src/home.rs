//! The state folder, and where each thing in it lives.

use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::ConfigError;
use crate::error::cannot;

/// The folder in a project that holds its config.
pub const PROJECT_FOLDER: &str = ".deepreef";
const CONFIG: &str = "config.toml";
const PRIVATE: u32 = 0o700;

#[derive(Debug, Clone)]
pub struct Home(PathBuf);

impl Home {
    /// `$DEEPREEF_HOME`, or `~/.deepreef`.
    pub fn from_env() -> Result<Self, ConfigError> {
        let chosen =
            std::env::var_os("DEEPREEF_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
        let usual = || Some(std::env::home_dir()?.join(PROJECT_FOLDER));
        Self::at(&chosen.or_else(usual).ok_or(ConfigError::NoHome)?)
    }

    /// Makes the folder if need be, and closes it to other users: it holds keys and native code.
    pub fn at(path: &Path) -> Result<Self, ConfigError> {
        fs::create_dir_all(path)
            .map_err(|source| ConfigError::NoState { path: path.to_owned(), source })?;
        let mode = fs::metadata(path).map_err(cannot("read", path))?.permissions().mode();
        if mode & 0o077 != 0 {
            let private = Permissions::from_mode(PRIVATE);
            fs::set_permissions(path, private).map_err(cannot("make private", path))?;
        }
        path.canonicalize().map(Self).map_err(cannot("read", path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn config(&self) -> PathBuf {
        self.0.join(CONFIG)
    }

    pub fn project_config(workspace: &Path) -> PathBuf {
        workspace.join(PROJECT_FOLDER).join(CONFIG)
    }

    pub fn sessions(&self) -> PathBuf {
        self.0.join("sessions")
    }

    /// What is kept for one workspace: its grants, checkpoints and package caches.
    pub fn project(&self, workspace: &Path) -> PathBuf {
        let digest = blake3::hash(workspace.as_os_str().as_bytes());
        self.0.join("projects").join(&digest.to_hex()[..24])
    }
}
