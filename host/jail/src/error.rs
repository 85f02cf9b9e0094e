//! Why a jail or a command did not start.

use std::io;
use std::path::{Path, PathBuf};

/// Why a jail or a command did not start.
#[derive(Debug, thiserror::Error)]
pub enum JailError {
    /// The caller can make a copy and start again with [`View::Copy`](crate::View::Copy).
    #[error("the workspace cannot be overlaid: {0}")]
    NoOverlay(String),
    #[error("a port cannot be opened: {0}")]
    Port(String),
    #[error("{0}: program not found")]
    NotFound(String),
    /// The request is one that this jail never runs.
    #[error("{0}")]
    Refused(String),
    #[error("cannot start the command: {0}")]
    Launch(String),
    #[error("cannot set up the jail: {0}")]
    Setup(String),
    #[error("cannot use {}: {source}", path.display())]
    Folder { path: PathBuf, source: io::Error },
    #[error("cannot reach the jail's helper process: {0}")]
    Helper(#[from] io::Error),
}

impl JailError {
    pub(crate) fn folder(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Folder { path: path.to_owned(), source }
    }
}

/// Adds what was being done to a bare system error.
pub(crate) trait Doing<T> {
    fn doing(self, action: impl std::fmt::Display) -> io::Result<T>;
}

impl<T, E: Into<io::Error>> Doing<T> for Result<T, E> {
    fn doing(self, action: impl std::fmt::Display) -> io::Result<T> {
        self.map_err(|error| {
            let error = error.into();
            io::Error::new(error.kind(), format!("{action}: {error}"))
        })
    }
}
