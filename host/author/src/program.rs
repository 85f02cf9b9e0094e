//! Installing a language's own tools. None of this runs a project's code, so it is not jailed.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::error::{AuthorError, Result, at};

/// Standard output is the caller's, so the program's goes to standard error. `remedy` says how to
/// get the program.
pub fn run(command: &mut Command, remedy: &'static str) -> Result<()> {
    let program = command.get_program().to_string_lossy().into_owned();
    match command.stdin(Stdio::null()).stdout(io::stderr()).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(AuthorError::Failed { program, status }),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Err(AuthorError::Missing { program, remedy })
        }
        Err(error) => Err(at(Path::new(&program))(error)),
    }
}

/// A line among the compiler's.
pub fn announce(line: impl Display) {
    writeln!(io::stderr(), "{}", deepreef_protocol::inert(&line.to_string())).ok();
}
