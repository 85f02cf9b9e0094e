//! Turns the signals that end a program into a cancellation, so that there is time to clean up.

use deepreef_protocol::CancellationToken;
use tokio::signal::unix::{SignalKind, signal};

use crate::EvalError;

pub(crate) fn cancellation() -> Result<CancellationToken, EvalError> {
    let token = CancellationToken::new();
    for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
        let (mut signal, token) = (signal(kind).map_err(EvalError::Signals)?, token.clone());
        tokio::spawn(async move {
            signal.recv().await;
            token.cancel();
        });
    }
    Ok(token)
}
