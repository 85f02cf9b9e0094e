//! Other programs, as a plugin sees them.

mod capture;
mod conversation;
mod fences;
mod jobs;
mod lasting;
mod launch;

pub use capture::Output;
pub(crate) use conversation::Pipes;
pub use conversation::{Channel, Conversation, Readiness};
pub(crate) use fences::Fences;
pub use jobs::JobReport;
pub(crate) use jobs::Jobs;
pub(crate) use lasting::Lasting;
pub(crate) use launch::{Foreground, Launch};

#[derive(Clone)]
pub enum Program {
    Shell(String),
    /// A shell line that fails when any stage of a pipeline does.
    Check(String),
    Argv(Vec<String>),
}

pub struct Command {
    pub program: Program,
    pub network: bool,
    pub unconfined: bool,
}
