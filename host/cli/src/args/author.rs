//! The arguments of the `deepreef plugin` commands that make a plugin.

use std::path::PathBuf;

use clap::Subcommand;
use deepreef_author::Language;

use super::one_of;

#[derive(Subcommand)]
pub enum AuthorCommand {
    /// Make a project with one tool, in the new folder NAME
    New {
        name: String,
        /// The language to write it in
        #[arg(long, default_value = "rust", value_parser = one_of::<Language>(["rust", "js", "python"]))]
        lang: Language,
    },
    /// Build a project into NAME.wasm in its folder
    Build {
        /// By default the current one
        folder: Option<PathBuf>,
    },
}
