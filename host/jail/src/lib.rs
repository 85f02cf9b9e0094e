//! Starts, confines and ends processes.
//!
//! WASM confines a tool but not the programs it starts, so every one of them is started here.
//! The agent's side decides what a command may reach, as a set of path rules. A helper, which is
//! this same executable started again, enforces the rules with what the system offers and sees to
//! it that no process is left behind. `docs/jail.md` lists the promises.

mod cargo;
mod child;
mod connection;
mod environment;
mod error;
mod explain;
mod gaps;
mod git;
mod helper;
mod home;
mod jail;
mod layout;
mod policy;
mod roots;
mod rules;
mod seatbelt;
mod setup;
mod spec;
mod temp;
mod wire;

pub use child::Child;
pub use connection::this_executable;
pub use error::JailError;
pub use helper::run_helper_if_asked;
pub use jail::Jail;
pub use layout::{Layout, Tier, View};
pub use spec::{Spec, Stdio};
pub use temp::remove as remove_folder;
