//! Failures for the model to read.

pub use crate::bindings::deepreef::plugin::types::{Failure, FailureKind};

/// What a tool, a hook or a call on the host returns.
pub type Result<T, E = Failure> = std::result::Result<T, E>;

impl FailureKind {
    /// A failure of this kind. Say what went wrong and what the model can do next.
    pub fn because(self, message: impl Into<String>) -> Failure {
        Failure { kind: self, message: message.into() }
    }
}
