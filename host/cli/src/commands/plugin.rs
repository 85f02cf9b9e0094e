//! `deepreef plugin`.

use std::path::Path;

use deepreef_runtime::{Descriptor, Manifest, PluginError, Shelf};

use crate::args::PluginCommand;
use crate::failure::{Failure, Result};
use crate::place::Place;
use crate::service::wiring;
use crate::terminal::{confirm, note, say};

pub async fn run(place: &Place, command: PluginCommand) -> Result {
    let shelf = Shelf::new(place.home.plugins());
    match command {
        PluginCommand::Install { path, yes } => install(place, &shelf, &path, yes).await?,
        PluginCommand::List => wiring::plugins(&place.home, note)?
            .iter()
            .for_each(|plugin| say(summary(&plugin.descriptor))),
        PluginCommand::Remove { name } => {
            if !shelf.remove(&name).map_err(Failure::failed)? {
                return Err(Failure::usage(format!("no installed plugin is named {name}")));
            }
        }
    }
    Ok(())
}

async fn install(place: &Place, shelf: &Shelf, path: &Path, yes: bool) -> Result {
    let refused =
        |error: PluginError| Failure::failed(format!("cannot install {}: {error}", path.display()));
    let wasm = Shelf::read_wasm(path).map_err(refused)?;
    let manifest = Manifest::of(&wasm).map_err(refused)?;
    say(format_args!("{} {} asks to:", manifest.name, manifest.version));
    requests(&manifest).iter().for_each(|request| say(format_args!("  {request}")));
    confirm("Install it?", yes)?;

    let compiled = deepreef_runtime::compile(&wasm, None).await.map_err(refused)?;
    let mut others = wiring::plugins(&place.home, note)?;
    others.retain(|other| other.is_built_in() || other.name() != manifest.name);
    compiled.descriptor.check_against(&others).map_err(refused)?;
    shelf.install(&wasm, &compiled).map_err(refused)?;
    say(format_args!("Installed {}", summary(&compiled.descriptor)));
    Ok(())
}

fn summary(Descriptor { manifest, tools, .. }: &Descriptor) -> String {
    let tools: Vec<_> = tools.iter().map(|tool| tool.name.as_str()).collect();
    format!("{} {}: {}", manifest.name, manifest.version, tools.join(", "))
}

/// What a plugin may do, in plain words.
pub fn requests(manifest: &Manifest) -> Vec<String> {
    let grant = manifest.grant();
    let listed = |verb: &str, items: &[String], all: (&str, &str)| {
        let items: Vec<_> = items
            .iter()
            .map(|item| if item == all.0 { all.1.to_owned() } else { format!("{item:?}") })
            .collect();
        (!items.is_empty()).then(|| format!("{verb} {}", items.join(", ")))
    };
    let requests = [
        listed("read", &grant.read, (".", "the whole workspace")),
        listed("write", &grant.write, (".", "the whole workspace")),
        listed("start, in the jail,", &grant.programs, ("*", "any program")),
        grant.network.then(|| "ask you for the network".to_owned()),
        manifest.session.then(|| {
            "call other tools, start subagents and ask you questions, as the model can".to_owned()
        }),
    ];
    let requests: Vec<_> = requests.into_iter().flatten().collect();
    if requests.is_empty() { vec!["touch nothing".to_owned()] } else { requests }
}
