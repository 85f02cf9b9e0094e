//! `deepreef:plugin/context`.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

use deepreef_protocol::ToolErrorKind;
use wasmtime::component::Resource;

use super::Answer;
use crate::bindings::deepreef::plugin::context::{Host, HostDataLock};
use crate::instance::State;

const LOCK_RETRY: Duration = Duration::from_millis(2);

impl Host for State {
    async fn workspace_path(&mut self) -> wasmtime::Result<String> {
        Ok(self.reach()?.host()?.setup.workspace.to_string_lossy().into_owned())
    }

    async fn is_locked(&mut self) -> wasmtime::Result<bool> {
        Ok(self.reach()?.host()?.setup.is_locked)
    }

    async fn settings(&mut self) -> wasmtime::Result<String> {
        let host = self.reach()?.host()?;
        Ok(host
            .setup
            .settings
            .get(&*self.recipe.plugin)
            .map_or_else(|| "{}".to_owned(), ToString::to_string))
    }

    async fn real_path(&mut self, path: String) -> wasmtime::Result<Option<String>> {
        let mut visible = self.recipe.mounts.iter().filter(|mount| mount.guest != "/data");
        let real = visible.find_map(|mount| {
            Some(mount.host.join(Path::new(&path).strip_prefix(mount.guest).ok()?))
        });
        Ok(real.map(|real| real.to_string_lossy().trim_end_matches('/').to_owned()))
    }

    async fn is_cancelled(&mut self) -> wasmtime::Result<bool> {
        Ok(self.reach()?.visit.cancel.is_cancelled())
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

/// By polling, since a thread that blocks on the lock could not be cancelled.
async fn lock(folder: &Path) -> std::io::Result<File> {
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
