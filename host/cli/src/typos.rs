//! Names in the config that no plugin has: a rule would guard nothing, and a setting do nothing.

use deepreef_config::{Config, Home, Loaded};
use deepreef_engine::misspells;
use deepreef_permission::Rule;
use deepreef_protocol::FAMILY_SEPARATOR;
use deepreef_runtime::Plugin;

use crate::failure::{Failure, Result};
use crate::place::Place;
use crate::roster::{Roll, Roster};

pub fn check(place: &Place, loaded: &Loaded, roll: &Roll, notify: impl Fn(String)) -> Result {
    for plugin in roll.plugins.iter().filter(|plugin| roll.is_enabled(plugin)) {
        match unknown_setting(place, loaded, plugin) {
            // An update may have dropped the key.
            Some(why) if plugin.terms().is_some() => notify(why),
            Some(why) => return Err(Failure::usage(why)),
            None => {}
        }
    }
    check_names(loaded, roll, &notify)?;
    check_tables(&place.home, &loaded.config, &roll.plugins, notify)?;
    check_rules(place, loaded, &roll.plugins)
}

fn check_names(loaded: &Loaded, roll: &Roll, notify: impl Fn(String)) -> Result {
    let tools =
        || roll.plugins.iter().flat_map(|it| &it.descriptor.tools).map(|it| it.name.as_str());
    let is_unknown = |name: &&str| {
        !name.contains(FAMILY_SEPARATOR) && !tools().any(|it| it.eq_ignore_ascii_case(name))
    };
    for name in loaded.config.tools.pin.iter().map(String::as_str).filter(is_unknown) {
        notify(format!("tools.pin names {name}, which no plugin here has."));
    }
    let backend = &loaded.config.memory.backend;
    if roll.named(backend).is_none() {
        notify(format!(
            "Nothing is remembered, since memory.backend names {backend}, which is not installed."
        ));
    }
    for hook in &loaded.declarations {
        let named = hook.tools.iter().flat_map(|tools| tools.split(['|', ','])).map(str::trim);
        let is_plain = |name: &&str| name.chars().all(|c| c.is_ascii_lowercase() || c == '_');
        for name in named.filter(is_plain).filter(is_unknown) {
            if let Some(meant) = tools().find(|tool| misspells(name, tool)) {
                return Err(Failure::usage(format!(
                    "hooks.{} would never run, since no tool is named `{name}`. Is it `{meant}`?",
                    hook.name
                )));
            }
        }
    }
    Ok(())
}

fn unknown_setting(place: &Place, loaded: &Loaded, plugin: &Plugin) -> Option<String> {
    let (name, known) = (plugin.name(), &plugin.descriptor.manifest.settings);
    let key = loaded.config.settings.get(name)?.keys().find(|key| !known.contains(key))?;
    let source = Loaded::locate(&place.home, &format!("settings.{name}.{key}"));
    let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
    Some(format!(
        "{source}: settings.{name} has an unknown key `{key}`; that plugin takes: {known}"
    ))
}

/// Of a setting's value, the host knows only whether it must be an address.
fn check_tables(
    home: &Home,
    config: &Config,
    plugins: &[Plugin],
    notify: impl Fn(String),
) -> Result {
    for (name, table) in &config.settings {
        let placed = |key: String| format!("{}: {key}", Loaded::locate(home, &key));
        let Some(plugin) = plugins.iter().find(|plugin| plugin.name() == name) else {
            let table = placed(format!("settings.{name}"));
            notify(format!("{table} is ignored, since no plugin here has that name."));
            continue;
        };
        let is_address = |text: &str| text.starts_with("http://") || text.starts_with("https://");
        for key in plugin.descriptor.manifest.http.iter().flat_map(|http| &http.origin_settings) {
            if table.get(key).is_some_and(|value| !value.as_str().is_some_and(is_address)) {
                let setting = placed(format!("settings.{name}.{key}"));
                return Err(Failure::usage(format!(
                    "{setting} must start with http:// or https://"
                )));
            }
        }
    }
    Ok(())
}

fn check_rules(place: &Place, loaded: &Loaded, plugins: &[Plugin]) -> Result {
    let mut doubtful: Vec<_> = restrictions(loaded).collect();
    doubtful.retain(|(_, _, name)| !plugins.iter().flat_map(names).any(|known| known == *name));
    if doubtful.is_empty() {
        return Ok(());
    }

    let declared = Roster::new(place).declarations(loaded, plugins, drop);
    let servers: Vec<_> = declared.iter().map(|it| it.name.as_str()).collect();
    let mut all: Vec<_> = plugins.iter().flat_map(names).chain(servers.iter().copied()).collect();
    all.extend(Rule::effects().map(|name| -> &str { name }));

    for (key, rule, name) in doubtful {
        let server = name.split_once(FAMILY_SEPARATOR).map(|(server, _)| server);
        let (name, known) = server.map_or((name, &all), |server| (server, &servers));
        if name.contains('*') || known.contains(&name) {
            continue;
        }
        let meant = known.iter().find(|known| misspells(name, known));
        // Editors and projects bring servers.
        if meant.is_none() && server.is_some() {
            continue;
        }
        let is_users =
            restrictions(&Loaded::new(&place.home, None)?).any(|(_, own, _)| own == rule);
        let advice = match meant {
            Some(meant) => format!("Is it `{meant}`?"),
            // A project's rules serve its other users too.
            None if !is_users => continue,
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
