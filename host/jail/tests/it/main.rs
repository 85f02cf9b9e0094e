//! One test for each promise in `docs/jail.md`, run on every kind of jail that makes it.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

#[cfg(target_os = "linux")]
mod linux;

fn main() {
    deepreef_jail::run_helper_if_asked();
    #[cfg(target_os = "linux")]
    linux::main();
}
