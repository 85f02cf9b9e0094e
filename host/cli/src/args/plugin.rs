//! The arguments of `deepreef plugin`.

use std::path::PathBuf;

use clap::Subcommand;

#[derive(Subcommand)]
pub enum PluginCommand {
    #[command(flatten)]
    Author(super::AuthorCommand),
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
