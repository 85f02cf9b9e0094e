//! `deepreef plugin`.

use std::fs;
use std::path::{Path, PathBuf};

use deepreef_runtime::{Descriptor, Manifest, PluginError, Shelf};
use serde_json::Value;

use crate::args::PluginCommand;
use crate::failure::{Failure, Result};
use crate::place::Place;
use crate::service::rig;
use crate::terminal::{confirm, note, say};

pub async fn run(place: &Place, command: PluginCommand) -> Result {
    let shelf = Shelf::new(place.home.path());
    match command {
        PluginCommand::Author(command) => super::author::run(place, command)?,
        PluginCommand::Install { path, yes } => install(place, &shelf, &path, yes).await?,
        PluginCommand::Pack { folder, name, output } => pack(&folder, name, output)?,
        PluginCommand::List => rig::plugins(&place.home, note)?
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
    let mut compiled = deepreef_runtime::compile(&wasm, None).await.map_err(refused)?;
    let mut others = rig::plugins(&place.home, note)?;
    others.retain(|other| other.is_built_in() || other.name() != compiled.descriptor.manifest.name);
    compiled.descriptor.check_against(&others).map_err(refused)?;
    compiled.problems.extend(compiled.descriptor.yield_commands(&others));
    let manifest = &compiled.descriptor.manifest;
    let declared = rig::declared_by(&place.home, &compiled.descriptor)?;

    compiled.problems.iter().for_each(note);
    say(format_args!("{} {} asks to:", manifest.name, manifest.version));
    let declared = declared.iter().map(|declared| format!("declare {declared}"));
    let mut requests: Vec<_> = requests(manifest).into_iter().chain(declared).collect();
    requests.extend(
        (!compiled.descriptor.catalog.rules.is_empty())
            .then(|| "add rules to every request".to_owned()),
    );
    requests.extend(requests.is_empty().then(|| "touch nothing".to_owned()));
    requests.iter().for_each(|request| say(format_args!("  {request}")));
    confirm("Install it?", yes)?;
    shelf.install(&wasm, &compiled).map_err(refused)?;
    say(format_args!("Installed {}", summary(&compiled.descriptor)));
    Ok(())
}

fn pack(folder: &Path, name: Option<String>, output: Option<PathBuf>) -> Result {
    let failed = |why: String| Failure::failed(format!("cannot pack {}: {why}", folder.display()));
    let real = folder.canonicalize().map_err(|error| failed(error.to_string()))?;
    let described = fs::read(real.join(".claude-plugin/plugin.json")).unwrap_or_default();
    let described: Value =
        serde_json::from_str(&encoding_rs::UTF_8.decode(&described).0).unwrap_or_default();
    let own_name = || real.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let name = name.or(described["name"].as_str().map(str::to_owned)).unwrap_or_else(own_name);

    let wasm = deepreef_runtime::pack(
        deepreef_builtin::PACK_READER,
        &real,
        &name,
        described["version"].as_str().unwrap_or("0.1.0"),
        note,
    );
    let output = output.unwrap_or_else(|| format!("{name}.wasm").into());
    fs::write(&output, wasm.map_err(|error| failed(error.to_string()))?)
        .map_err(|error| failed(format!("{}: {error}", output.display())))?;
    say(format_args!("Wrote {0}. `deepreef plugin install {0}` installs it.", output.display()));
    Ok(())
}

fn summary(Descriptor { manifest, tools, catalog, .. }: &Descriptor) -> String {
    let tools = tools.iter().map(|tool| tool.name.clone());
    let commands = catalog.commands.iter().map(|command| format!("/{}", command.name));
    let offers: Vec<_> = tools
        .chain(commands)
        .chain(catalog.skills.iter().map(|skill| format!("skill {}", skill.name)))
        .chain(catalog.profiles.iter().map(|profile| format!("profile {}", profile.name)))
        .collect();
    format!("{} {}: {}", manifest.name, manifest.version, offers.join(", "))
        .trim_end_matches([':', ' '])
        .to_owned()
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
        listed("ask you to reach", &grant.hosts, ("*", "any host")),
        manifest
            .http
            .as_ref()
            .and_then(|http| listed("have these secrets attached:", &http.secrets, ("", ""))),
        manifest
            .serves
            .map(|kind| format!("start and talk to what your config declares under [{kind}]")),
        (!manifest.hooks.is_empty())
            .then(|| "see prompts and tool calls, and refuse or add to them".to_owned()),
        manifest.memory.then(|| "read and change long-term memory".to_owned()),
        manifest.data.then(|| "keep files of its own".to_owned()),
        manifest.skills.then(|| "read your skills".to_owned()),
        manifest.session.then(|| {
            "call other tools, start subagents and ask you questions, as the model can".to_owned()
        }),
    ];
    requests.into_iter().flatten().collect()
}
