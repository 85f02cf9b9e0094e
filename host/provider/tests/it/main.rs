//! The client, through its public API, against scripted servers on loopback.

#![allow(clippy::unwrap_used, reason = "clippy exempts test functions but not their helpers")]

mod discovery;
mod errors;
mod leaks;
mod live;
mod proxy;
mod requests;
mod server;
mod streams;
mod support;
