//! Tests on real folders.

#![allow(clippy::unwrap_used)]

mod paths;
mod scratch;
mod transactions;
