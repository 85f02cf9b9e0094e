//! Errors that name the file, and the line where there is one.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("cannot {action} {}: {source}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    /// Never quotes the line, which may hold a key.
    #[error("{}:{line}: {message}", path.display())]
    Invalid { path: PathBuf, line: usize, message: String },
    #[error("{} {problem}", path.display())]
    Unusable { path: PathBuf, problem: String },
    #[error("the home folder is not known: set HOME or DEEPREEF_HOME")]
    NoHome,
    #[error("cannot create {}: {source}. DEEPREEF_HOME names another place for it", path.display())]
    NoState { path: PathBuf, source: io::Error },
    #[error("the api_key_command of provider {provider} {problem}")]
    KeyCommand { provider: String, problem: String },
}

pub fn cannot(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> ConfigError {
    move |source| ConfigError::Io { action, path: path.to_owned(), source }
}

pub fn unusable(path: &Path, problem: impl Into<String>) -> ConfigError {
    ConfigError::Unusable { path: path.to_owned(), problem: problem.into() }
}
