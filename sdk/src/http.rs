//! HTTP and HTTPS. Needs `[http]` in the manifest.
//!
//! The user may be asked about each host, also after a redirect. Private and link-local addresses
//! are refused, unless the user's config names that host or origin.

use std::time::{Duration, Instant};

use crate::{FailureKind, Result, millis};

import!(http: Response, send);

const PATIENCE: Duration = Duration::from_secs(30);

impl Request {
    /// A request with no headers, body or secret, which waits 30 s for the response.
    pub fn new(method: &str, url: impl Into<String>) -> Self {
        let (headers, body, secret) = Default::default();
        let (method, url) = (method.to_owned(), url.into());
        Self { method, url, headers, body, secret, timeout_ms: millis(PATIENCE) }
    }

    /// Adds a header.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Has the host send the user's `[secrets.NAME]` as a bearer token, which the plugin never sees.
    /// The manifest must list the name under `http.secrets`.
    pub fn bearer(self, name: &str) -> Self {
        let [secret, header, prefix] = [name, "authorization", "Bearer "].map(str::to_owned);
        Self { secret: Some(SecretHeader { secret, header, prefix }), ..self }
    }
}

impl Response {
    /// The rest of the body. It is a failure if that is over `limit` bytes, or takes over 30 s.
    pub fn bytes(&self, limit: usize) -> Result<Vec<u8>> {
        let (mut bytes, deadline) = (Vec::new(), Instant::now() + PATIENCE);
        while let Some(left) = deadline.checked_duration_since(Instant::now()) {
            let Some(part) = self.read(millis(left))? else { return Ok(bytes) };
            bytes.extend(part);
            if bytes.len() > limit {
                let message = format!("The response is over {limit} bytes.");
                return Err(FailureKind::TooLarge.because(message));
            }
        }
        Err(FailureKind::TimedOut.because("The response did not end in time."))
    }
}
