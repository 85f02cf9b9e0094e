//! One tool call's hold on the world.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::Duration;

use deepreef_permission::Grant;
use deepreef_protocol::{Action, Caller, CancellationToken, Effect};
use parking_lot::Mutex;

use crate::World;
use crate::gate::Permit;
use crate::process::Foreground;
use crate::scratch::Site;

type FileIdentity = (u64, u64, Option<i64>);

/// Who is calling, and with what rights.
pub struct Authority {
    pub plugin: Arc<str>,
    pub tool: String,
    pub grant: Arc<Grant>,
    pub read_only: bool,
    /// Refuse to change a file that the model has not read.
    pub read_before_edit: bool,
}

/// Its methods may block on the disk, so they belong on a thread that can.
pub struct Call {
    pub(crate) world: Arc<World>,
    pub(crate) authority: Authority,
    pub(crate) caller: Arc<dyn Caller>,
    pub(crate) abort: CancellationToken,
    pub(crate) owner: Owner,
    /// Where its commands run.
    pub(crate) site: Site,
    pub(crate) permitted_reads: Mutex<HashSet<(PathBuf, Option<FileIdentity>)>>,
    pub(crate) foreground: Mutex<Foreground>,
    pub(crate) waited: AtomicBool,
    pub(crate) command_failed: AtomicBool,
    pub(crate) written: Mutex<Vec<String>>,
    pauses: AtomicU32,
}

/// Whose idea a call's commands are.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Owner {
    Agent,
    /// The user wrote or approved it, so they need not be asked, but it runs what the agent wrote.
    UsersCheck,
    /// The user typed it just now. What it changes is theirs, and not for undo to take back.
    User,
}

/// What the host saw of a call, whatever the plugin says.
#[derive(Default)]
pub struct Aftermath {
    /// The files that it wrote through the workspace, or that changed while its commands ran.
    pub written: Vec<String>,
    pub files_state: Option<u64>,
    pub waited: bool,
    pub command_failed: bool,
}

impl World {
    pub fn call(
        self: &Arc<Self>,
        authority: Authority,
        caller: Arc<dyn Caller>,
        abort: CancellationToken,
    ) -> Call {
        Call {
            world: Arc::clone(self),
            authority,
            caller,
            abort,
            owner: Owner::Agent,
            site: Site::Workspace,
            permitted_reads: Mutex::default(),
            foreground: Mutex::default(),
            waited: AtomicBool::new(false),
            command_failed: AtomicBool::new(false),
            written: Mutex::default(),
            pauses: AtomicU32::new(0),
        }
    }
}

impl Call {
    /// Stops the plugin's clock until the result is dropped.
    pub fn pause(&self) -> impl Drop + Send + use<'_> {
        struct Paused<'a>(&'a AtomicU32);
        impl Drop for Paused<'_> {
            fn drop(&mut self) {
                self.0.fetch_sub(1, Ordering::Relaxed);
            }
        }
        self.pauses.fetch_add(1, Ordering::Relaxed);
        Paused(&self.pauses)
    }

    /// Waits, off the plugin's clock. `None` if the time runs out or the call is cancelled first.
    /// A wait that begins after that still gets its time, so that a server can be told.
    pub async fn within<T>(&self, timeout: Duration, work: impl Future<Output = T>) -> Option<T> {
        let (_paused, work) = (self.pause(), tokio::time::timeout(timeout, work));
        if self.abort.is_cancelled() {
            work.await.ok()
        } else {
            self.abort.run_until_cancelled(work).await?.ok()
        }
    }

    /// Ends walks and scans, which no epoch can interrupt.
    pub fn abort(&self) {
        self.abort.cancel();
    }

    pub fn is_waiting(&self) -> bool {
        self.pauses.load(Ordering::Relaxed) > 0
    }

    /// Ends what the call left running in the foreground. It must follow every call, however that ended.
    pub async fn finish(&self) -> Aftermath {
        let _paused = self.pause();
        self.end_foreground().await;
        Aftermath {
            written: std::mem::take(&mut self.written.lock()),
            files_state: (!self.authority.read_only)
                .then(|| self.world.recorder.state().ok())
                .flatten(),
            waited: self.waited.load(Ordering::Relaxed),
            command_failed: self.command_failed.load(Ordering::Relaxed),
        }
    }

    pub(crate) fn record(&self, permit: &Permit, action: Action) {
        if let Action::Wrote { paths, .. } = &action {
            self.written.lock().extend_from_slice(paths);
        }
        let plugin = self.authority.plugin.to_string();
        self.caller.record(Effect { plugin, allowed_by: permit.by.clone(), action });
    }
}
