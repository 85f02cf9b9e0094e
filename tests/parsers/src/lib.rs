//! What must hold of each parser for any input. `tests/seeded.rs` and `fuzz/` feed the same checks.
//!
//! The parsers are private to crates that need wasmtime, TLS or the plugin bindings, all slow to
//! build for a fuzzer. So their sources are included here, under the names that they expect.

#![allow(clippy::unwrap_used, reason = "a panic is how a check fails")]
#![allow(dead_code, unused_imports, reason = "only part of each included module is called")]

pub mod invariants;

#[path = "../../../host/provider/src/dialect.rs"]
mod dialect;
#[path = "../../../host/provider/src/failure.rs"]
mod failure;
#[path = "../../../host/provider/src/leak/mod.rs"]
mod leak;
#[path = "../../../host/provider/src/reply/mod.rs"]
mod reply;
#[path = "../../../host/provider/src/workaround.rs"]
mod workaround;
use dialect::Dialect;

#[path = "../../../host/engine/src/agent/arguments.rs"]
mod arguments;
#[path = "../../../host/engine/src/context/mod.rs"]
mod context;
#[path = "../../../host/engine/src/store/lines.rs"]
mod lines;
#[path = "../../../host/engine/src/store/replay.rs"]
mod replay;

#[path = "../../../plugins/files/src/document.rs"]
mod document;
#[path = "../../../plugins/files/src/excerpt.rs"]
mod excerpt;
#[path = "../../../plugins/files/src/matching.rs"]
mod matching;
#[path = "../../../plugins/files/src/patch/mod.rs"]
mod patch;

#[path = "../../../host/runtime/src/manifest.rs"]
mod manifest;

mod errors;
use errors::{Failure, FailureKind, PluginError, Result};
extern crate self as deepreef_sdk;
