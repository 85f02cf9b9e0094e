//! The three places a key can come from. The workspace is not one of them.

use std::collections::BTreeMap;
use std::io::Read;
use std::num::NonZeroU32;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use deepreef_protocol::{Secret, excerpt};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::error::unusable;
use crate::{ConfigError, Home, stored};

/// Time enough to unlock a password manager.
const COMMAND_SECONDS: u32 = 120;
const COMMAND_BYTES: usize = 64 << 10;

fn non_blank(key: &str) -> Option<Secret> {
    Some(key.trim()).filter(|key| !key.is_empty()).map(Secret::new)
}

pub fn key_from_env(name: &str) -> Option<Secret> {
    non_blank(&std::env::var(name).ok()?)
}

/// The first line that the command prints. It runs in the state folder, so that nothing in an
/// untrusted workspace can stand in for a program or a config file that it uses.
pub fn key_from_command(
    home: &Home,
    provider: &str,
    command: &str,
    idle_timeout: Option<NonZeroU32>,
) -> Result<Secret, ConfigError> {
    let failed =
        |problem: String| ConfigError::KeyCommand { provider: provider.to_owned(), problem };
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", command]).current_dir(home.path());
    shell.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = shell.spawn().map_err(|error| failed(format!("could not start: {error}")))?;
    let seconds = idle_timeout.map_or(COMMAND_SECONDS, |it| it.get().min(COMMAND_SECONDS));
    let printed = output_of(&mut child, seconds).map_err(|problem| {
        // Only the shell: in a process group of its own, it could not ask on the terminal.
        child.kill().and_then(|()| child.wait()).ok();
        failed(problem)
    })?;
    printed.lines().next().and_then(non_blank).ok_or_else(|| failed("printed no key".to_owned()))
}

fn output_of(child: &mut Child, seconds: u32) -> Result<String, String> {
    let deadline = Instant::now() + Duration::from_secs(seconds.into());
    let left = || deadline.saturating_duration_since(Instant::now());
    let late = || format!("did not finish in {seconds} s");
    let (stdout, stderr) = (gather(child.stdout.take()), gather(child.stderr.take()));
    let printed = stdout.recv_timeout(left()).map_err(|_| late())?;
    if printed.len() > COMMAND_BYTES {
        return Err(format!("printed more than {} KiB", COMMAND_BYTES >> 10));
    }
    loop {
        match child.try_wait().map_err(|error| error.to_string())? {
            Some(status) if status.success() => return Ok(printed),
            Some(status) => {
                let complaint = stderr.recv_timeout(left()).unwrap_or_default();
                return Err(format!("failed ({status}): {}", excerpt(complaint.trim(), 500)));
            }
            None if left().is_zero() => return Err(late()),
            None => thread::sleep(Duration::from_millis(1)),
        }
    }
}

/// Reads until the pipe ends or passes the limit, and then closes it.
fn gather(pipe: Option<impl Read + Send + 'static>) -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        pipe?.take(COMMAND_BYTES as u64 + 1).read_to_end(&mut bytes).ok()?;
        sender.send(String::from_utf8_lossy(&bytes).into_owned()).ok()
    });
    receiver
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
