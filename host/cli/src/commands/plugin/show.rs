//! `deepreef plugin list` and `inspect`.

use deepreef_config::Home;
use deepreef_runtime::{Descriptor, Manifest};

use super::source::Source;
use super::{rights, unknown};
use crate::args::FetchArgs;
use crate::failure::Result;
use crate::place::Place;
use crate::roster::Roster;
use crate::terminal::{note, say};

pub fn list(place: &Place, roster: &Roster) -> Result {
    let roll = roster.read(&place.config()?.config, note)?;
    for plugin in &roll.plugins {
        let origin = if plugin.terms().is_some() { "installed" } else { "built in" };
        let state = if roll.is_enabled(plugin) { origin } else { "disabled" };
        say(format_args!("{state:<9}  {}", summary(&plugin.descriptor)));
    }
    Ok(())
}

pub async fn inspect(place: &Place, roster: &Roster, wanted: &str, fetch: &FetchArgs) -> Result {
    let roll = roster.read(&place.config()?.config, note)?;
    match roll.named(wanted) {
        Some(plugin) => {
            let disabled = if roll.is_enabled(plugin) { "" } else { " (disabled)" };
            say(format_args!("{}{disabled}", title(&plugin.descriptor.manifest)));
            match plugin.terms() {
                Some(terms) => say(format_args!("From {}\n  {}", terms.source, terms.digest)),
                None => say("Built in"),
            }
            let asked = roster.find(wanted)?.map(|(_, record)| record.descriptor);
            grant(&place.home, &plugin.descriptor, asked.as_ref())?;
            offers(&plugin.descriptor);
        }
        None if !wanted.contains(['/', '.']) && !place.workspace.join(wanted).exists() => {
            return Err(unknown(wanted));
        }
        None => {
            let offer = Source::within(&place.workspace, wanted)?
                .fetch(fetch, None, &roster.folders)
                .await?;
            let descriptor = offer.compiled.descriptor;
            say(format_args!("{} (not installed)", title(&descriptor.manifest)));
            say(format_args!("From {}\n  {}", offer.source, offer.digest));
            section("It asks to:", rights::of(&place.home, &descriptor)?);
            offers(&descriptor);
        }
    }
    Ok(())
}

/// What a plugin may do, and what of `asked` it may not.
pub fn grant(home: &Home, granted: &Descriptor, asked: Option<&Descriptor>) -> Result {
    let granted = rights::of(home, granted)?;
    let asked = asked.map(|asked| rights::of(home, asked)).transpose()?.unwrap_or_default();
    if granted.is_empty() {
        say("It may touch nothing.");
    }
    section("It may:", &granted);
    section("It asks for more, and may not:", asked.iter().filter(|it| !it.is_among(&granted)));
    Ok(())
}

fn offers(Descriptor { manifest, tools, catalog, .. }: &Descriptor) {
    let item = |name: &str, text: &str| format!("  {name}: {}", text.replace('\n', "\n    "));
    let tools = tools.iter().map(|tool| {
        let read_only = if tool.read_only { " (read-only)" } else { "" };
        let text = format!("{}\n{}", tool.description, tool.parameters);
        item(&format!("{}{read_only}", tool.name), &text)
    });
    section("Tools:", tools);
    section("Commands:", catalog.commands.iter().map(|it| item(&it.name, &it.description)));
    section("Skills:", catalog.skills.iter().map(|it| item(&it.name, &it.description)));
    section("Profiles:", catalog.profiles.iter().map(|it| item(&it.name, &it.description)));
    section("Rules:", catalog.rules.iter().map(|rule| item("rule", rule)));
    let settings =
        manifest.settings.iter().map(|key| format!("  settings.{}.{key}", manifest.name));
    section("Settings:", settings);
}

fn section(heading: &str, lines: impl IntoIterator<Item = impl std::fmt::Display>) {
    let mut lines = lines.into_iter().peekable();
    if lines.peek().is_some() {
        say(heading);
        lines.for_each(say);
    }
}

pub fn title(manifest: &Manifest) -> String {
    format!("{} {}", manifest.name, manifest.version).trim_end().to_owned()
}

pub fn summary(Descriptor { manifest, tools, catalog, .. }: &Descriptor) -> String {
    let offers: Vec<_> = (tools.iter().map(|tool| tool.name.clone()))
        .chain(catalog.commands.iter().map(|command| format!("/{}", command.name)))
        .chain(catalog.skills.iter().map(|skill| format!("skill {}", skill.name)))
        .chain(catalog.profiles.iter().map(|profile| format!("profile {}", profile.name)))
        .collect();
    let colon = if offers.is_empty() { "" } else { ": " };
    format!("{}{colon}{}", title(manifest), offers.join(", "))
}
