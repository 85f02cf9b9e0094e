//! Stand-ins for the error types of the SDK and the runtime, which the included parsers return.

pub type Result<T> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
}

#[derive(Debug, Clone, Copy)]
pub enum FailureKind {
    InvalidArguments,
    NotFound,
}

impl FailureKind {
    pub fn because(self, message: impl Into<String>) -> Failure {
        Failure { kind: self, message: message.into() }
    }
}

#[derive(Debug)]
pub enum PluginError {
    NotAComponent(String),
    NoManifest,
    BadManifest(String),
}
