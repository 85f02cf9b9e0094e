//! One entry's server over a session: started at first need, and again after a crash.

use std::time::{Duration, Instant};

use deepreef_sdk::declared::{self, Entry};
use deepreef_sdk::{Failure, FailureKind, Result, workspace};

use crate::edits::Baselines;
use crate::server::Server;

const DEFAULT_TIMEOUT_S: u32 = 30;
/// After this many, an edit no longer starts the server. A call of one of its tools still does.
const MAX_FAILURES: u32 = 3;

pub struct Client {
    pub entry: Entry,
    pub baselines: Baselines,
    server: Option<Server>,
    failures: u32,
    last_failure: Option<Failure>,
}

impl Client {
    pub fn new() -> Self {
        let (baselines, server, failures, last_failure) = Default::default();
        Self { entry: declared::current(), baselines, server, failures, last_failure }
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.entry.timeout.unwrap_or(DEFAULT_TIMEOUT_S).into())
    }

    pub fn is_for(&self, path: &str) -> bool {
        let has = |ending: &String| path.strip_suffix(ending).is_some_and(|it| it.ends_with('.'));
        self.entry.extensions.iter().any(has)
    }

    /// The one name that a file goes by here, however the model spelt it.
    pub fn real_path(&self, path: &str) -> Result<String> {
        let real = workspace::stat(path)?.path;
        if !self.is_for(&real) {
            let (name, endings) = (&self.entry.name, self.endings());
            let message = format!("{name} is for {endings} files, and {path} is not one.");
            return Err(FailureKind::InvalidArguments.because(message));
        }
        Ok(real)
    }

    /// The server, started and up to date with the disk.
    pub fn server(&mut self, deadline: Instant) -> Result<&mut Server> {
        self.check_on_server();
        let server = match self.server.take() {
            Some(server) => server,
            None => Server::start().inspect_err(|failure| self.count(failure.clone()))?,
        };
        let server = self.server.insert(server);
        server.prepare(deadline)?;
        Ok(server)
    }

    /// The server, if it has finished starting.
    pub fn running(&mut self) -> Option<&mut Server> {
        self.server.as_mut().filter(|server| server.capabilities.is_some())
    }

    pub fn has_given_up(&mut self) -> bool {
        self.check_on_server();
        self.server.is_none() && self.failures >= MAX_FAILURES
    }

    pub fn restart(&mut self) -> Result<()> {
        (self.server, self.failures, self.last_failure) = (None, 0, None);
        self.server(Instant::now() + self.timeout()).map(drop)
    }

    pub fn status(&mut self) -> String {
        self.check_on_server();
        let state = match (&self.server, &self.last_failure) {
            (Some(Server { capabilities: None, .. }), _) => "starting".to_owned(),
            (Some(server), _) => format!("running, open files: {}", server.documents.len()),
            (None, Some(failure)) => format!("stopped. {}", failure.message),
            (None, None) => "not started; it starts when first needed".to_owned(),
        };
        format!("{} ({}): {state}", self.entry.name, self.endings())
    }

    pub fn endings(&self) -> String {
        format!(".{}", self.entry.extensions.join(", ."))
    }

    fn check_on_server(&mut self) {
        let Some(server) = &mut self.server else { return };
        if server.connection.broken.is_none() {
            // Whatever matters of a failure is kept in `broken`.
            server.catch_up().ok();
        }
        if let Some(failure) = server.connection.broken.take() {
            self.server = None;
            self.count(failure);
        }
    }

    fn count(&mut self, failure: Failure) {
        // A user who said no is not asked again at every edit.
        self.failures += if failure.kind == FailureKind::Denied { MAX_FAILURES } else { 1 };
        self.last_failure = Some(failure);
    }
}
