//! Refusals as JSON-RPC errors. Editors show an error's `message`, so the cause goes there.

use agent_client_protocol::v1::schema::SessionId;
use agent_client_protocol::{Error, ErrorCode};
use deepreef_protocol::{Refusal, RefusalKind};

use crate::words::worded;

pub fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::INVALID_PARAMS, message)
}

pub fn failed(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::INTERNAL_ERROR, message)
}

pub fn refused(Refusal { kind, message }: Refusal) -> Error {
    let message = worded(&message);
    match kind {
        RefusalKind::Usage => invalid(message),
        RefusalKind::NeedsUser | RefusalKind::Cancelled | RefusalKind::Failed => failed(message),
    }
}

pub fn not_open(id: &SessionId) -> Error {
    Error::new(ErrorCode::RESOURCE_NOT_FOUND, format!("no session with the id {id} is open"))
}

pub fn ended() -> Error {
    failed("the session ended early")
}
