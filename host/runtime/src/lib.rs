//! Loads, links and limits plugins. No other crate knows wasmtime.
//!
//! A plugin is compiled once, when it is built in or installed, and its tools are described then.
//! Start-up reads only those descriptions; native code is mapped on a plugin's first call.

mod bindings;
mod compile;
mod error;
mod imports;
mod instance;
mod linker;
mod manifest;
mod plugin;
mod shelf;
mod toolbox;
mod watchdog;

pub use compile::{Compiled, Descriptor, compile};
pub use error::PluginError;
pub use instance::Limits;
pub use manifest::Manifest;
pub use plugin::Plugin;
pub use shelf::Shelf;
pub use toolbox::PluginToolbox;
