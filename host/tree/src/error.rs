//! What can go wrong on disk, in words that name the file.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} leads outside the workspace")]
    Outside(PathBuf),
    #[error("{0} does not exist")]
    NotFound(PathBuf),
    #[error("{0} is not a regular file")]
    NotAFile(PathBuf),
    #[error("{0} already exists")]
    Exists(PathBuf),
    #[error("{0} has changed since it was read")]
    Changed(PathBuf),
    #[error(
        "{0} stands for several files whose names are not UTF-8, which only a command can tell apart"
    )]
    Ambiguous(PathBuf),
    #[error("the workspace {0} has been deleted, moved or replaced")]
    Gone(PathBuf),
    #[error("{0} is read-only")]
    ReadOnly(PathBuf),
    #[error("{path} is larger than {} MiB", limit >> 20)]
    TooLarge { path: PathBuf, limit: u64 },
    #[error("an ignore file cannot be obeyed: {0}")]
    UnreadRules(Box<Error>),
    #[error("{path} has format version {found}, which this version of deepreef cannot read")]
    UnknownFormat { path: PathBuf, found: u32 },
    #[error("{path}: {cause}")]
    Io { path: PathBuf, cause: io::Error },
}

/// Turns a system error into an [`Error`] that names its file.
pub trait At<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Into<io::Error>> At<T> for Result<T, E> {
    fn at(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|cause| {
            let (path, cause) = (path.as_ref().to_owned(), cause.into());
            match cause.kind() {
                io::ErrorKind::NotFound => Error::NotFound(path),
                io::ErrorKind::AlreadyExists => Error::Exists(path),
                _ => Error::Io { path, cause },
            }
        })
    }
}
