//! Python: pytest, unittest, Django's runner, and scripts of assertions.

mod find;
mod invocation;
mod narrow;
pub mod pytest;
mod trace;
mod traceback;
pub mod unittest;

use deepreef_sdk::test_runner::Report;
pub use find::{find, has_manifest};
pub use narrow::narrow;
pub use trace::{read_trace, trace};
pub use traceback::read_uncaught;

use crate::name::file_name;
use crate::pattern::tally;
use crate::report;

/// Reads a run that printed only one character for each test, as pytest and unittest both do
/// until their last test ends.
pub fn read_progress(lines: &[&str]) -> Option<Report> {
    let progress = pattern!(r"^([.FEsxXu]+)(?: +\[ *\d+%\])?$");
    let marks: Vec<_> = lines.iter().map(|line| progress.group(line)).collect::<Option<_>>()?;
    (!marks.is_empty()).then(|| report::of(tally(marks.concat().matches('.')), Vec::new()))
}

fn is_test_file(path: &str) -> bool {
    let name = file_name(path);
    name.ends_with(".py")
        && pattern!(r"^(?:tests?|test_.*|test[A-Z].*|.*_tests?)\.py$").is_match(name)
}
