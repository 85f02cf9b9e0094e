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
    #[error(
        "nothing was changed, because this run has no change left that can be taken back. \
         The next try passes over it"
    )]
    NothingCovered,
    #[error(
        "nothing was changed, because the disk is full ({0}). Free some space, for example by \
         removing what the preview would delete, and try again"
    )]
    DiskFull(deepreef_tree::Error),
    #[error("some of this run's changes could not be recorded, so they may not be listed: {0}")]
    Unrecorded(String),
    #[error(
        "locked mode has to copy this folder, as no overlay can be mounted here, and it holds more \
         than {} GiB. Remove build output, start in a subfolder, or trust it and use another mode",
        .0 >> 30
    )]
    TooLargeToCopy(u64),
    #[error("the private copy is not mounted")]
    NotMounted,
}

fn list(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(", ")
}
