//! Finds a project's tests, and reads what their runners print.
//!
//! The plugin runs nothing. It turns files into shell lines and output into reports, and the host
//! runs what lies between:
//!
//! - A **suite** is a shell line that runs the tests. Each language's `find` proposes some from a
//!   shallow listing of the [`Project`].
//! - A **report** is what one run showed. The command is not known when its output is read, since
//!   `make test` may start anything. So each runner's `read` recognises its own format, and
//!   [`report`] adds up the results.
//! - A **failure** is a test that failed, or a **build error** that kept tests from running. Its
//!   name holds no line number, so that the host can compare runs before and after an edit. Its
//!   message is short, because a small model reads it.
//! - To **narrow** a command is to make it run fewer tests, and to **trace** it is to make it print
//!   the lines that they run. Both rewrite only a simple [`Command`], and give `None` in doubt.
//!
//! Output is untrusted, and may end anywhere. A name taken from it is quoted before it enters a
//! command.

#[macro_use]
mod pattern;

mod cargo;
mod command;
mod compiler;
mod details;
mod go;
mod javascript;
mod make;
mod missing;
mod name;
mod project;
mod python;
mod related;
mod report;
#[cfg(test)]
mod tests;

use deepreef_sdk::Result;
use deepreef_sdk::test_runner::{LineCoverage, Report, Selection, Suite, TestRunner};

use crate::command::Command;
use crate::project::Project;

struct TestRunners;

impl TestRunner for TestRunners {
    fn find() -> Result<Vec<Suite>> {
        let project = Project::list()?;
        // A manifest says more about a project than a stray script named like a test does.
        let finders = if python::has_manifest(&project) {
            [cargo::find, go::find, python::find, javascript::find, make::find]
        } else {
            [cargo::find, go::find, javascript::find, python::find, make::find]
        };
        Ok(finders.iter().flat_map(|find| find(&project)).collect())
    }

    fn read_report(output: String) -> Result<Option<Report>> {
        Ok(report::read(&output))
    }

    fn narrow(command: String, selection: Selection) -> Result<Option<String>> {
        let (Selection::Tests(items) | Selection::Files(items)) = &selection;
        let Some(command) = Command::parse(&command).filter(|_| !items.is_empty()) else {
            return Ok(None);
        };
        let narrowers = [python::narrow, javascript::narrow, cargo::narrow, go::narrow];
        Ok(narrowers.iter().find_map(|narrow| narrow(&command, &selection)?.to_shell_line()))
    }

    fn trace(command: String, failing: Vec<String>) -> Result<Option<String>> {
        let traced = Command::parse(&command).and_then(|command| python::trace(&command, &failing));
        Ok(traced.and_then(|command| command.to_shell_line()))
    }

    fn read_trace(output: String) -> Result<Vec<LineCoverage>> {
        Ok(python::read_trace(&output))
    }
}

deepreef_sdk::plugin!(test_runner: TestRunners);
