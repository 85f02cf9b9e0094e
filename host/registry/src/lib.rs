//! Fetches a plugin's bytes from a URL or an OCI registry, and publishes them to a registry.
//!
//! Only the user's own commands come here, so no gate does. Nothing here looks inside the bytes.

mod download;
mod oci;

use std::error::Error;
use std::net::IpAddr;
use std::pin::pin;
use std::time::Duration;

use deepreef_protocol::root_cause;
use futures_util::{Stream, StreamExt};

pub use download::download;
pub use oci::{Contents, Reference, pull, push};
pub use url::Url;

/// How long a server may be silent.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Debug, thiserror::Error)]
pub enum RegistryError {
    #[error("it is larger than the limit of {} MiB", .0 >> 20)]
    TooLarge(u64),
    #[error("plain HTTP is for this machine only; use https")]
    NotEncrypted,
    #[error("the server answered {0}")]
    Status(reqwest::StatusCode),
    #[error("it has no layer of type application/wasm, only {0}")]
    NoWasmLayer(String),
    #[error("the registry wants credentials, or refused them; log in with `docker login {0}`")]
    Unauthorized(String),
    #[error("{0}")]
    Transfer(String),
}

impl RegistryError {
    /// The outer errors may have a URL with a token in it.
    fn transfer(error: impl Error + 'static) -> Self {
        Self::Transfer(root_cause(&error))
    }
}

fn is_this_machine(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost" || address.is_ok_and(|address| address.is_loopback())
}

/// Reads a body, and gives up as soon as it is known to be longer than `limit`.
async fn collect<B: AsRef<[u8]>, E: Error + 'static>(
    promised: Option<u64>,
    body: impl Stream<Item = Result<B, E>>,
    limit: u64,
) -> Result<Vec<u8>, RegistryError> {
    let (mut body, mut bytes) = (pin!(body), Vec::new());
    while promised.unwrap_or(0).max(bytes.len() as u64) <= limit {
        match body.next().await {
            Some(chunk) => bytes.extend(chunk.map_err(RegistryError::transfer)?.as_ref()),
            None => return Ok(bytes),
        }
    }
    Err(RegistryError::TooLarge(limit))
}
