//! A folder on disk: confined access, atomic changes, watching and secret files.
//!
//! A *real path* is relative to the workspace and has no link, `.` or `..` in it. The empty path is
//! the workspace itself. [`Tree::resolve`] makes real paths, and everything else takes them.
//!
//! Every call blocks. Nothing here runs a program, because the folder may be untrusted.

mod attributes;
mod content;
mod crawl;
mod diff;
mod error;
mod events;
mod ignores;
mod journal;
mod parallel;
pub mod record;
mod repository;
mod resolve;
mod rest;
mod secrets;
mod stat;
mod steps;
mod tracked;
mod transaction;
mod tree;
mod watcher;

pub use content::{Content, Digest, Form, Version};
pub use crawl::Visitor;
pub use diff::unified_diff;
pub use error::{At, Error, Result};
pub use ignores::Ignores;
pub use journal::Journal;
pub use parallel::in_parallel;
pub use repository::git_config;
pub use secrets::Secrets;
pub use stat::{Kind, Stat};
pub use steps::{Step, TEMPORARY_PREFIX};
pub use transaction::{Change, Transaction};
pub use tree::Tree;
pub use watcher::{Scope, Sighting, Watcher};
