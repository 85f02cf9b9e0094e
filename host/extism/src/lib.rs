//! Runs tools written for the Extism ABI, each call in a process of its own.
//!
//! The `extism` crate cannot interrupt a module while it starts or sleeps, does not limit its
//! tables, and trusts the lengths that it reports. In a process that is killed when its time is
//! up, each of those costs one call. The module's HTTP comes back here, for the caller's gate.

mod abi;
mod guest;
#[cfg(feature = "run")]
mod imports;
#[cfg(feature = "run")]
mod runner;
mod wire;

pub use abi::{Abi, Outcome, Tool};
pub use guest::{Guest, Step};
#[cfg(feature = "run")]
pub use runner::run_guest_if_asked;
pub use wire::{Job, Request, Response};

#[derive(Debug, thiserror::Error)]
pub enum ExtismError {
    #[error(
        "it is an Extism module, and this build of deepreef cannot run those: use the archive \
         with `extism` in its name, or build with `--features extism`"
    )]
    NotBuiltIn,
    #[error("{0}")]
    Failed(String),
    #[error("it crashed the process that ran it")]
    Crashed,
    #[error("its answer is not in the Extism tool format: {0}")]
    BadAnswer(#[from] serde_json::Error),
    #[error("cannot start a process for it: {0}")]
    NoProcess(std::io::Error),
}

pub fn ensure_built_in() -> Result<(), ExtismError> {
    cfg!(feature = "run").then_some(()).ok_or(ExtismError::NotBuiltIn)
}
