//! Tests on real folders.

#![allow(clippy::unwrap_used)]

mod paths;
mod scratch;
mod secrets;
mod transactions;
mod watching;
