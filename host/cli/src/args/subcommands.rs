//! The arguments of the smaller subcommands.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};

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
