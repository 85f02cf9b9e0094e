//! Why a plugin cannot be used.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum PluginError {
    #[error("it is not a WebAssembly component: {0}")]
    NotAComponent(String),
    #[error("it is larger than the limit of {0} MiB")]
    TooLarge(u64),
    #[error("it has no `{}` section; `deepreef_sdk::plugin!` adds one", crate::manifest::SECTION)]
    NoManifest,
    #[error("its manifest is invalid: {0}")]
    BadManifest(String),
    #[error("the files that it carries cannot be used: {0}")]
    BadAssets(String),
    #[error("it cannot describe its content: {0}")]
    BadContent(String),
    #[error("The servers and hooks of {plugin} cannot be used: {why}.")]
    BadDeclarations { plugin: String, why: String },
    #[error("it imports {import}, which needs {line} in its manifest")]
    Undeclared { import: String, line: &'static str },
    #[error("it {verb} {name}, and this host offers {}", crate::interfaces::OFFERED)]
    UnknownInterface { verb: &'static str, name: String },
    #[error("{0}. It may be built for a later deepreef; this host offers {offered}", offered = crate::interfaces::OFFERED)]
    Unlinkable(String),
    #[error("it exports none of tools, content, hooks and memory")]
    Useless,
    #[error("its manifest has `{key}`, but it does not export `{export}`")]
    NotExported { key: &'static str, export: &'static str },
    #[error("its tools, rules and other descriptions are larger than the limit of {0} MiB")]
    TooWordy(usize),
    #[error("its tool {tool:?} {problem}")]
    BadTool { tool: String, problem: &'static str },
    #[error(
        "its {what} {name} is taken by the plugin {owner}, which `deepreef plugin inspect {owner}` shows"
    )]
    Taken { what: &'static str, name: String, owner: String },
    #[error("it has been updated or removed; that takes effect with the user's next message")]
    Replaced,
    #[error("its file is not the one that was installed; install it again")]
    Altered,
    #[error(transparent)]
    Stored(#[from] deepreef_config::ConfigError),
    #[error(transparent)]
    Extism(#[from] deepreef_extism::ExtismError),
    #[error("{0:#}")]
    Wasm(wasmtime::Error),
    #[error("cannot use {}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
}

impl From<wasmtime::Error> for PluginError {
    fn from(error: wasmtime::Error) -> Self {
        Self::Wasm(error)
    }
}

pub fn at(path: &Path) -> impl FnOnce(io::Error) -> PluginError {
    move |source| PluginError::Io { path: path.to_owned(), source }
}
