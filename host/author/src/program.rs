//! Running a language's own tools, with all that they print shown to the author.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::error::{AuthorError, Result, at};

/// Standard output is the caller's, so the program's goes to standard error. `remedy` says how to
/// get the program.
pub fn run(command: &mut Command, remedy: &'static str) -> Result<()> {
    finish(command.stdout(io::stderr()), remedy).map(drop)
}

/// The program's standard output.
pub fn capture(command: &mut Command, remedy: &'static str) -> Result<String> {
    finish(command.stdout(Stdio::piped()), remedy)
}

fn finish(command: &mut Command, remedy: &'static str) -> Result<String> {
    let program = command.get_program().to_string_lossy().into_owned();
    match command.stdin(Stdio::null()).stderr(Stdio::inherit()).output() {
        Ok(output) if output.status.success() => {
            Ok(String::from_utf8_lossy(&output.stdout).into_owned())
        }
        Ok(output) => Err(AuthorError::Failed { program, status: output.status }),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Err(AuthorError::Missing { program, remedy })
        }
        Err(error) => Err(at(Path::new(&program))(error)),
    }
}

/// A line among the compiler's.
pub fn announce(line: impl Display) {
    writeln!(io::stderr(), "{line}").ok();
}
