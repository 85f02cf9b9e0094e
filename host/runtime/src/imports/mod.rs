//! The host's side of each imported interface. These only translate: `deepreef-capability` and the
//! engine decide.

mod context;
mod declared;
mod http;
mod memory;
mod process;
mod scan;
mod session;
mod workspace;

use deepreef_protocol::{ToolError, ToolErrorKind};
use wasmtime::component::Resource;

use crate::bindings::deepreef::plugin::log::{self, Level};
use crate::bindings::deepreef::plugin::types::{self, Failure, FailureKind};
use crate::instance::State;

const LOG_LINE_BYTES: usize = 4 << 10;

/// The outer error traps the guest. The inner one is returned to it.
type Answer<T> = wasmtime::Result<Result<T, Failure>>;

fn answer<T, U: Into<T>>(result: Result<U, ToolError>) -> Answer<T> {
    Ok(result.map(Into::into).map_err(Failure::from))
}

impl State {
    /// Hands the guest a resource, or the reason that there is none.
    fn keep<T: Send + 'static>(&mut self, made: Result<T, ToolError>) -> Answer<Resource<T>> {
        Ok(match made {
            Ok(resource) => Ok(self.table.push(resource)?),
            Err(error) => Err(error.into()),
        })
    }
}

impl types::Host for State {}

pub fn logged(message: &str) -> &str {
    &message[..message.floor_char_boundary(LOG_LINE_BYTES)]
}

impl log::Host for State {
    async fn write(&mut self, level: Level, message: String) -> wasmtime::Result<()> {
        let (plugin, text) = (&*self.recipe.plugin, logged(&message));
        match level {
            Level::Debug => tracing::debug!(plugin, text),
            Level::Info => tracing::info!(plugin, text),
            Level::Warn => tracing::warn!(plugin, text),
            Level::Error => tracing::error!(plugin, text),
        }
        Ok(())
    }
}

const KINDS: [(FailureKind, ToolErrorKind); 6] = [
    (FailureKind::InvalidArguments, ToolErrorKind::InvalidArguments),
    (FailureKind::NotFound, ToolErrorKind::NotFound),
    (FailureKind::Denied, ToolErrorKind::Denied),
    (FailureKind::Conflict, ToolErrorKind::Conflict),
    (FailureKind::TooLarge, ToolErrorKind::TooLarge),
    (FailureKind::TimedOut, ToolErrorKind::TimedOut),
];

impl From<ToolError> for Failure {
    fn from(ToolError { kind, message }: ToolError) -> Self {
        let pair = KINDS.into_iter().find(|pair| pair.1 == kind);
        Self { kind: pair.map_or(FailureKind::Failed, |pair| pair.0), message }
    }
}

impl From<Failure> for ToolError {
    fn from(Failure { kind, message }: Failure) -> Self {
        let pair = KINDS.into_iter().find(|pair| pair.0 == kind);
        Self { kind: pair.map_or(ToolErrorKind::Failed, |pair| pair.1), message }
    }
}
