//! Long-term memory: the functions reach the user's backend, and [`Backend`] is how to be one.

#[cfg(target_family = "wasm")]
pub use crate::bindings::deepreef::plugin::memory::*;
pub use crate::bindings::deepreef::plugin::memory_types::{Draft, Entry, Scope, Stats};
/// Name the type under `memory:` in [`plugin!`](crate::plugin).
pub use crate::bindings::memory::exports::deepreef::plugin::memory::Guest as Backend;
#[cfg(not(target_family = "wasm"))]
pub use crate::testing::memory::*;
