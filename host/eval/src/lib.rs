//! `deepreef eval`: runs tasks for several configurations, and judges each by a hidden check.
//!
//! The agent is a child `deepreef run`, so what is measured is the product as people use it.
//! `docs/eval.md` describes the task format and the figures.

mod agent;
mod args;
mod configuration;
mod error;
mod files;
mod need;
mod polyglot;
mod report;
mod results;
mod scratch;
mod signals;
mod story;
mod suite;
mod task;
mod trials;
mod verify;

use std::path::{Path, PathBuf};

use deepreef_jail::{Layout, Tier};

pub use args::EvalArgs;
pub use error::EvalError;

/// What the binary knows about itself and its user.
pub struct Host {
    pub executable: PathBuf,
    pub state: PathBuf,
    /// The user's jail around a given workspace.
    pub layout: Box<dyn Fn(&Path) -> Layout + Send + Sync>,
    /// The weakest jail that the user will run commands in.
    pub accepted_tier: Tier,
    pub worker: Option<String>,
    pub supervisor: Option<String>,
}

pub async fn run(args: EvalArgs, host: Host) -> Result<(), EvalError> {
    let tasks = suite::load(&args)?;
    if args.verify {
        verify::run(&tasks, &args, &host).await
    } else {
        trials::run(&tasks, &args, &host).await
    }
}
