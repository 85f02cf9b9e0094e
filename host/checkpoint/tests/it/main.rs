//! Tests on real folders, with real commands, kills and mounts.

#![allow(clippy::unwrap_used)]

mod kills;
mod private;
mod properties;
mod scratch;
mod storage;
mod undo;
