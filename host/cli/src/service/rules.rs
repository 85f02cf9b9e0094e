//! A `deny` or `ask` rule with a wrong name would guard nothing, so it is an error.

use deepreef_config::Loaded;
use deepreef_engine::misspells;
use deepreef_permission::Rule;
use deepreef_protocol::FAMILY_SEPARATOR;
use deepreef_runtime::Plugin;

use super::rig::declarations;
use crate::failure::{Failure, Result};
use crate::place::Place;
use crate::roster::Roster;

pub fn check(place: &Place, loaded: &Loaded, enabled: &[Plugin]) -> Result {
    let mut doubtful: Vec<_> = restrictions(loaded).collect();
    doubtful.retain(|(_, _, name)| !enabled.iter().flat_map(names).any(|known| known == *name));
    if doubtful.is_empty() {
        return Ok(());
    }

    let entries = Roster::new(place).entries(&loaded.config, drop)?;
    let plugins: Vec<_> = entries.into_iter().map(|entry| entry.plugin).collect();
    let declared = declarations(&place.home, loaded, &plugins, drop);
    let servers: Vec<_> = declared.iter().map(|it| it.name.as_str()).collect();
    let mut all: Vec<_> = plugins.iter().flat_map(names).chain(servers.iter().copied()).collect();
    all.extend(Rule::effects().map(|name| -> &str { name }));
    let users = Loaded::new(&place.home, None)?;

    for (key, rule, name) in doubtful {
        let server = name.split_once(FAMILY_SEPARATOR).map(|(server, _)| server);
        let (name, known) = server.map_or((name, &all), |server| (server, &servers));
        if name.contains('*') || known.contains(&name) {
            continue;
        }
        let is_users = restrictions(&users).any(|(_, own, _)| own == rule);
        let advice = match known.iter().find(|known| misspells(name, known)) {
            Some(meant) => format!("Is it `{meant}`?"),
            // Editors and projects bring servers, and a project's rules serve its other users too.
            None if server.is_some() || !is_users => continue,
            None => format!("The effects are {}.", Vec::from_iter(Rule::effects()).join(", ")),
        };
        let source = if is_users { Loaded::locate(&place.home, key) } else { "the project".into() };
        return Err(Failure::usage(format!(
            "{source}: `{rule}` in {key} would guard nothing, since nothing is named `{name}`. \
             {advice} For what is not installed, write `{name}*`."
        )));
    }
    Ok(())
}

/// Each rule on a tool, between its key and that tool's name.
fn restrictions(loaded: &Loaded) -> impl Iterator<Item = (&'static str, &Rule, &str)> {
    let rules = &loaded.config.permissions;
    [("permissions.deny", &rules.deny), ("permissions.ask", &rules.ask)].into_iter().flat_map(
        |(key, rules)| rules.iter().filter_map(move |rule| Some((key, rule, rule.tool()?))),
    )
}

/// Its hooks and commands go by the plugin's own name.
fn names(plugin: &Plugin) -> impl Iterator<Item = &str> {
    plugin.descriptor.tools.iter().map(|tool| tool.name.as_str()).chain([plugin.name()])
}
