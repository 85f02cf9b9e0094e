//! The arguments of each subcommand but `run`.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};

use super::dollars;

#[derive(Subcommand)]
pub enum ConfigCommand {
    /// Print where the config file is
    Path(WhichConfig),
    /// Print the config in force, with secrets redacted
    Print {
        /// As JSON instead of TOML
        #[arg(long)]
        json: bool,
    },
    /// Check the config
    Validate,
    /// Open the config in $VISUAL or $EDITOR, then check it
    Edit(WhichConfig),
    /// Write a first config
    Init {
        #[command(flatten)]
        which: WhichConfig,
        /// What to start from
        #[arg(long)]
        template: Option<Template>,
    },
}

#[derive(Args)]
pub struct WhichConfig {
    /// The project's config, not your own
    #[arg(long)]
    pub project: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Template {
    LocalFirst,
    SafeReadonly,
    AutonomousCoding,
}

#[derive(Subcommand)]
pub enum TrustCommand {
    /// Trust a folder (the default)
    Add { folder: Option<PathBuf> },
    /// List the trusted folders, and what is always allowed in each
    List,
    /// Stop trusting a folder, and drop what was always allowed there
    Remove { folder: Option<PathBuf> },
}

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

#[derive(Subcommand)]
pub enum PluginCommand {
    /// Show what a .wasm component asks for, then compile and install it
    Install {
        path: PathBuf,
        /// Do not ask
        #[arg(long)]
        yes: bool,
    },
    /// Make one component from a folder of skills, rules, commands, profiles, hooks and servers
    Pack {
        folder: PathBuf,
        /// By default the one in .claude-plugin/plugin.json, or else the folder's
        #[arg(long)]
        name: Option<String>,
        /// By default NAME.wasm
        #[arg(long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// List the plugins and their tools
    List,
    /// Remove an installed plugin
    Remove { name: String },
}

#[derive(Subcommand)]
pub enum McpCommand {
    /// Show what a server would be granted, then add it to your config
    Add(Box<McpServer>),
    /// List the servers, and what each is granted
    List,
    /// Remove a server from your config
    Remove { name: String },
}

#[derive(Args)]
pub struct McpServer {
    pub name: String,
    /// Of a remote server, in place of a command
    #[arg(long, conflicts_with = "command")]
    pub url: Option<String>,
    /// A variable for the command; write '${NAME}' to have it read from your environment each time
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair, conflicts_with = "url")]
    pub env: Vec<(String, String)>,
    /// A header for the URL, likewise
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair, requires = "url")]
    pub header: Vec<(String, String)>,
    /// Let it change the workspace
    #[arg(long)]
    pub write: bool,
    /// Let it use the network, as npx and uvx always may
    #[arg(long)]
    pub network: bool,
    /// Do not ask
    #[arg(long)]
    pub yes: bool,
    #[arg(last = true, required_unless_present = "url")]
    pub command: Vec<String>,
}

#[derive(Subcommand)]
pub enum MemoryCommand {
    /// Remember something
    Save {
        /// In every project, and not only this one
        #[arg(long)]
        user: bool,
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Show one entry
    Recall { id: String },
    /// Find the entries that best match some words
    Search {
        #[arg(required = true)]
        query: Vec<String>,
    },
    /// List the latest entries
    Timeline,
    /// Erase one entry
    Forget { id: String },
    /// Count the entries
    Status,
    /// Print this project's entries and yours as JSON lines
    Export,
    /// Add the entries of an export
    Import { file: PathBuf },
    /// Offer the memory tools as an MCP server on stdin and stdout
    Serve,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .ok_or("expected NAME=VALUE")
}
