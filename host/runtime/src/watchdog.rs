//! Runs guest code on a thread of its own, and stops it when its time is up or it is cancelled.
//!
//! The guest's thread may block on the disk. The watching side is an ordinary task, so nothing
//! ticks while no plugin runs.

use std::time::Duration;

use deepreef_protocol::CancellationToken;
use tokio::runtime::Handle;
use tokio::task::JoinError;
use tracing::Instrument;
use wasmtime::Engine;

const TICK: Duration = Duration::from_millis(20);

pub struct Watchdog<'a> {
    /// `None` for a guest in another process, which ends when its work is dropped.
    pub engine: Option<&'a Engine>,
    pub abort: &'a CancellationToken,
    pub limit: Duration,
}

impl Watchdog<'_> {
    /// Waits for `work`, which must end soon after `abort` fires. The clock stands while `is_waiting`.
    pub async fn run<T: Send + 'static>(
        &self,
        is_waiting: impl Fn() -> bool,
        work: impl Future<Output = T> + Send + 'static,
    ) -> Result<T, JoinError> {
        let (handle, work) = (Handle::current(), work.in_current_span());
        let mut thread = tokio::task::spawn_blocking(move || handle.block_on(work));
        let mut used = Duration::ZERO;
        loop {
            if let Ok(result) = tokio::time::timeout(TICK, &mut thread).await {
                return result;
            }
            if !is_waiting() {
                used += TICK;
            }
            if used >= self.limit {
                self.abort.cancel();
            }
            if let Some(engine) = self.engine.filter(|_| self.abort.is_cancelled()) {
                engine.increment_epoch();
            }
        }
    }
}
