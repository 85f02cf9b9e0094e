//! The arguments of the `deepreef plugin` commands that make a plugin.

use clap::Subcommand;

#[derive(Subcommand)]
pub enum AuthorCommand {}
