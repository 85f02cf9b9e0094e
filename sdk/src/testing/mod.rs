//! Runs a plugin's logic natively, under `cargo test`.
//!
//! While a [`Host`] lives, the SDK's calls on its thread go to it. It has a temporary workspace, and
//! refuses what the plugin's `plugin.toml` does not grant.
//!
//! ```
//! use deepreef_sdk::serde_json::json;
//! use deepreef_sdk::testing::Host;
//! use deepreef_sdk::{FailureKind, Result, input, tool, workspace};
//!
//! #[input]
//! struct Arguments {
//!     path: String,
//! }
//!
//! /// Show a page of the manual.
//! #[tool(read_only)]
//! fn page(arguments: Arguments) -> Result<String> {
//!     workspace::read_to_string(&arguments.path)
//! }
//!
//! # fn main() {
//! let host = Host::with_manifest("workspace.read = ['docs']");
//! host.file("docs/a.md", "Hello").file("private", "Hush");
//! assert_eq!(host.call::<page>(json!({ "path": "docs/a.md" })).unwrap(), "Hello");
//! let refused = host.call::<page>(json!({ "path": "private" })).unwrap_err();
//! assert_eq!(refused.kind, FailureKind::Denied);
//! # }
//! ```
//!
//! | Interface | In a test |
//! |---|---|
//! | `workspace` | Real files. See [`Host::file`] and [`Host::scanner`]. |
//! | `process` | Real programs, started in the workspace and **not jailed** |
//! | `http` | No network. See [`Host::respond`] and [`Host::requests`]. |
//! | `context`, `log` | See [`Host::settings`] and [`Host::log`] |
//! | `memory` | A list that starts empty, searched by word |
//! | `session` | See [`Session`] |
//! | `declared` | See [`Host::declare`] |
//!
//! Call the functions of a [`Content`](crate::content::Content) or a
//! [`Backend`](crate::memory::Backend) directly. The kit has no modes, user's rules, secret files,
//! or limits on time and memory: `deepreef plugin call` has them all.

pub(crate) mod context;
pub(crate) mod declared;
pub(crate) mod http;
mod manifest;
pub(crate) mod memory;
pub(crate) mod process;
pub(crate) mod session;
mod state;
mod walk;
pub(crate) mod workspace;

use std::fs;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

pub(crate) use context as log;
use serde_json::Value;
pub use session::Session;
pub(crate) use state::data_folder;
use state::{Caller, STATE, State, must, with};

use crate::hooks::{Event, Hooks, Verdict};
use crate::http::Request;
use crate::log::Level;
use crate::{Result, Scanner, Tool};

/// Stands in for deepreef on this thread. Dropping it ends its programs and removes its files.
///
/// A mistake in the test itself is a panic.
#[must_use = "the host is gone once this is dropped"]
pub struct Host(PhantomData<*const ()>);

impl Host {
    /// A host for the `plugin.toml` of the package under test.
    #[expect(clippy::new_without_default, reason = "it reads a file and claims the thread")]
    pub fn new() -> Self {
        let package = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
        let manifest = fs::read_to_string(Path::new(&package).join("plugin.toml"));
        Self::with_manifest(&must("read plugin.toml", manifest))
    }

    /// A host for this text of a `plugin.toml`, such as one that a user has narrowed.
    pub fn with_manifest(manifest: &str) -> Self {
        let state = State::new(must("parse the manifest", toml::from_str(manifest)));
        assert!(STATE.replace(Some(state)).is_none(), "this thread already has a test host");
        Self(PhantomData)
    }

    /// Calls a tool as the model would, with JSON. A `read_only` tool is refused every write.
    pub fn call<T: Tool>(&self, arguments: Value) -> Result<String> {
        let caller = if T::READ_ONLY { Caller::ReadOnlyTool } else { Caller::Tool };
        state::visit(caller, || crate::tool::call::<T>(&arguments.to_string()))
    }

    /// Tells a hook of a moment. It is denied if the manifest does not list that moment.
    pub fn hook<H: Hooks>(&self, event: Event) -> Result<Verdict> {
        with(|state| state.manifest.check_hook(&event))?;
        state::visit(Caller::Other, || H::handle(event))
    }

    /// Puts a file in the workspace.
    pub fn file(&self, path: &str, contents: impl AsRef<[u8]>) -> &Self {
        must("write the file", workspace::put(&self.path().join(path), contents.as_ref()));
        self
    }

    /// What a file in the workspace holds, if it is there.
    pub fn text(&self, path: &str) -> Option<String> {
        fs::read(self.path().join(path)).ok().map(|bytes| String::from_utf8_lossy(&bytes).into())
    }

    /// The workspace's folder.
    pub fn path(&self) -> PathBuf {
        with(|state| state.workspace())
    }

    /// Sets the user's `[settings.NAME]` table. The manifest must list each of its keys.
    pub fn settings(&self, settings: Value) -> &Self {
        with(|state| {
            for key in settings.as_object().into_iter().flat_map(|table| table.keys()) {
                let is_listed = state.manifest.settings.contains(key);
                assert!(is_listed, "plugin.toml would need `settings = [{key:?}]`");
            }
            state.settings = settings;
        });
        self
    }

    /// Gives the user a `[secrets.NAME]` for an origin, which can then be reached with it.
    pub fn secret(&self, name: &str, origin: &str) -> &Self {
        with(|state| state.secrets.insert(name.to_owned(), origin.to_owned()));
        self
    }

    /// Queues the response to the next request for exactly this URL. A request with none fails.
    pub fn respond(&self, url: &str, status: u16, body: impl Into<Vec<u8>>) -> &Self {
        self.respond_with_headers(url, status, &[], body)
    }

    /// As [`Self::respond`], with headers. A redirect is not followed.
    pub fn respond_with_headers(
        &self,
        url: &str,
        status: u16,
        headers: &[(&str, &str)],
        body: impl Into<Vec<u8>>,
    ) -> &Self {
        let response = http::scripted(url, status, headers, body.into());
        with(|state| state.responses.push(response));
        self
    }

    /// The requests that were let through. Each has its `secret` only if that would be attached.
    pub fn requests(&self) -> Vec<Request> {
        with(|state| state.requests.clone())
    }

    /// What the plugin has logged.
    pub fn log(&self) -> Vec<(Level, String)> {
        with(|state| state.log.clone())
    }

    /// Sets up the session, or looks at what the plugin did to it.
    pub fn session<T>(&self, visit: impl FnOnce(&mut Session) -> T) -> T {
        with(|state| visit(&mut state.session))
    }

    /// Names the plugin's scanner, for [`workspace::scan`].
    pub fn scanner<S: Scanner>(&self) -> &Self {
        with(|state| state.scanner = Some(walk::scan_with::<S>));
        self
    }

    /// Gives a plugin that `serves` its entry. `target` is the entry's shell line, or its URL if it
    /// is remote.
    pub fn declare(&self, entry: crate::declared::Entry, target: &str) -> &Self {
        with(|state| state.declared = Some((entry, target.to_owned())));
        self
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        STATE.take();
    }
}
