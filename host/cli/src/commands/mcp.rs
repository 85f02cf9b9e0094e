//! `deepreef mcp`.

use deepreef_config::{CommandLine, Declared, needs_network, save_server};
use deepreef_protocol::{DeclaredKind, Declarer};

use crate::args::{McpCommand, McpServer};
use crate::failure::{Failure, Result};
use crate::place::Place;
use crate::roster::Roster;
use crate::terminal::{confirm, note, say};

pub fn run(place: &Place, command: McpCommand) -> Result {
    match command {
        McpCommand::Add(server) => add(place, *server)?,
        McpCommand::List => {
            let (loaded, roster) = (place.config()?, Roster::new(place));
            let all = roster.declarations(&loaded, &roster.enabled(&loaded.config, note)?, note);
            for server in all.iter().filter(|declared| declared.kind == DeclaredKind::Mcp) {
                say(format_args!(
                    "{server}{}",
                    if server.declarer == Declarer::Project { " (the project's)" } else { "" }
                ));
            }
        }
        McpCommand::Remove { name } => {
            if !place.config_with(None)?.config.mcp.contains_key(&name) {
                return Err(Failure::usage(format!("your config has no [mcp.{name}]")));
            }
            save_server(&place.home, &name, None)?;
        }
    }
    Ok(())
}

fn add(place: &Place, server: McpServer) -> Result {
    let McpServer { name, url, env, header, write, network, yes, command } = server;
    if place.config_with(None)?.config.mcp.contains_key(&name) {
        return Err(Failure::usage(format!(
            "your config has [mcp.{name}] already; `deepreef mcp remove {name}` drops it"
        )));
    }
    let entry = Declared {
        network: network || command.first().is_some_and(|program| needs_network(program)),
        command: (!command.is_empty()).then_some(CommandLine::Argv(command)),
        url,
        env: env.into_iter().collect(),
        headers: header.into_iter().collect(),
        write,
        ..Declared::default()
    };
    say(entry.clone().declare(DeclaredKind::Mcp, &name, false).map_err(Failure::usage)?);
    confirm("Add it?", yes)?;
    Ok(save_server(&place.home, &name, Some(&entry))?)
}
