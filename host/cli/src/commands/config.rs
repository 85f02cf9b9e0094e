//! `deepreef config`.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

use deepreef_config::{Config, Home, Loaded};
use deepreef_protocol::REDACTED;
use deepreef_report::{Redactor, names_a_credential};

use crate::args::{ConfigCommand, Template, WhichConfig};
use crate::failure::{Failure, Result};
use crate::place::Place;
use crate::providers::Providers;
use crate::roster::Roster;
use crate::terminal::{note, say};
use crate::typos;

pub fn run(place: &Place, command: ConfigCommand) -> Result {
    match command {
        ConfigCommand::Path(which) => say(path(place, &which).display()),
        ConfigCommand::Print { json } => {
            let table = printed(&place.config()?)?;
            let text = if json {
                serde_json::to_string_pretty(&table).map_err(Failure::failed)?
            } else {
                table.to_string()
            };
            say(text.trim_end());
        }
        ConfigCommand::Validate => {
            validate(place)?;
            if place.trusted_workspace().is_none()
                && Home::project_config(&place.workspace).exists()
            {
                note(format_args!("The project's config was not read. {}.", place.distrust()));
            }
            say("The config is valid.");
        }
        ConfigCommand::Edit(which) => edit(place, &which)?,
        ConfigCommand::Init { which, template } => {
            say(format_args!("Wrote {}", init(place, &which, template)?.display()))
        }
    }
    Ok(())
}

/// The config in force, with secrets redacted.
pub fn printed(loaded: &Loaded) -> Result<toml::Table> {
    let mut config = loaded.config.clone();
    config.workflow.checks.extend_from_slice(&loaded.project_checks);
    let mut table = toml::Table::try_from(config).map_err(Failure::failed)?;
    let redactor = Redactor::new(Vec::new(), Vec::new());
    for name in ["settings", "mcp", "lsp", "hooks"] {
        table.get_mut(name).into_iter().for_each(|free_text| redact(free_text, &redactor));
    }
    Ok(table)
}

/// Here a credential is known only by its shape, or by the key or flag before it.
fn redact(value: &mut toml::Value, redactor: &Redactor) {
    let hide = |label: &str, value: &mut toml::Value| match value {
        toml::Value::String(text) if names_a_credential(label) => REDACTED.clone_into(text),
        value => redact(value, redactor),
    };
    match value {
        toml::Value::String(text) => *text = redactor.text(text),
        toml::Value::Table(table) => table.iter_mut().for_each(|(key, value)| hide(key, value)),
        toml::Value::Array(items) => {
            let mut flag = String::new();
            for item in items {
                let next = item.as_str().filter(|it| it.starts_with('-') && !it.contains('='));
                let next = next.unwrap_or_default().trim_start_matches('-').to_owned();
                hide(&std::mem::replace(&mut flag, next), item);
            }
        }
        _ => {}
    }
}

/// The config in force, once every provider that it names is known to exist.
pub fn validate(place: &Place) -> Result<Config> {
    let loaded = place.config()?;
    let config = &loaded.config;
    let providers = Providers { home: &place.home, config };
    for id in providers.configured() {
        providers.locate(id)?;
    }
    let roll = Roster::new(place).read(config, drop)?;
    typos::check(place, &loaded, &roll, note)?;
    if let Some(name) = config.plugins.required.iter().find(|name| !roll.has_enabled(name)) {
        return Err(Failure::usage(format!(
            "the plugin {name} is required, and is not installed or is disabled"
        )));
    }
    Ok(loaded.config)
}

fn path(place: &Place, which: &WhichConfig) -> PathBuf {
    if which.project { Home::project_config(&place.workspace) } else { place.home.config() }
}

/// A folder that is not trusted could make its config a link to any file of the user's.
fn path_to_write(place: &Place, which: &WhichConfig) -> Result<PathBuf> {
    let path = path(place, which);
    if which.project && path.ancestors().take(2).any(|part| part.is_symlink()) {
        return Err(Failure::usage(format!(
            "{} is behind a link, so it is left alone",
            path.display()
        )));
    }
    Ok(path)
}

fn init(place: &Place, which: &WhichConfig, template: Option<Template>) -> Result<PathBuf> {
    let head = if which.project {
        include_str!("../templates/project.toml")
    } else {
        include_str!("../templates/user.toml")
    };
    let (body, last) = match template {
        None => ("", ""),
        Some(Template::LocalFirst) => (include_str!("../templates/local-first.toml"), ""),
        Some(Template::SafeReadonly) => (include_str!("../templates/safe-readonly.toml"), ""),
        // Only the user's own config may loosen the mode.
        Some(Template::AutonomousCoding) => (
            include_str!("../templates/autonomous-coding.toml"),
            if which.project { "" } else { "mode = \"auto\"\n" },
        ),
    };
    let path = path_to_write(place, which)?;
    if path.exists() {
        let path = path.display();
        return Err(Failure::usage(format!(
            "{path} exists already; `deepreef config edit` opens it"
        )));
    }
    let write = || {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        File::create_new(&path)?.write_all([head, body, last].concat().as_bytes())
    };
    write()
        .map_err(|error| Failure::usage(format!("cannot create {}: {error}", path.display())))?;
    Ok(path)
}

fn edit(place: &Place, which: &WhichConfig) -> Result {
    let path = path_to_write(place, which)?;
    if !path.exists() {
        init(place, which, None)?;
    }
    let chosen = ["VISUAL", "EDITOR"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok().filter(|editor| !editor.is_empty()));
    let editor = chosen.unwrap_or_else(|| "vi".to_owned());
    // From the state folder, because editors load config from the folder they start in.
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", &format!("{editor} \"$1\""), "sh"]).arg(&path).current_dir(place.home.path());
    match shell.status() {
        Ok(status) if status.success() => {
            place.config_with(which.project.then_some(&place.workspace))?;
            validate(place).map(drop)
        }
        Ok(status) => Err(Failure::failed(format!("{editor} failed ({status})"))),
        Err(error) => Err(Failure::failed(format!("cannot start {editor}: {error}"))),
    }
}
