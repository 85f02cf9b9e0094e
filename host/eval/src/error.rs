//! Why an evaluation did not start, or did not finish.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum EvalError {
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Config(#[from] deepreef_config::ConfigError),
    #[error("cannot {action} {}: {source}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error(transparent)]
    Jail(#[from] deepreef_jail::JailError),
    #[error("cannot listen for signals: {0}")]
    Signals(io::Error),
    #[error("cancelled")]
    Cancelled,
    #[error("{0} attempt(s) have no result yet: run the same command again to make them")]
    Unfinished(usize),
    #[error("{0} task(s) could not be shown to be sound")]
    Unsound(usize),
}

impl EvalError {
    pub fn is_usage(&self) -> bool {
        matches!(self, Self::Usage(_) | Self::Config(_))
    }

    pub fn is_cancelled(&self) -> bool {
        matches!(self, Self::Cancelled)
    }

    pub(crate) fn usage(message: impl Display) -> Self {
        Self::Usage(message.to_string())
    }

    /// A file or folder that the user named cannot serve.
    pub(crate) fn unusable(path: &Path, why: impl Display) -> Self {
        Self::Usage(format!("{}: {why}", path.display()))
    }
}

pub(crate) fn cannot(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> EvalError {
    move |source| EvalError::Io { action, path: path.to_owned(), source }
}
