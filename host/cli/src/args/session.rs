//! The arguments of `deepreef session`.

use std::path::PathBuf;

use clap::{ArgGroup, Args, Subcommand};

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
    /// Play a session back as it looked, with no model and no effects
    Replay {
        /// By default this folder's last
        id: Option<String>,
        /// How many times as fast as it happened. A pipe gets it all at once
        #[arg(long, value_name = "N", default_value = "1", value_parser = speed)]
        speed: f64,
    },
    /// Write a report of a session, with secrets redacted
    Export(ExportArgs),
    /// Show cost, cache hits and failure rates by model and by tool
    Stats {
        /// Count the sessions of every folder
        #[arg(long)]
        all: bool,
        /// Print one JSON object instead
        #[arg(long)]
        json: bool,
    },
    /// Print the JSON Schema of events
    Schema,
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

#[derive(Args)]
#[command(group = ArgGroup::new("format").required(true))]
pub struct ExportArgs {
    /// By default this folder's last
    pub id: Option<String>,
    /// As one self-contained page
    #[arg(long, group = "format")]
    pub html: bool,
    /// As Markdown
    #[arg(long, group = "format")]
    pub markdown: bool,
    /// As one JSON object that holds its events
    #[arg(long, group = "format")]
    pub json: bool,
    /// Write to FILE instead of stdout
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

fn speed(text: &str) -> Result<f64, &'static str> {
    let speed = text.parse().ok().filter(|speed| (0.1..=1000.0).contains(speed));
    speed.ok_or("give a number from 0.1 to 1000")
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
