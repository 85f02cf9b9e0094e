//! From a task to an ending that the host can vouch for.
//!
//! [`machine`] decides, without I/O, and [`driver`] does what it decides. One model working alone
//! goes through the same machine with the Supervisor's phases left out, so checks, protected files
//! and resuming work the same way in both.

mod brief;
mod changes;
mod check_scripts;
mod conduct;
mod driver;
mod guidance;
mod intake;
mod ledger;
mod machine;
mod perform;
mod project_tests;
pub mod replies;
mod side_effects;
mod survey;
mod test_edits;
#[cfg(test)]
mod tests;
mod tests_touched;

pub use machine::Workflow;
pub use perform::perform;
pub use tests_touched::judges_work;
