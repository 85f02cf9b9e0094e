//! Why a change could not be recorded, taken back or applied.

use std::path::PathBuf;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Tree(#[from] deepreef_tree::Error),
    #[error("nothing was changed, because these files have been edited since: {}", list(.0))]
    Conflicts(Vec<PathBuf>),
    #[error("nothing was changed, because the run is no longer as the preview showed it")]
    StalePlan,
    #[error("the private copy is not mounted")]
    NotMounted,
}

fn list(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(", ")
}
