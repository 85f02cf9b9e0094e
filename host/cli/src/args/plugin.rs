//! The arguments of `deepreef plugin`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use deepreef_config::Digest;
use deepreef_protocol::{HookPoint, Mode};
use deepreef_runtime::{Manifest, RightKind};

use super::{AuthorCommand, one_of};

#[derive(Subcommand)]
pub enum PluginCommand {
    #[command(flatten)]
    Author(AuthorCommand),
    /// Show what a plugin asks for, then install it
    Install {
        /// A .wasm file, a built project, an https:// URL or oci://REGISTRY/NAME:TAG
        /// [default: the plugins that this project wants]
        source: Option<String>,
        #[command(flatten)]
        fetch: FetchArgs,
        #[command(flatten)]
        grant: GrantArgs,
    },
    /// Install a plugin's next version, and ask only about what it wants besides
    Update {
        name: String,
        /// By default, where it came from
        source: Option<String>,
        #[command(flatten)]
        fetch: FetchArgs,
        #[command(flatten)]
        grant: GrantArgs,
    },
    /// Narrow an installed plugin's grant, or widen it again
    Grant {
        name: String,
        #[command(flatten)]
        grant: GrantArgs,
    },
    /// Build and install a project whenever it is saved; running agents pick it up
    Dev {
        #[arg(default_value = ".")]
        folder: PathBuf,
        #[command(flatten)]
        grant: GrantArgs,
    },
    /// Call a tool in this folder, without a model
    Call {
        name: String,
        tool: String,
        /// The arguments
        #[arg(default_value = "{}")]
        json: String,
        /// What may happen without asking, as for `run`
        #[arg(long, value_parser = one_of::<Mode>(Mode::ALL.map(Mode::name)))]
        mode: Option<Mode>,
    },
    /// Show what a plugin may do and what it offers
    Inspect {
        /// A plugin's name, or a source as for `install`
        plugin: String,
        #[command(flatten)]
        fetch: FetchArgs,
    },
    /// List the plugins and their tools
    List,
    /// Load a disabled plugin again
    Enable { name: String },
    /// Stop loading a plugin, and keep its grant and data
    Disable { name: String },
    /// Remove an installed plugin
    Remove {
        name: String,
        /// Delete its data too
        #[arg(long)]
        data: bool,
    },
    /// Publish a plugin to an OCI registry
    Push {
        /// A .wasm file or a built project
        path: PathBuf,
        #[arg(value_name = "oci://REGISTRY/NAME:TAG")]
        reference: String,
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
}

#[derive(Args, Default)]
pub struct FetchArgs {
    /// Refuse a .wasm file with any other SHA-256; a URL needs this
    #[arg(long, value_name = "sha256:HEX")]
    pub digest: Option<Digest>,
    /// The plugin.toml of an Extism module, which carries none
    #[arg(long, value_name = "FILE")]
    pub manifest: Option<PathBuf>,
}

#[derive(Args)]
pub struct GrantArgs {
    /// Grant nothing of this kind (repeatable)
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = kind)]
    pub without: Vec<RightKind>,
    /// Of this kind grant only this, as in read=docs (repeatable)
    #[arg(long, value_name = "KIND=ITEM", value_parser = item)]
    pub only: Vec<(RightKind, String)>,
    /// Grant again all that it asks for of this kind (repeatable)
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = kind)]
    pub with: Vec<RightKind>,
    /// Do not ask
    #[arg(long)]
    pub yes: bool,
}

fn kind(text: &str) -> Result<RightKind, serde_json::Error> {
    serde_json::from_value(text.into())
}

fn item(text: &str) -> Result<(RightKind, String), String> {
    let (name, item) = text.split_once('=').ok_or("expected KIND=ITEM")?;
    match kind(name).map_err(|error| error.to_string())? {
        RightKind::Hooks => serde_json::from_value::<HookPoint>(item.into())
            .map(|_| (RightKind::Hooks, item.to_owned()))
            .map_err(|error| error.to_string()),
        RightKind::Read | RightKind::Write if !Manifest::is_inside(item) => {
            Err("the path is not inside the workspace".to_owned())
        }
        kind if kind.has_items() => Ok((kind, item.to_owned())),
        kind => Err(format!("{kind} is granted whole or not at all; see --without")),
    }
}
