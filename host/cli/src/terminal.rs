//! All that is printed passes through here, so text from a model or a file stays text.

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::os::fd::AsRawFd;

pub use deepreef_protocol::inert;
use rustix::termios::{QueueSelector, tcflush};

use crate::failure::{Exit, Failure, Result};

/// A closed pipe is not an error: the reader has seen enough. But a result that did not fit in its
/// file must not pass for whole, and to exit is safe at any moment, as a kill is.
pub fn write(mut stream: impl Write + AsRawFd, text: &str) {
    if let Err(error) = stream.write_all(text.as_bytes()).and_then(|()| stream.flush())
        && stream.as_raw_fd() == io::stdout().as_raw_fd()
        && matches!(
            error.kind(),
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge
        )
    {
        note(format_args!("deepreef: cannot write the output: {error}"));
        std::process::exit(Exit::Failed as i32);
    }
}

/// A line of a command's result.
pub fn say(line: impl Display) {
    write(io::stdout(), &inert(&format!("{line}\n")));
}

/// A line about the command's progress.
pub fn note(line: impl Display) {
    write(io::stderr(), &inert(&format!("{line}\n")));
}

pub fn is_attended() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Reads a line from the user. Keys pressed before the question appeared never answer it.
pub fn ask(question: &str) -> Option<String> {
    tcflush(io::stdin(), QueueSelector::IFlush).ok()?;
    write(io::stderr(), &inert(question));
    Some(io::stdin().lines().next()?.ok()?.trim().to_owned())
}

pub fn confirm(question: &str, already_agreed: bool) -> Result {
    if already_agreed {
        return Ok(());
    }
    if !is_attended() {
        return Err(Failure::needs_user(
            "nothing was changed: there is nobody to ask, and --yes was not given",
        ));
    }
    match ask(&format!("{question} [y/N] ")).map(|answer| answer.to_lowercase()).as_deref() {
        Some("y" | "yes") => Ok(()),
        _ => Err(Failure::needs_user("nothing was changed")),
    }
}
