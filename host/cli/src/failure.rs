//! The one place where endings become exit statuses.

use std::fmt::Display;

use deepreef_protocol::{Gist, Remark, RunStatus, ToolError, ToolErrorKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Completed = 0,
    Failed = 1,
    Usage = 2,
    NeedsUser = 3,
    Limit = 4,
    Cancelled = 130,
}

impl From<RunStatus> for Exit {
    fn from(status: RunStatus) -> Self {
        match status {
            RunStatus::Completed => Self::Completed,
            RunStatus::Failed => Self::Failed,
            RunStatus::Stalled | RunStatus::Blocked | RunStatus::NeedsUser => Self::NeedsUser,
            RunStatus::StepLimit | RunStatus::BudgetLimited | RunStatus::UsageLimited => {
                Self::Limit
            }
            RunStatus::Cancelled => Self::Cancelled,
        }
    }
}

#[derive(Debug)]
pub struct Failure {
    pub exit: Exit,
    pub message: Remark,
}

pub type Result<T = (), E = Failure> = std::result::Result<T, E>;

impl Failure {
    pub fn of(exit: Exit, gist: Gist) -> Self {
        Self { exit, message: gist.into() }
    }

    pub fn failed(message: impl Display) -> Self {
        Self { exit: Exit::Failed, message: message.to_string().into() }
    }

    pub fn usage(message: impl Display) -> Self {
        Self { exit: Exit::Usage, message: message.to_string().into() }
    }

    pub fn needs_user(message: impl Display) -> Self {
        Self { exit: Exit::NeedsUser, message: message.to_string().into() }
    }
}

impl From<deepreef_config::ConfigError> for Failure {
    fn from(error: deepreef_config::ConfigError) -> Self {
        Self::usage(error)
    }
}

impl From<deepreef_engine::StoreError> for Failure {
    fn from(error: deepreef_engine::StoreError) -> Self {
        use deepreef_engine::StoreError::{Ambiguous, Unknown};
        if matches!(error, Unknown(_) | Ambiguous(_)) {
            Self::usage(error)
        } else {
            Self::failed(error)
        }
    }
}

impl From<ToolError> for Failure {
    fn from(ToolError { kind, message }: ToolError) -> Self {
        let exit = match kind {
            ToolErrorKind::InvalidArguments => Exit::Usage,
            ToolErrorKind::Cancelled => Exit::Cancelled,
            _ => Exit::Failed,
        };
        Self { exit, message: message.into() }
    }
}
