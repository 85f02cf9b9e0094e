//! Errors of the layers below, as the user or the model should read them.

use std::fmt::Display;

use deepreef_protocol::{ToolError, ToolErrorKind};
use deepreef_tree::Error as TreeError;

pub type Result<T, E = ToolError> = std::result::Result<T, E>;

/// Why a session cannot start.
#[derive(Debug, thiserror::Error)]
pub enum WorldError {
    #[error(transparent)]
    Tree(#[from] TreeError),
    #[error(transparent)]
    Checkpoint(#[from] deepreef_checkpoint::Error),
    #[error(transparent)]
    Jail(#[from] deepreef_jail::JailError),
    #[error(transparent)]
    Config(#[from] deepreef_config::ConfigError),
    #[error("cannot use the private copy: {0}")]
    View(#[from] std::io::Error),
}

pub fn failed(error: impl Display) -> ToolError {
    ToolErrorKind::Failed.because(error.to_string())
}

pub fn from_tree(error: TreeError) -> ToolError {
    let (kind, advice) = match error {
        TreeError::Outside(_) => (ToolErrorKind::Denied, ""),
        TreeError::NotFound(_) => (ToolErrorKind::NotFound, ""),
        TreeError::Changed(_) => (ToolErrorKind::Conflict, " Nothing was written. Read it again."),
        TreeError::Exists(_) => (ToolErrorKind::Conflict, " Nothing was written."),
        TreeError::TooLarge { .. } => (ToolErrorKind::TooLarge, ""),
        _ => (ToolErrorKind::Failed, ""),
    };
    kind.because(format!("{error}.{advice}"))
}

pub fn from_checkpoint(error: deepreef_checkpoint::Error) -> ToolError {
    match error {
        deepreef_checkpoint::Error::Tree(error) => from_tree(error),
        other => failed(other),
    }
}
