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
    #[error("it imports {import}, which needs {line} in its manifest")]
    Undeclared { import: String, line: &'static str },
    #[error("it imports {0}, and this host offers WASI 0.2 and {offered}", offered = crate::linker::OFFERED)]
    UnknownImport(String),
    #[error("its tool {tool:?} {problem}")]
    BadTool { tool: String, problem: &'static str },
    #[error("its {what} {name} is taken by the plugin {owner}")]
    Taken { what: &'static str, name: String, owner: String },
    #[error("its record cannot be read ({0}); install it again")]
    BadRecord(String),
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
