//! `declared` in a test.

use super::manifest::require;
use super::state::{must, with};
use super::{http, process};
use crate::Result;
use crate::declared::Entry;
use crate::http::{Request, Response};
use crate::process::{Child, Program};

fn declared() -> (Entry, String) {
    with(|state| {
        let serves = require(state.manifest.serves.is_some(), "serve an entry", "`serves`");
        must("allow this", serves.map_err(|failure| failure.message));
        must("find an entry", state.declared.clone().ok_or("call `Host::declare` first"))
    })
}

/// The entry that this instance serves.
pub fn current() -> Entry {
    declared().0
}

/// What the entry runs and may do, in the words that the user is asked with.
pub fn summary() -> String {
    declared().1
}

/// Starts the entry's command.
pub fn start() -> Result<Child> {
    process::converse(&Program::Shell(declared().1))
}

/// Sends a request to the entry's URL, with its headers added.
pub fn send(
    method: &str,
    headers: &[(String, String)],
    body: Option<&[u8]>,
    timeout_ms: u32,
) -> Result<Response> {
    let (headers, body) = (headers.to_vec(), body.map(<[u8]>::to_vec));
    http::exchange(Request { headers, body, timeout_ms, ..Request::new(method, declared().1) })
}
