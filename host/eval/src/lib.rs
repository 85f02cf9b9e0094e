//! Runs a folder of tasks for several configurations and compares them.

use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct EvalArgs {}

pub struct Host {
    pub executable: PathBuf,
    pub state: PathBuf,
    pub layout: Box<dyn Fn(&Path) -> deepreef_jail::Layout + Send + Sync>,
    pub worker: Option<String>,
    pub supervisor: Option<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("this build has no evaluator")]
pub struct EvalError;

impl EvalError {
    pub fn is_usage(&self) -> bool {
        true
    }
}

pub async fn run(_: EvalArgs, _: Host) -> Result<(), EvalError> {
    Err(EvalError)
}
