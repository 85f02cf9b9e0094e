//! The three places a key can come from. The workspace is not one of them.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use deepreef_protocol::Secret;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::error::unusable;
use crate::{ConfigError, Home, stored};

fn non_blank(key: &str) -> Option<Secret> {
    Some(key.trim()).filter(|key| !key.is_empty()).map(Secret::new)
}

pub fn key_from_env(name: &str) -> Option<Secret> {
    non_blank(&std::env::var(name).ok()?)
}

/// The first line that the command prints. It runs in the state folder, so that nothing in an
/// untrusted workspace can stand in for a program or a config file that it uses.
pub fn key_from_command(home: &Home, provider: &str, command: &str) -> Result<Secret, ConfigError> {
    let failed =
        |problem: String| ConfigError::KeyCommand { provider: provider.to_owned(), problem };
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", command]).current_dir(home.path()).stdin(Stdio::null());
    let output = shell.output().map_err(|error| failed(format!("could not start: {error}")))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(failed(format!("failed ({}): {}", output.status, complaint.trim())));
    }
    let printed = String::from_utf8_lossy(&output.stdout);
    printed.lines().next().and_then(non_blank).ok_or_else(|| failed("printed no key".to_owned()))
}

/// The keys that `deepreef login` stored.
pub struct KeyFile {
    path: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct StoredKey {
    /// The key is sent nowhere else, even if the provider's URL is changed.
    origin: String,
    key: String,
}

type Entries = BTreeMap<String, StoredKey>;

impl KeyFile {
    pub fn new(home: &Home) -> Self {
        Self { path: home.path().join("keys.json") }
    }

    pub fn get(&self, provider: &str, url: &Url) -> Result<Option<Secret>, ConfigError> {
        if self.path.metadata().is_ok_and(|file| file.permissions().mode() & 0o077 != 0) {
            return Err(unusable(&self.path, "can be read by other users: run `chmod 600` on it"));
        }
        let stored = stored::load::<Entries>(&self.path)?.remove(provider);
        Ok(stored
            .filter(|stored| stored.origin == url.origin().ascii_serialization())
            .and_then(|stored| non_blank(&stored.key)))
    }

    /// Every key, whatever it is for, so that none is shown.
    pub fn all(&self) -> Result<Vec<Secret>, ConfigError> {
        let entries = stored::load::<Entries>(&self.path)?;
        Ok(entries.values().filter_map(|stored| non_blank(&stored.key)).collect())
    }

    pub fn set(&self, provider: &str, url: &Url, key: &Secret) -> Result<(), ConfigError> {
        let stored =
            StoredKey { origin: url.origin().ascii_serialization(), key: key.expose().to_owned() };
        stored::update(&self.path, |entries: &mut Entries| {
            drop(entries.insert(provider.to_owned(), stored))
        })
    }

    /// Whether there was one.
    pub fn remove(&self, provider: &str) -> Result<bool, ConfigError> {
        stored::update(&self.path, |entries: &mut Entries| entries.remove(provider).is_some())
    }
}
