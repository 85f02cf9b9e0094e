//! `deepreef memory`: the `/memory` command outside a session.

mod server;

use std::fs::File;
use std::io::{self, IsTerminal};

use super::workshop::Workshop;
use crate::args::MemoryCommand;
use crate::failure::{Failure, Result};
use crate::place::Place;
use crate::task::read_up_to;
use crate::terminal::{self, say};

const IMPORT_MIB: u64 = 128;

pub async fn run(place: &Place, command: MemoryCommand) -> Result {
    let workshop = Workshop::open(place).await?;
    // Making text safe for a terminal would change it.
    let is_verbatim = matches!(command, MemoryCommand::Export) && !io::stdout().is_terminal();
    let arguments = match command {
        MemoryCommand::Save { user, text } => {
            format!("save {} {}", if user { "--user" } else { "--" }, text.join(" "))
        }
        MemoryCommand::Recall { id } => format!("recall {id}"),
        MemoryCommand::Search { query } => format!("search {}", query.join(" ")),
        MemoryCommand::Timeline => "timeline".to_owned(),
        MemoryCommand::Forget { id } => format!("forget {id}"),
        MemoryCommand::Status => "status".to_owned(),
        MemoryCommand::Export => "export".to_owned(),
        MemoryCommand::Import { file } => {
            let bytes =
                File::open(&file).and_then(|it| read_up_to(it, IMPORT_MIB)).map_err(|error| {
                    Failure::usage(format!("cannot read {}: {error}", file.display()))
                })?;
            let (lines, _, false) = encoding_rs::UTF_8.decode(&bytes) else {
                return Err(Failure::usage(format!("{} is not UTF-8 text", file.display())));
            };
            format!("import\n{lines}")
        }
        MemoryCommand::Serve => return server::serve(&workshop).await,
    };
    match workshop.command("memory", &arguments).await? {
        text if text.is_empty() => {}
        text if is_verbatim => terminal::write(io::stdout(), &(text + "\n")),
        text => say(text),
    }
    Ok(())
}
