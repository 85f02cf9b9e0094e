//! Teaching the host a test runner: how to find its tests, and how to read what it prints.

/// Name the type under `test_runner:` in [`plugin!`](crate::plugin).
pub use crate::bindings::test_runner::exports::deepreef::plugin::test_runner::Guest as TestRunner;
pub use crate::bindings::test_runner::exports::deepreef::plugin::test_runner::{
    LineCoverage, Location, Report, Selection, Suite, TestFailure,
};
