//! The port through which the engine finds a project's tests and reads their results.
//! `wit/test-runner.wit` has the details.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::BoxFuture;

/// The test-runner plugins. One that fails is taken to know nothing, and the next is asked.
pub trait TestRunners: Send + Sync {
    /// The ways to run the workspace's tests, best first.
    fn find(&self) -> BoxFuture<'_, Vec<Suite>>;

    fn read_report<'a>(&'a self, output: &'a str) -> BoxFuture<'a, Option<TestReport>>;

    /// `command`, changed to run only some of its tests.
    fn narrow<'a>(
        &'a self,
        command: &'a str,
        selection: TestSelection,
    ) -> BoxFuture<'a, Option<String>>;

    /// `command`, changed to print which lines the `failing` tests run.
    fn trace<'a>(&'a self, command: &'a str, failing: Vec<String>)
    -> BoxFuture<'a, Option<String>>;

    fn read_trace<'a>(&'a self, output: &'a str) -> BoxFuture<'a, Vec<LineCoverage>>;
}

/// A way to run a project's tests.
#[derive(Debug, Clone, PartialEq)]
pub struct Suite {
    pub command: String,
    /// A run that prints nothing for this long is taken to be in an endless loop.
    pub silence_limit: Duration,
}

/// Some of a suite's tests.
#[derive(Debug, Clone, PartialEq)]
pub enum TestSelection {
    /// By their names in a report.
    Tests(Vec<String>),
    /// Those that are about these files.
    Files(Vec<String>),
}

/// What one run of the tests showed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TestReport {
    pub passed: u32,
    pub failures: Vec<TestFailure>,
    /// The runner is not installed, or it found no test.
    pub is_unavailable: bool,
}

/// A test that failed, or an error that kept tests from being built or loaded.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TestFailure {
    /// The same in every run.
    pub name: String,
    pub is_build_error: bool,
    /// The test's own function or title.
    pub title: Option<String>,
    pub message: String,
    /// From the test inwards.
    pub frames: Vec<Location>,
    /// A name that was used and is not defined.
    pub missing: Option<String>,
}

/// A line of a file, as a runner printed it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Location {
    pub path: String,
    pub line: u32,
}

/// How many failing and other tests ran one line.
#[derive(Debug, Clone, PartialEq)]
pub struct LineCoverage {
    pub location: Location,
    pub failing: u32,
    pub passing: u32,
}

/// What is kept for a folder about the tests that run when a task has no check.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FolderTests {
    pub choice: TestChoice,
    /// The command that the host last found to work.
    pub found: Option<String>,
    /// The whole suite takes too long to run unasked.
    pub is_slow: bool,
}

/// Which tests the user wants run in a folder when a task has no check.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TestChoice {
    /// Those that the host finds.
    #[default]
    Auto,
    Off,
    Command(String),
}

impl TestChoice {
    /// Reads `auto`, `off` or a command. `None` if a shell would run nothing for it.
    pub fn parse(text: &str) -> Option<Self> {
        match text.trim() {
            "auto" => Some(Self::Auto),
            "off" => Some(Self::Off),
            command => (!crate::Check::is_blank(command)).then(|| Self::Command(command.into())),
        }
    }
}
