//! `deepreef:plugin/context`.

use std::fs::{File, TryLockError};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::Duration;

use deepreef_protocol::ToolErrorKind;
use wasmtime::component::Resource;

use super::Answer;
use crate::bindings::deepreef::plugin::context::{Host, HostDataLock};
use crate::instance::State;

const LOCK_RETRY: Duration = Duration::from_millis(2);
/// In a session's folder: a hash on each line. The name has the format's version.
const SEEN: &str = "seen.v1";
const SEEN_BYTES: usize = 256 << 10;

impl Host for State {
    async fn workspace_path(&mut self) -> wasmtime::Result<String> {
        Ok(self.reach()?.host()?.setup.workspace.to_string_lossy().into_owned())
    }

    async fn is_locked(&mut self) -> wasmtime::Result<bool> {
        Ok(self.reach()?.host()?.setup.is_locked)
    }

    async fn session_id(&mut self) -> wasmtime::Result<String> {
        Ok(self.reach()?.host()?.world.session_id.clone())
    }

    async fn was_sent_back(&mut self) -> wasmtime::Result<bool> {
        Ok(self.reach()?.host()?.was_sent_back.load(Ordering::Relaxed))
    }

    async fn settings(&mut self) -> wasmtime::Result<String> {
        let reach = self.reach()?;
        Ok(serde_json::to_string(&reach.host()?.settings_of(&reach.plugin))?)
    }

    async fn real_path(&mut self, path: String) -> wasmtime::Result<Option<String>> {
        if path == "." {
            let host = self.reach()?.host()?;
            return Ok(host.world.jailed_workspace().map(|path| path.to_string_lossy().into()));
        }
        let mut visible = self.recipe.mounts.iter().filter(|mount| mount.guest != "/data");
        let real = visible.find_map(|mount| {
            Some(mount.host.join(Path::new(&path).strip_prefix(mount.guest).ok()?))
        });
        Ok(real.map(|real| real.to_string_lossy().trim_end_matches('/').to_owned()))
    }

    async fn is_cancelled(&mut self) -> wasmtime::Result<bool> {
        Ok(self.reach()?.visit.cancel.is_cancelled())
    }

    async fn is_first_time(&mut self, key: String) -> wasmtime::Result<bool> {
        let file = self.reach()?.host()?.setup.session_folder.join(SEEN);
        let hash = blake3::hash(format!("{} {key}", self.recipe.plugin).as_bytes()).to_hex();
        // Saying a thing twice is better than never saying it.
        Ok(add_line(&file, &hash).unwrap_or(true))
    }

    async fn lock_data(&mut self) -> Answer<Resource<File>> {
        let folder = self
            .recipe
            .mounts
            .iter()
            .find(|mount| mount.guest == "/data")
            .map(|mount| mount.host.clone());
        let Some(folder) = folder else {
            return Ok(Err(ToolErrorKind::Denied
                .because("This plugin's plugin.toml would need `data = true`.")
                .into()));
        };
        self.keep(
            lock(&folder).await.map_err(|error| ToolErrorKind::Failed.because(error.to_string())),
        )
    }
}

/// False if the file has that line already, or is full.
fn add_line(file: &Path, line: &str) -> io::Result<bool> {
    let mut file = File::options().read(true).append(true).create(true).open(file)?;
    let mut lines = String::new();
    file.read_to_string(&mut lines)?;
    let is_new = lines.len() < SEEN_BYTES && !lines.contains(line);
    if is_new {
        file.write_all(format!("{line}\n").as_bytes())?;
    }
    Ok(is_new)
}

/// By polling, since a thread that blocks on the lock could not be cancelled.
async fn lock(folder: &Path) -> io::Result<File> {
    let folder = File::open(folder)?;
    loop {
        match folder.try_lock() {
            Ok(()) => return Ok(folder),
            Err(TryLockError::WouldBlock) => tokio::time::sleep(LOCK_RETRY).await,
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
}

impl HostDataLock for State {
    async fn drop(&mut self, lock: Resource<File>) -> wasmtime::Result<()> {
        self.table.delete(lock)?;
        Ok(())
    }
}
