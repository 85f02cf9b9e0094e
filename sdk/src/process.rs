//! Other programs. Needs `[process]` in the manifest.
//!
//! A program starts in the workspace, in the jail, with no terminal and a scrubbed environment.
//! It gets no more than the plugin's own grant, and it never outlives the agent.

use std::time::Duration;

use crate::{FailureKind, Result};

import!(process: Child, Interest, poll, spawn, start, stop, wait);

/// Runs a program to its end, with no shell and no network, and gives what it printed on both
/// streams. Of more than 16 KiB, the middle is left out.
///
/// It is a failure, with that output in its message, if the program fails or outlasts `timeout`.
pub fn run(argv: &[&str], timeout: Duration) -> Result<String> {
    let name = argv.first().unwrap_or(&"");
    let program = Program::Argv(argv.iter().copied().map(str::to_owned).collect());
    let job = start(&Command { program, network: false, unconfined: false }, false)?;
    let JobReport { status, output, note } = wait(job, crate::millis(timeout))?;

    let Output { head, omitted, tail, .. } = output;
    let gap = if omitted > 0 { format!("\n[… {omitted} bytes cut]\n") } else { String::new() };
    let printed = format!("{head}{gap}{tail}");
    let (kind, ending) = match status {
        Status::Exited(0) => return Ok(printed),
        Status::Exited(code) => (FailureKind::Failed, format!("exited with status {code}")),
        Status::Signalled(signal) => (FailureKind::Failed, format!("was ended by signal {signal}")),
        Status::Running => {
            stop(job)?;
            (FailureKind::TimedOut, format!("was stopped after {timeout:?}"))
        }
    };
    let message = format!("{name} {ending}.\n{}\n{}", printed.trim_end(), note.unwrap_or_default());
    Err(kind.because(message.trim_end()))
}
