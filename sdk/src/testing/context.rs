//! `context` and `log` in a test.

use super::manifest::require;
use super::state::with;
use crate::Result;
use crate::log::Level;

/// Adds a line to the host's log.
pub fn write(level: Level, message: &str) {
    with(|state| state.log.push((level, message.to_owned())));
}

/// The workspace's absolute path.
pub fn workspace_path() -> String {
    with(|state| state.workspace().to_string_lossy().into_owned())
}

/// Whether the session is in locked mode. A test's never is.
pub fn is_locked() -> bool {
    false
}

/// The same for every run of a session.
pub fn session_id() -> String {
    "test".to_owned()
}

/// A hook refused the agent's last attempt to stop, in this run.
pub fn was_sent_back() -> bool {
    with(|state| state.session.was_sent_back)
}

/// The user's `[settings.NAME]` table for this plugin, as a JSON object.
pub fn settings() -> String {
    with(|state| state.settings.to_string())
}

/// What commands in the jail call a path under `/skills` or `/assets`, or `.`, the workspace.
/// A test has only the last.
pub fn real_path(path: &str) -> Option<String> {
    (path == ".").then(workspace_path)
}

/// For a resident plugin: the user has cancelled, and the call has half a second left to return.
pub fn is_cancelled() -> bool {
    with(|state| state.session.is_cancelled)
}

/// Whether this is the plugin's first use of `key` in this session.
pub fn is_first_time(key: &str) -> bool {
    with(|state| state.said.insert(key.to_owned()))
}

/// Keeps every other instance, in any process, from taking it until it is dropped.
#[derive(Debug)]
pub struct DataLock(());

/// Waits for the lock on the plugin's own folder. Needs `data = true` in the manifest.
pub fn lock_data() -> Result<DataLock> {
    require(with(|state| state.manifest.data), "keep files", "`data = true`")?;
    Ok(DataLock(()))
}
