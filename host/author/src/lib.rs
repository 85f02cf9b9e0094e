//! Makes and builds plugin projects, with the SDK that matches this binary.
//!
//! A project is a folder with a `plugin.toml`. Whatever its language, it builds to `NAME.wasm` in
//! that folder. Whatever runs its code runs in the jail.

mod carried;
mod error;
mod jailed;
mod program;
mod project;
mod rust;
mod scaffold;
mod script;

pub use error::AuthorError;
pub use jailed::Builder;
pub use project::{artifact, build, last_change};
pub use scaffold::{Language, create};
