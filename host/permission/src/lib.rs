//! Allow, ask or deny, as a pure function.
//!
//! [`Policy::decide`] weighs one [`Request`] against the plugin's [`Grant`], the mode and the
//! [`Rule`]s. The caller finds the facts (real paths, secrets, links), asks the user and stores the
//! answers. Nothing here touches the world.

mod commands;
mod decision;
mod declared;
mod files;
mod grant;
mod pattern;
mod policy;
mod rule;
mod shell;

pub use decision::{Access, Decision, Effect, Program, Request, WrittenPath};
pub use declared::Declared;
pub use grant::{Grant, path_contains};
pub use pattern::wildcard;
pub use policy::{Confinement, Policy};
pub use rule::{Rule, RuleError};
