//! All that touches the world for a plugin: files, processes, HTTP and checkpoints.
//!
//! A [`World`] lasts for a session. Each tool call gets a [`Call`], which carries the plugin's
//! authority, and each effect of a call passes the one gate in `gate.rs`, on its real path or argv.

mod bench;
mod call;
mod declared;
mod error;
mod files;
mod gate;
mod http;
mod process;
mod protected;
mod world;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use bench::Bench;
pub use call::{Aftermath, Authority, Call};
pub use deepreef_tree::{Digest, Kind};
pub use error::WorldError;
pub use files::{Edit, Entry, Finding, Hit, OpenFile, Piece, ScanReport, Scanner, Selection};
pub use http::{HttpRequest, NamedOrigin, Response};
pub use process::{Channel, Command, Conversation, JobReport, Output, Program, Readiness};
pub use world::{Setup, World, history, private_folder, real_tree, secrets};

/// No lock here guards state that a panic could leave half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
