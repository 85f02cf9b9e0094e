//! Write deepreef plugins in Rust. The built-in plugins use nothing else.
//!
//! A plugin is a `cdylib` built for `wasm32-wasip2`, with a `plugin.toml` beside its `Cargo.toml`
//! that says what it may touch. A tool is a function of one struct:
//!
//! ```
//! use deepreef_sdk::{Result, tool, workspace};
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Arguments {
//!     path: String,
//! }
//!
//! /// Give a file's size in bytes.
//! #[tool(read_only)]
//! fn file_size(arguments: Arguments) -> Result<String> {
//!     Ok(workspace::stat(&arguments.path)?.size.to_string())
//! }
//! ```
//!
//! [`plugin!`] then exports it: `deepreef_sdk::plugin!(tools: [file_size]);`

pub mod content;
mod export;
mod failure;
pub mod hooks;
mod last_words;
pub mod memory;
mod scanner;
mod schema;
mod tool;

#[doc(hidden)]
pub mod bindings;

pub use bindings::deepreef::plugin::{context, declared, http, log, process, session, workspace};
/// Makes a function a tool. Its name is the tool's name, its doc comment the description, and its
/// one argument gives the schema. `#[tool(read_only)]` gives up writing, and may run beside others.
pub use deepreef_sdk_macros::tool;
pub use failure::{Failure, FailureKind, Result};
pub use last_words::LastWords;
pub use scanner::{Found, Scanner};
pub use tool::{Router, Tool};

/// The user's `[settings.NAME]` table for this plugin.
pub fn settings<T: serde::de::DeserializeOwned>() -> Result<T> {
    serde_json::from_str(&context::settings()).map_err(|error| {
        FailureKind::Failed
            .because(format!("This plugin's [settings] table in the config is wrong: {error}."))
    })
}

/// The workspace's path as the programs that a plugin starts see it. In locked mode it may be a copy's.
pub fn jailed_workspace() -> String {
    context::real_path(".").unwrap_or_else(context::workspace_path)
}

#[doc(hidden)]
pub mod glue {
    pub use crate::scanner::scan;
    pub use crate::tool::{call, describe, unknown};
}
