//! `deepreef plugin call`: one tool call as an agent would make it, with the user in the model's place.

use std::sync::Arc;

use deepreef_capability::Bench;
use deepreef_protocol::{CancellationToken, Invocation, Mode, Toolbox, Workbench};
use serde_json::{Map, Value};

use super::unknown;
use crate::commands::workshop::{AtTerminal, Workshop};
use crate::failure::{Failure, Result};
use crate::place::Place;
use crate::roster::Roster;
use crate::service::choices::Choices;
use crate::terminal::{note, say};

pub async fn run(
    place: &Place,
    mode: Option<Mode>,
    name: &str,
    tool: String,
    json: &str,
) -> Result {
    serde_json::from_str::<Map<String, Value>>(json)
        .map_err(|error| Failure::usage(format!("the arguments are not a JSON object: {error}")))?;
    let mut choices = Choices::default();
    choices.mode = mode;
    let (mode, loaded) = choices.settle(place, None)?;
    let entries = Roster::new(place).entries(&loaded.config, drop)?;
    let entry =
        entries.iter().find(|it| it.plugin.name() == name).ok_or_else(|| {
            match Roster::new(place).find(name) {
                Ok(Some(_)) if mode == Mode::Locked => Failure::usage(format!(
                    "{name} is this project's, and does not load in locked mode"
                )),
                _ => unknown(name),
            }
        })?;
    let tools: Vec<_> = entry.plugin.descriptor.tools.iter().map(|it| it.name.as_str()).collect();
    if !entry.is_enabled {
        return Err(Failure::usage(format!("{name} is disabled: `deepreef plugin enable {name}`")));
    }
    if !tools.contains(&tool.as_str()) {
        let has = if tools.is_empty() { "none".to_owned() } else { tools.join(", ") };
        return Err(Failure::usage(format!("{name} has no tool {tool}; it has {has}")));
    }

    let workshop = Workshop::in_mode(place, &loaded, mode).await?;
    let (bench, cancel) = (Bench::new(Arc::clone(&workshop.rig.world)), CancellationToken::new());
    bench.begin_run(1, &format!("plugin call {name} {tool}"), false).map_err(Failure::failed)?;
    let mut calling = workshop.rig.toolbox.call(Invocation {
        tool,
        arguments: json.to_owned(),
        read_before_edit: false,
        cancel: cancel.clone(),
        caller: Arc::new(AtTerminal),
        session: None,
    });
    let outcome = tokio::select! {
        outcome = &mut calling => outcome,
        _ = tokio::signal::ctrl_c() => { cancel.cancel(); calling.await }
    };
    let is_dropped = mode == Mode::Locked && !bench.changed_files().is_empty();
    bench.end_run().map_err(Failure::failed)?;

    if let Some(kind) = outcome.error {
        if mode == Mode::Locked && entry.plugin.descriptor.manifest.data {
            note("In locked mode its /data is read-only. Pass --trust to leave that mode.");
        }
        return Err(kind.because(outcome.text).into());
    }
    say(outcome.text.trim_end_matches('\n'));
    if is_dropped {
        note(
            "Your folder is untouched: in locked mode the tool changed a copy. Pass --trust to have it change the folder.",
        );
    }
    Ok(())
}
