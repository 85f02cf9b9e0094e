//! All that touches the world for a plugin: files, processes, HTTP and checkpoints.
//!
//! A [`World`] lasts for a session. Each tool call gets a [`Call`], which carries the plugin's
//! authority, and each effect of a call passes the one gate in `gate.rs`, on its real path or argv.

mod bench;
mod call;
mod check;
mod declared;
mod error;
mod files;
mod gate;
mod http;
mod process;
mod protected;
mod scratch;
mod world;

pub use bench::Bench;
pub use call::{Aftermath, Authority, Call};
pub use deepreef_tree::{Digest, Kind};
pub use error::WorldError;
pub use files::{Edit, Entry, Finding, Hit, OpenFile, Piece, ScanReport, Scanner, Selection};
pub use http::{HttpRequest, NamedOrigin, Response};
pub use process::{Channel, Command, Conversation, JobReport, Output, Program, Readiness};
pub use protected::matches_anything;
pub use world::{Setup, World, history, private_folder, real_tree, secrets};
