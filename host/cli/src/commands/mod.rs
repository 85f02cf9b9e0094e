//! Every subcommand but `run`, one to a file.

mod author;
pub mod check;
pub mod completions;
pub mod config;
pub mod doctor;
pub mod eval;
pub mod login;
pub mod mcp;
pub mod memory;
pub mod models;
pub mod plugin;
pub mod session;
pub mod trust;
pub mod undo;
mod workshop;
