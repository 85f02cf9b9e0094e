//! The terminal client, as a user meets it.

mod chinese;
mod commands;
pub mod driver;
mod runs;
mod terminal;
