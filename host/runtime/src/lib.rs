//! Loads, links and limits plugins. No other crate knows wasmtime.
//!
//! A plugin is compiled once, when it is built in or installed, and its tools are described then.
//! Start-up reads only those descriptions; native code is mapped on a plugin's first call.

mod assets;
mod bindings;
mod compile;
mod content;
mod declarations;
mod error;
mod extism;
mod folders;
mod hooks;
mod host;
mod imports;
mod instance;
mod interfaces;
mod linker;
mod manifest;
mod names;
mod narrowing;
mod parsers;
mod plugin;
mod shelf;
mod test_runners;
mod toolbox;
mod unit;
mod watchdog;

pub use assets::pack;
pub use compile::{Compiled, Descriptor, compile, compiler_id};
pub use error::PluginError;
pub use extism::compile_extism;
pub use folders::Folders;
pub use hooks::Unattended;
pub use host::{HeldSecret, Setup};
pub use instance::Limits;
pub use interfaces::{EXPORTS, interfaces};
pub use manifest::{Manifest, SECTION as MANIFEST_SECTION};
pub use names::Names;
pub use narrowing::{Narrowing, RightKind};
pub use plugin::Plugin;
pub use shelf::{Index, MAX_WASM_BYTES, Record, Shelf, Stamp, Terms, read_wasm};
pub use toolbox::PluginToolbox;
