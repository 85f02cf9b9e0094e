//! `deepreef plugin`. Only the user runs these: no tool or command can reach the state folder.

mod call;
mod consent;
mod dev;
mod install;
mod pack;
pub mod rights;
mod show;
mod source;

use std::{fs, io};

use deepreef_runtime::{Record, Shelf};

use crate::args::{FetchArgs, PluginCommand};
use crate::failure::{Failure, Result};
use crate::place::Place;
use crate::roster::Roster;
use crate::terminal::{note, say};
use source::Source;

pub async fn run(place: &Place, command: PluginCommand) -> Result {
    let (roster, here) = (&Roster::new(place), &place.workspace);
    let installer = |grant| install::Installer { place, roster, grant };
    let placed = |fetch: FetchArgs| FetchArgs {
        manifest: fetch.manifest.map(|file| here.join(file)),
        ..fetch
    };
    match command {
        PluginCommand::Author(command) => super::author::run(place, command).await,
        PluginCommand::Install { source: Some(source), fetch, grant } => {
            installer(grant).install(Source::within(here, &source)?, &placed(fetch)).await
        }
        PluginCommand::Install { source: None, grant, .. } => installer(grant).wanted().await,
        PluginCommand::Update { name, source, fetch, grant } => {
            installer(grant).update(&name, source.as_deref(), &placed(fetch)).await
        }
        PluginCommand::Grant { name, grant } => installer(grant).regrant(&name),
        PluginCommand::Dev { folder, grant } => {
            dev::run(installer(grant), &here.join(folder)).await
        }
        PluginCommand::Call { name, tool, json, mode } => {
            call::run(place, mode, &name, tool, &json).await
        }
        PluginCommand::Inspect { plugin, fetch } => {
            show::inspect(place, roster, &plugin, &placed(fetch)).await
        }
        PluginCommand::List => show::list(place, roster),
        PluginCommand::Enable { name } => switch(place, roster, name, true),
        PluginCommand::Disable { name } => switch(place, roster, name, false),
        PluginCommand::Remove { name, data } => remove(roster, &name, data),
        PluginCommand::Push { path, reference } => source::push(&here.join(path), &reference).await,
        PluginCommand::Pack { folder, name, output } => pack::run(here, &folder, name, output),
    }
}

fn installed<'a>(roster: &'a Roster, name: &str) -> Result<(&'a Shelf, Record)> {
    roster.find(name)?.ok_or_else(|| {
        Failure::usage(format!(
            "no installed plugin is named {name}; a built-in one can only be disabled"
        ))
    })
}

fn unknown(name: &str) -> Failure {
    Failure::usage(format!("no plugin is named {name}; `deepreef plugin list` names them"))
}

fn switch(place: &Place, roster: &Roster, name: String, is_enabled: bool) -> Result {
    roster.read(&place.config()?.config, note)?.named(&name).ok_or_else(|| unknown(&name))?;
    let switched = roster.user.change(|index| match is_enabled {
        true => index.disabled.remove(&name),
        false => index.disabled.insert(name.clone()),
    });
    switched.map_err(Failure::failed)?;
    say(format_args!("{name} is {}.", if is_enabled { "enabled" } else { "disabled" }));
    Ok(())
}

fn remove(roster: &Roster, name: &str, with_data: bool) -> Result {
    let (shelf, record) = installed(roster, name)?;
    let data = roster.folders.data(&record.terms.data);
    if with_data {
        match fs::remove_dir_all(&data) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                return Err(Failure::failed(format!("cannot delete {}: {error}", data.display())));
            }
            _ => {}
        }
    }
    shelf.remove(name).map_err(Failure::failed)?;
    roster.user.change(|index| index.disabled.remove(name)).map_err(Failure::failed)?;
    roster.folders.discard_assets(&record.descriptor);
    say(format_args!("Removed {name}."));
    if data.exists() {
        say(format_args!("Its data stays in {}, which you can delete.", data.display()));
    }
    Ok(())
}
