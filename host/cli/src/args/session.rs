//! The arguments of `deepreef session`.

use clap::Subcommand;

use super::dollars;

#[derive(Subcommand)]
pub enum SessionCommand {
    /// List this folder's sessions, the last used first
    List {
        /// Those of every folder
        #[arg(long)]
        all: bool,
    },
    /// Print a session's transcript
    Show {
        /// By default this folder's last
        id: Option<String>,
        /// Print its events instead
        #[arg(long)]
        json: bool,
    },
    /// Copy a session, and print the copy's id
    Fork { id: Option<String> },
    /// Delete a session
    Delete {
        id: String,
        /// Even if it has changes that were never applied
        #[arg(long)]
        force: bool,
    },
    /// Show or change a session's goal
    Goal {
        #[command(subcommand)]
        command: Option<GoalCommand>,
        /// By default this folder's last session
        #[arg(long, global = true)]
        id: Option<String>,
    },
}

#[derive(Subcommand)]
pub enum GoalCommand {
    /// Keep runs from working on it
    Pause,
    /// Let runs work on it again
    Resume,
    /// Drop it
    Clear,
    /// Replace its budget; with neither flag, remove it
    Budget {
        #[arg(long, value_name = "N")]
        tokens: Option<u64>,
        #[arg(long, value_name = "USD", value_parser = dollars)]
        cost: Option<f64>,
    },
}
