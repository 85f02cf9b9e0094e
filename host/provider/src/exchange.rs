//! Reads one response off the connection, and keeps the time while the server is silent.

use std::pin::pin;
use std::time::Duration;

use deepreef_protocol::{Reply, StreamUpdate};
use reqwest::Response;
use tokio::time::{Instant, timeout, timeout_at};

use crate::failure::{Failure, Remedy};
use crate::reply::{Assembler, OnUpdate};
use crate::transport::Transport;

const WAITING_INTERVAL: Duration = Duration::from_secs(2);
/// How long a finished reply's usage, and after that the end of the body, may take to follow.
const GRACE: Duration = Duration::from_secs(2);

/// The time since the server last sent any of the reply.
pub struct Patience {
    limit: Duration,
    since: Instant,
    next_check: Duration,
}

impl Patience {
    pub fn new(limit: Duration) -> Self {
        Self { limit, since: Instant::now(), next_check: WAITING_INTERVAL.min(limit) }
    }

    /// Awaits `future`, saying so while it takes long, until the limit is reached.
    pub async fn wait<T>(
        &mut self,
        future: impl Future<Output = T>,
        on_update: OnUpdate<'_>,
    ) -> Result<T, Failure> {
        let mut future = pin!(future);
        loop {
            // Checked first, since a flood of keep-alives would never let the timer win.
            let silence = self.since.elapsed();
            if silence >= self.limit {
                let cause = format!("the server sent nothing for {:?}", self.limit);
                let advice =
                    Some("Keep-alives do not count. If it is only slow, raise its idle_timeout.");
                let remedy = Remedy::RetryAtMost(1);
                return Err(Failure { advice, remedy, ..Failure::passing(cause) });
            }
            if silence >= self.next_check {
                on_update(StreamUpdate::Waiting(silence));
                self.next_check = (silence + WAITING_INTERVAL).min(self.limit);
            }
            if let Ok(output) = timeout_at(self.since + self.next_check, &mut future).await {
                return Ok(output);
            }
        }
    }
}

pub async fn read_reply(
    transport: &Transport,
    response: Response,
    mut assembler: Assembler<'_>,
    patience: Patience,
    on_update: OnUpdate<'_>,
) -> Result<Reply, Failure> {
    let read = read_body(transport, response, &mut assembler, patience, on_update).await;
    let began = assembler.size() > 0;
    read.and_then(|()| assembler.finish(on_update))
        .map_err(|failure| if began { failure.midway() } else { failure })
}

async fn read_body(
    transport: &Transport,
    mut response: Response,
    assembler: &mut Assembler<'_>,
    mut patience: Patience,
    on_update: OnUpdate<'_>,
) -> Result<(), Failure> {
    while !assembler.is_done() {
        let finished = assembler.has_finish_reason();
        let bytes = match patience.wait(response.chunk(), on_update).await {
            Ok(Ok(Some(bytes))) => bytes,
            Ok(Ok(None)) => return assembler.end_of_body(on_update),
            // The reply is whole; at most its usage is lost.
            Ok(Err(_)) | Err(_) if finished => return Ok(()),
            Ok(Err(error)) => return Err(transport.network_failure(error)),
            Err(failure) => return Err(failure),
        };
        let size = assembler.size();
        assembler.push(&bytes, on_update)?;
        if assembler.has_finish_reason() && !finished {
            patience = Patience::new(GRACE);
        } else if assembler.size() > size {
            patience = Patience::new(patience.limit);
        }
    }
    // Only a body that was read to its end frees the connection for the next request.
    tokio::spawn(timeout(GRACE, async move { while let Ok(Some(_)) = response.chunk().await {} }));
    Ok(())
}
