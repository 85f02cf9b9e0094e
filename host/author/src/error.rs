//! Why a project cannot be made or built.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

#[derive(Debug, thiserror::Error)]
pub enum AuthorError {
    #[error(
        "{0:?} cannot name a plugin: start with a letter, and use up to {max} lower-case letters \
         and digits, with single `-` or `_` between words",
        max = crate::scaffold::NAME_LENGTH
    )]
    BadName(String),
    #[error("{} already exists, and was left as it is", .0.display())]
    Exists(PathBuf),
    #[error("{} has no plugin.toml; `deepreef plugin new NAME` makes a project", .0.display())]
    NotAProject(PathBuf),
    #[error("{} has no Cargo.toml, plugin.js or plugin.py to build", .0.display())]
    NoSource(PathBuf),
    #[error("cannot use {}: {problem}", path.display())]
    Invalid { path: PathBuf, problem: String },
    #[error("{path} is not built: run `deepreef plugin build {path}`", path = .0.display())]
    NotBuilt(PathBuf),
    #[error("{path} has changed since it was built: run `deepreef plugin build {path}`", path = .0.display())]
    Stale(PathBuf),
    #[error("{program} is not on the PATH: {remedy}")]
    Missing { program: String, remedy: &'static str },
    #[error("{program} failed ({status}); its output is above")]
    Failed { program: String, status: ExitStatus },
    #[error(transparent)]
    Jail(#[from] deepreef_jail::JailError),
    #[error("cannot use {}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
}

pub type Result<T> = std::result::Result<T, AuthorError>;

pub fn at(path: &Path) -> impl FnOnce(io::Error) -> AuthorError {
    move |source| AuthorError::Io { path: path.to_owned(), source }
}

pub fn invalid(path: &Path, problem: impl ToString) -> AuthorError {
    AuthorError::Invalid { path: path.to_owned(), problem: problem.to_string() }
}
