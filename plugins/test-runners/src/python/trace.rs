//! Runs pytest or unittest under `tracer.py`, and reads what that prints.

use deepreef_sdk::test_runner::LineCoverage;

use super::invocation::{Invocation, Runner};
use crate::command::Command;
use crate::details::frame;
use crate::pattern::number;

const TRACER: &str = include_str!("tracer.py");

pub fn trace(command: &Command, failing: &[String]) -> Option<Command> {
    let invocation = Invocation::of(command).filter(|_| !failing.is_empty())?;
    let runner = match invocation.runner {
        Runner::Pytest => "pytest",
        Runner::Unittest => "unittest",
        Runner::Django => return None,
    };
    let failing = serde_json::to_string(failing).ok()?;
    Some(invocation.interpreter.with(["-c", TRACER, runner, &failing]).with(invocation.arguments))
}

pub fn read_trace(output: &str) -> Vec<LineCoverage> {
    let rows = output
        .lines()
        .filter_map(|line| pattern!(r"^covered (\d+) (\d+) (.+):(\d+)$").groups(line));
    rows.filter_map(|[failing, passing, path, line]| {
        Some(LineCoverage {
            location: frame(path, line)?,
            failing: number(failing),
            passing: number(passing),
        })
    })
    .collect()
}
