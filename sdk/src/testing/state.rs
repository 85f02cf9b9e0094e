//! All that a test's host holds. It is the thread's, since tests run side by side.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::manifest::Manifest;
use super::process::Job;
use super::{Session, walk};
use crate::http::{Request, Response};
use crate::log::Level;
use crate::workspace::Digest;
use crate::{FailureKind, Result, declared, memory};

thread_local!(pub static STATE: RefCell<Option<State>> = const { RefCell::new(None) });

/// What of the plugin's is running.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Caller {
    Tool,
    ReadOnlyTool,
    #[default]
    Other,
}

#[derive(Default)]
pub struct State {
    pub manifest: Manifest,
    pub caller: Caller,
    pub settings: Value,
    pub log: Vec<(Level, String)>,
    pub said: BTreeSet<String>,
    pub seen: BTreeMap<PathBuf, Digest>,
    pub scanner: Option<walk::Scan>,
    pub jobs: BTreeMap<u32, Job>,
    /// Each one's origin.
    pub secrets: BTreeMap<String, String>,
    pub responses: Vec<Response>,
    pub requests: Vec<Request>,
    /// The oldest first.
    pub memories: Vec<memory::Entry>,
    pub session: Session,
    pub declared: Option<(declared::Entry, String)>,
    last_id: u32,
    pub root: PathBuf,
    /// Last, so that it is removed after the jobs have ended.
    _folder: Option<TempDir>,
}

impl State {
    pub fn new(manifest: Manifest) -> Self {
        let folder = must("make a temporary folder", tempfile::tempdir());
        let root = must("find the temporary folder", folder.path().canonicalize());
        let state =
            Self { manifest, settings: json!({}), root, _folder: Some(folder), ..Self::default() };
        must("make the workspace", fs::create_dir(state.workspace()));
        if state.manifest.data {
            must("make the data folder", fs::create_dir(state.data()));
        }
        state
    }

    pub fn workspace(&self) -> PathBuf {
        self.root.join("workspace")
    }

    fn data(&self) -> PathBuf {
        self.root.join("data")
    }

    pub fn next_id(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }

    pub fn check_may_change(&self, what: &str) -> Result<()> {
        if self.caller == Caller::ReadOnlyTool {
            return Err(
                FailureKind::Denied.because(format!("A read-only tool cannot change {what}."))
            );
        }
        Ok(())
    }
}

/// No code of the plugin's may run inside `visit`, since it could come back here.
pub fn with<T>(visit: impl FnOnce(&mut State) -> T) -> T {
    STATE.with_borrow_mut(|state| match state {
        Some(state) => visit(state),
        None => {
            panic!("outside deepreef, this needs a `deepreef_sdk::testing::Host` on its thread")
        }
    })
}

/// Runs one call of the plugin, and ends the jobs that it left in the foreground.
pub fn visit<T>(caller: Caller, call: impl FnOnce() -> T) -> T {
    with(|state| state.caller = caller);
    let result = call();
    with(|state| {
        state.caller = Caller::Other;
        state.jobs.retain(|_, job| job.is_background);
    });
    result
}

pub fn data_folder() -> PathBuf {
    with(|state| state.data())
}

pub fn must<T>(what: &str, result: Result<T, impl Display>) -> T {
    result.unwrap_or_else(|error| panic!("the test host cannot {what}: {error}"))
}

pub fn failed(error: impl Display) -> crate::Failure {
    FailureKind::Failed.because(error.to_string())
}
