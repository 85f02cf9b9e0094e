//! OPERATIONS.md names every command, flag, config key and provider that the binary has.

use crate::support::*;

const OPERATIONS: &str =
    concat!(include_str!("../../OPERATIONS.md"), include_str!("../../docs/eval.md"));

fn assert_documented(missing: Vec<String>) {
    let missing: Vec<_> = missing.into_iter().filter(|name| !OPERATIONS.contains(name)).collect();
    assert!(missing.is_empty(), "not in OPERATIONS.md: {missing:?}");
}

#[test]
fn every_command_and_flag() {
    let (lab, mut names, mut commands) = (Lab::new(), Vec::new(), vec![String::new()]);
    while let Some(command) = commands.pop() {
        let help = lab
            .deepreef(&command.split_whitespace().chain(["--help"]).collect::<Vec<_>>())
            .ok()
            .stdout;
        let listed = help
            .lines()
            .skip_while(|line| *line != "Commands:")
            .skip(1)
            .map_while(|line| line.split_whitespace().next());
        commands
            .extend(listed.filter(|name| *name != "help").map(|name| format!("{command} {name}")));
        let flags = help
            .lines()
            .filter_map(|line| line.split_whitespace().next())
            .filter(|word| word.starts_with("--"));
        names.extend(flags.map(str::to_owned).chain([format!("deepreef{command}")]));
    }
    assert!(
        names.contains(&"deepreef session goal pause".to_owned())
            && names.contains(&"--accept-jail".to_owned())
    );
    assert_documented(names);
}

#[test]
fn every_config_key() {
    let mut config = deepreef_config::Config::default();
    config.providers.insert("ID".into(), Default::default());
    config.models.insert("ID/MODEL".parse().unwrap(), Default::default());

    let (mut keys, mut tables) =
        (Vec::new(), vec![(String::new(), serde_json::to_value(config).unwrap())]);
    while let Some((prefix, table)) = tables.pop() {
        for (key, value) in table.as_object().unwrap() {
            let key = match key.as_str() {
                "worker" | "supervisor" | "stronger" => "ROLE",
                "ID/MODEL" => "\"ID/MODEL\"",
                key => key,
            };
            if value.as_object().is_some_and(|table| !table.is_empty()) {
                tables.push((format!("{prefix}{key}."), value.clone()))
            } else {
                keys.push(format!("`{prefix}{key}`"))
            }
        }
    }
    let declared = serde_json::to_value(deepreef_config::Declared::default()).unwrap();
    keys.extend(declared.as_object().unwrap().keys().map(|key| format!("`{key}`")));
    assert!(keys.contains(&"`providers.ID.base_url`".to_owned()));
    assert_documented(keys);
}

#[test]
fn every_provider_and_its_key_variable() {
    let names = deepreef_provider::presets()
        .iter()
        .flat_map(|preset| preset.key_envs.iter().chain([&preset.id]));
    assert_documented(names.map(|name| format!("`{name}`")).collect());
}
