//! `deepreef plugin call`: one tool call as an agent would make it, with the user in the model's place.

use std::sync::Arc;

use deepreef_capability::Bench;
use deepreef_protocol::{CancellationToken, Mode, Workbench};
use serde_json::{Map, Value};

use super::unknown;
use crate::commands::workshop::Workshop;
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
    let roster = Roster::new(place);
    let roll = roster.read(&loaded.config, note)?;
    let plugin = roll.named(name).ok_or_else(|| match roster.find(name) {
        Ok(Some(_)) if mode == Mode::Locked => {
            Failure::usage(format!("{name} is this project's, and does not load in locked mode"))
        }
        _ => unknown(name),
    })?;
    let tools: Vec<_> = plugin.descriptor.tools.iter().map(|it| it.name.as_str()).collect();
    if !roll.is_enabled(plugin) {
        return Err(Failure::usage(format!("{name} is disabled: `deepreef plugin enable {name}`")));
    }
    if !tools.contains(&tool.as_str()) {
        let has = if tools.is_empty() { "none".to_owned() } else { tools.join(", ") };
        return Err(Failure::usage(format!("{name} has no tool {tool}; it has {has}")));
    }

    let has_data = plugin.descriptor.manifest.data;
    let workshop = Workshop::with(place, &loaded, roll, mode).await?;
    let (bench, cancel) = (Bench::new(Arc::clone(&workshop.rig.world)), CancellationToken::new());
    bench.begin_run(1, &format!("plugin call {name} {tool}"), false).map_err(Failure::failed)?;
    let mut calling = workshop.call(tool, json.to_owned(), cancel.clone());
    let outcome = tokio::select! {
        outcome = &mut calling => outcome,
        _ = tokio::signal::ctrl_c() => { cancel.cancel(); calling.await }
    };
    let is_dropped = mode == Mode::Locked && !bench.changed_files().is_empty();
    bench.end_run().map_err(Failure::failed)?;

    if let Some(kind) = outcome.error {
        if mode == Mode::Locked && has_data {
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
