//! Write deepreef plugins in Rust. The built-in plugins use nothing else.
//!
//! A plugin is a `cdylib` built for `wasm32-wasip2`, with a `plugin.toml` beside its `Cargo.toml`
//! that says what it may touch. A tool is a function of one struct:
//!
//! ```
//! use deepreef_sdk::{Result, input, tool, workspace};
//!
//! #[input]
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
//!
//! | To | See |
//! |---|---|
//! | Offer something | [`tool`], [`content`], [`hooks`], [`memory::Backend`], [`Scanner`], [`parser`], [`test_runner`] |
//! | Use the host | [`workspace`], [`process`], [`http`], [`session`], [`memory`], [`declared`] |
//! | Know where it runs | [`settings`], [`data_folder`], [`context`], [`log`] |
//! | Test it with `cargo test` | `testing`, which every target but WebAssembly has |

#![deny(missing_docs)]

/// Makes an interface's items a module's. Natively, the test kit's take the place of its functions
/// and resources.
macro_rules! import {
    ($interface:ident: $($replaced:ident),+) => {
        // Of some interfaces, nothing is left.
        #[allow(unused_imports)]
        pub use $crate::bindings::deepreef::plugin::$interface::*;
        #[cfg(not(target_family = "wasm"))]
        pub use $crate::testing::$interface::{$($replaced),+};
    };
}

pub mod content;
mod export;
mod failure;
pub mod hooks;
pub mod http;
mod last_words;
pub mod memory;
pub mod parser;
pub mod process;
mod scanner;
mod schema;
pub mod test_runner;
#[cfg(not(target_family = "wasm"))]
pub mod testing;
mod tool;
pub mod workspace;

#[doc(hidden)]
pub mod bindings;

/// Where the plugin is running. Needs nothing in the manifest.
pub mod context {
    import!(context: DataLock, is_cancelled, is_first_time, is_locked, lock_data, real_path,
        session_id, settings, was_sent_back, workspace_path);
}

/// A program or server that the user declared in config. Needs `serves` in the manifest.
pub mod declared {
    import!(declared: current, send, start, summary);
}

/// The host's diagnostic log. The model never sees it. Needs nothing in the manifest.
pub mod log {
    import!(log: write);
}

/// The session that called the tool. Needs `session = true` in the manifest.
pub mod session {
    import!(session: ask_user, call_tool, claim_goal, delegate, get_goal, load_skill, read_mail,
        send, set_todo, skills);
}

use std::path::PathBuf;
use std::time::Duration;

/// Lets a struct or an enum be read from JSON: a tool's arguments, [`settings`] or a server's reply.
/// The doc comments of its fields go into a tool's schema, and `#[serde(...)]` works on it.
///
/// It derives `Deserialize` and `JsonSchema`, without the plugin depending on their crates.
pub use deepreef_sdk_macros::input;
/// Makes a function a tool. Its name is the tool's name, its doc comment the description, and its
/// one argument gives the schema. `#[tool(read_only)]` gives up writing, and may run beside others.
pub use deepreef_sdk_macros::tool;
pub use failure::{Failure, FailureKind, Result};
pub use last_words::LastWords;
pub use scanner::{Found, Scanner};
pub use tool::{Router, Tool};
pub use {schemars, serde, serde_json};

/// The user's `[settings.NAME]` table for this plugin. Its keys go under `settings` in the manifest.
pub fn settings<T: serde::de::DeserializeOwned>() -> Result<T> {
    serde_json::from_str(&context::settings()).map_err(|error| {
        FailureKind::Failed
            .because(format!("This plugin's [settings] table in the config is wrong: {error}."))
    })
}

/// The plugin's own folder, for `std::fs`. It is there only with `data = true` in the manifest.
pub fn data_folder() -> PathBuf {
    cfg_select! {
        target_family = "wasm" => { PathBuf::from("/data") }
        _ => { testing::data_folder() }
    }
}

/// The workspace's path as the programs that a plugin starts see it. In locked mode it may be a copy's.
pub fn jailed_workspace() -> String {
    context::real_path(".").unwrap_or_else(context::workspace_path)
}

fn millis(time: Duration) -> u32 {
    time.as_millis().try_into().unwrap_or(u32::MAX)
}

#[doc(hidden)]
pub mod glue {
    pub use crate::scanner::scan;
    pub use crate::tool::{call, describe, unknown};
}
