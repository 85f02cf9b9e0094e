//! The real binary and real components, against a scripted model on loopback.
//!
//! Each test has its own home, workspace and server, and asserts on the requests that were sent and
//! the files that were left.

#![allow(clippy::unwrap_used)]

mod support;

mod acp;
mod architecture;
mod authoring;
mod commands;
mod completions;
mod config;
mod content;
mod context;
mod defaults;
mod documentation;
mod eval;
mod files;
mod goals;
mod guided;
mod headless;
mod hooks;
mod jail;
mod locked;
mod lsp;
mod mcp;
mod memory;
mod notebooks;
mod permissions;
mod plugins;
mod project_tests;
mod proof;
mod providers;
mod reports;
mod search;
mod sessions;
mod slips;
mod stepping;
mod stored_v1;
mod stress;
mod team;
mod trust;
mod tui;
mod undo;
mod web;
mod workflow;
