//! `deepreef completions`.

use std::io;

use clap::CommandFactory;
use clap_complete::Shell;

use crate::args::Cli;
use crate::failure::{Failure, Result};
use crate::terminal;

/// The script for `shell`, or with none the man page.
pub fn run(shell: Option<Shell>) -> Result {
    // Buffered, as the generator panics on a closed pipe.
    let (mut command, mut text) = (Cli::command(), Vec::new());
    match shell {
        Some(shell) => clap_complete::generate(shell, &mut command, "deepreef", &mut text),
        None => clap_mangen::Man::new(command).render(&mut text).map_err(Failure::failed)?,
    }
    terminal::write(io::stdout(), &String::from_utf8_lossy(&text));
    Ok(())
}
