//! Numbers each event, appends it to the log, and hands it to the client.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, SyncSender};
use std::thread;
use std::time::Duration;

use deepreef_protocol::{AgentId, Event, EventKind, Remark, Update};
use parking_lot::Mutex;
use serde::Deserialize;
use tokio::sync::mpsc::UnboundedSender;

use super::{INFO, LOG, OpenSession, StoreError, cannot, lines, replay};
use crate::context::Context;

/// A written line survives a kill at once. This bounds what a power cut can take.
const SYNC_INTERVAL: Duration = Duration::from_secs(1);

pub struct Journal {
    path: PathBuf,
    file: Arc<File>,
    client: UnboundedSender<Update>,
    wake_syncer: SyncSender<()>,
    state: Mutex<State>,
}

#[derive(Default, Deserialize)]
struct State {
    seq: u64,
    run: u32,
    #[serde(skip)]
    failure: Option<String>,
}

impl Journal {
    pub fn new(open: &OpenSession, client: UnboundedSender<Update>) -> Result<Self, StoreError> {
        let (path, file) = (open.stored.folder.join(LOG), Arc::clone(&open.log));
        lines::end_torn_line(&file).map_err(cannot("write", &path))?;
        let last = lines::find_backwards(&file, |line| serde_json::from_slice::<State>(line).ok());
        let state = Mutex::new(last.map_err(cannot("read", &path))?.unwrap_or_default());

        let (wake_syncer, wakes) = mpsc::sync_channel(1);
        let (unsynced, log) = (Arc::downgrade(&file), path.clone());
        thread::spawn(move || {
            for () in wakes {
                thread::sleep(SYNC_INTERVAL);
                if let Some(file) = unsynced.upgrade() {
                    sync(&file, &log);
                }
            }
        });
        Ok(Self { path, file, client, wake_syncer, state })
    }

    pub fn begin_run(&self) {
        self.state.lock().run += 1;
    }

    pub async fn sync(&self) {
        let (file, path) = (Arc::clone(&self.file), self.path.clone());
        tokio::task::spawn_blocking(move || sync(&file, &path)).await.ok();
    }

    pub fn run(&self) -> u32 {
        self.state.lock().run
    }

    pub fn emit(&self, kind: EventKind) {
        self.emit_numbered(|_| kind);
    }

    /// Emits an event that is made from its own sequence number, and returns that number.
    pub fn emit_numbered(&self, make: impl FnOnce(u64) -> EventKind) -> u64 {
        let mut state = self.state.lock();
        state.seq += 1;
        let kind = make(state.seq);
        let time = jiff::Timestamp::now().as_millisecond();
        let event = Event { kind, seq: state.seq, run: state.run, time };
        if !event.kind.is_passing() && state.failure.is_none() {
            let written = lines::append(&self.file, &event);
            state.failure =
                written.err().map(|error| cannot("write", &self.path)(error).to_string());
            self.wake_syncer.try_send(()).ok();
        }
        // A client that has gone has also cancelled the run.
        self.client.send(Update::Event(event)).ok();
        state.seq
    }

    pub fn notice(&self, text: impl Into<Remark>) {
        self.emit(EventKind::Notice { text: text.into() });
    }

    /// Why the log stopped taking events, if it has.
    pub fn failure(&self) -> Option<String> {
        self.state.lock().failure.clone()
    }

    /// An agent's context as the log has it. Empty for an agent that has not spoken.
    pub fn restore(&self, agent: AgentId) -> Result<Context, StoreError> {
        let restored = replay::restore(&self.file, agent).map_err(cannot("read", &self.path))?;
        if restored.damaged > 0 {
            let (count, path) = (restored.damaged, self.path.display());
            self.notice(format!("Skipped {count} damaged line(s) in {path}."));
        }
        Ok(restored.context)
    }
}

/// With `session.json`, without which the log is never found.
fn sync(log: &File, path: &Path) {
    let synced = log.sync_data().and_then(|()| File::open(path.with_file_name(INFO))?.sync_all());
    if let Err(error) = synced {
        tracing::warn!(%error, "cannot sync the session log");
    }
}
