//! The terminal client, as a user meets it.

mod commands;
mod driver;
mod runs;
mod terminal;
