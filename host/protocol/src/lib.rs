//! The vocabulary that every other crate shares: plain types, no I/O.
//!
//! Clients send [`Operation`]s and receive [`Update`]s, most of which are [`Event`]s.
//! The engine reaches the outside through ports ([`Model`], [`Toolbox`], [`Workbench`], [`Parsers`]
//! and [`TestRunners`]), so it needs neither an HTTP client nor a WebAssembly runtime.

mod agent;
mod approval;
mod credentials;
mod event;
mod extension;
mod gap;
mod goal;
mod guided;
mod message;
mod model;
mod network;
mod operation;
mod parser;
mod receipt;
mod remark;
mod secret;
mod session;
mod test_runner;
mod text;
mod tool;
mod update;
mod workbench;
mod workflow;

pub use agent::*;
pub use approval::*;
pub use credentials::*;
pub use event::*;
pub use extension::*;
pub use futures_util::future::BoxFuture;
pub use gap::*;
pub use goal::*;
pub use guided::*;
pub use message::*;
pub use model::*;
pub use network::*;
pub use operation::*;
pub use parser::*;
pub use receipt::*;
pub use remark::*;
pub use secret::*;
pub use session::*;
pub use test_runner::*;
pub use text::*;
pub use tokio_util::sync::CancellationToken;
pub use tool::*;
pub use update::*;
pub use workbench::*;
pub use workflow::*;
