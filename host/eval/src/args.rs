//! The command line of `deepreef eval`.

use std::num::{NonZeroU32, NonZeroU64};
use std::path::PathBuf;

use crate::configuration::Configuration;

#[derive(clap::Args)]
pub struct EvalArgs {
    /// A folder of tasks, or a checkout of Aider's polyglot benchmark [default: the built-in tasks]
    pub(crate) folder: Option<PathBuf>,
    /// One model alone, or WORKER+SUPERVISOR (repeatable) [default: each of yours alone, and the pair]
    #[arg(long = "with", value_name = "MODELS")]
    pub(crate) configurations: Vec<Configuration>,
    /// Only the tasks whose names start with this (repeatable)
    #[arg(long, value_name = "PREFIX")]
    pub(crate) only: Vec<String>,
    /// Attempts at each task for each configuration
    #[arg(long, value_name = "N", default_value = "1")]
    pub(crate) repeat: NonZeroU32,
    /// How long the agent has for one attempt
    #[arg(long, value_name = "SECONDS", default_value = "900")]
    pub(crate) time_limit: NonZeroU32,
    /// How many tokens the models may generate in one attempt [default: no limit]
    #[arg(long, value_name = "N")]
    pub(crate) token_budget: Option<NonZeroU64>,
    /// How long a hidden check has
    #[arg(long, value_name = "SECONDS", default_value = "180")]
    pub(crate) check_time_limit: NonZeroU32,
    /// Let hidden checks, and so the model's code, use the network
    #[arg(long)]
    pub(crate) check_network: bool,
    /// Where results and logs go. Attempts that it already holds are not made again
    #[arg(long, value_name = "DIR", default_value = "deepreef-eval")]
    pub(crate) out: PathBuf,
    /// Print the report as JSON
    #[arg(long)]
    pub(crate) json: bool,
    /// Use no model: see that each task fails as given and passes with its reference solution
    #[arg(long, requires = "folder")]
    #[arg(conflicts_with_all = ["configurations", "repeat", "time_limit", "token_budget", "out", "json"])]
    pub(crate) verify: bool,
}

impl EvalArgs {
    /// Whether the user named or supplied the tasks.
    pub(crate) fn chooses_tasks(&self) -> bool {
        self.folder.is_some() || !self.only.is_empty()
    }
}
