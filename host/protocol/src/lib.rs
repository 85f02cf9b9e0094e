//! The vocabulary that every other crate shares: plain types, no I/O.
//!
//! Clients send [`Operation`]s and receive [`Event`]s. The engine reaches the outside through two
//! ports, [`Model`] and [`Toolbox`], so it needs neither an HTTP client nor a WebAssembly runtime.

mod approval;
mod message;
mod model;
mod secret;
mod tool;

pub use approval::*;
pub use futures_util::future::BoxFuture;
pub use message::*;
pub use model::*;
pub use secret::*;
pub use tokio_util::sync::CancellationToken;
pub use tool::*;
