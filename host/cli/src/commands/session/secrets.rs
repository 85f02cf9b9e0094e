//! Every secret that this machine can name, in use or not: a session may have seen any of them.

use deepreef_config::{KeyFile, Loaded, key_from_command, key_from_env};
use deepreef_protocol::Secret;
use deepreef_provider::presets;
use deepreef_report::{Redactor, names_a_credential};

use crate::failure::Result;
use crate::place::Place;
use crate::terminal::note;

pub fn redactor(place: &Place) -> Result<Redactor> {
    let loaded = place.config()?;
    let mut secrets = KeyFile::new(&place.home).all()?;
    secrets.extend(key_variables(&loaded).filter_map(key_from_env));
    secrets.extend(declared(&loaded).chain(in_environment()).filter(is_no_path));
    for (id, provider) in &loaded.config.providers {
        let Some(command) = &provider.api_key_command else { continue };
        match key_from_command(&place.home, id, command, provider.idle_timeout) {
            Ok(key) => secrets.push(key),
            Err(error) => note(format_args!("One key can be redacted only by its shape: {error}")),
        }
    }

    let home = std::env::home_dir();
    let homes = [home.as_ref().and_then(|home| home.canonicalize().ok()), home];
    let homes = homes.iter().flatten().map(|home| home.to_string_lossy().into_owned());
    Ok(Redactor::new(secrets, homes.collect()))
}

/// The variables that hold the keys of providers and plugins.
fn key_variables(Loaded { config, .. }: &Loaded) -> impl Iterator<Item = &str> {
    let providers = config.providers.values().filter_map(|it| it.api_key_env.as_ref());
    let named = providers.chain(config.secrets.values().map(|secret| &secret.env));
    let usual = presets().iter().flat_map(|preset| preset.key_envs).copied();
    named.map(|name| name.0.as_str()).chain(usual.map(|name| -> &str { name }))
}

/// What servers and hooks are given: each `${VARIABLE}`, and the credentials that are written out.
fn declared(loaded: &Loaded) -> impl Iterator<Item = Secret> {
    loaded.declarations.iter().flat_map(|declaration| {
        let variables = declaration.references();
        let variables = variables.filter_map(|it| it.trim_start_matches("env:").split(':').next());
        variables.filter_map(key_from_env).chain(declaration.written_secrets().map(Secret::new))
    })
}

/// Such as a CI job's `GITHUB_TOKEN`.
fn in_environment() -> impl Iterator<Item = Secret> {
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    names.filter(|name| names_a_credential(name)).filter_map(|name| key_from_env(&name))
}

fn is_no_path(secret: &Secret) -> bool {
    !secret.expose().starts_with('/')
}
