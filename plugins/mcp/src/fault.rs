//! The ways a request can fail, told apart by what may be done next.

use deepreef_sdk::{Failure, FailureKind};

pub const METHOD_NOT_FOUND: i64 = -32601;
pub const INVALID_PARAMS: i64 = -32602;

#[derive(Debug)]
pub enum Fault {
    /// The server has forgotten the session, and did not run the request.
    Expired,
    /// The connection is of no more use. The request may have run.
    Lost(String),
    /// The time ran out, or the user cancelled.
    Abandoned,
    TooLarge,
    /// The server's own error.
    Rpc {
        code: i64,
        message: String,
    },
    /// The host or the server would not pass the request on.
    Refused(Failure),
}

impl Fault {
    pub fn refused(why: impl Into<String>) -> Self {
        Self::Refused(FailureKind::Failed.because(why))
    }
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Self {
        match failure.kind {
            FailureKind::TimedOut => Self::Abandoned,
            FailureKind::Failed => Self::Lost(failure.message),
            _ => Self::Refused(failure),
        }
    }
}
