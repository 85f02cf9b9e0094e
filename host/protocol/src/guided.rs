//! The progress of guided work, in which the host drives and the model only writes code.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The code that the model is being asked about.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Focus {
    pub path: String,
    /// The definition's name, where a parser knows one.
    pub name: Option<String>,
}

impl fmt::Display for Focus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "{name} ({})", self.path),
            None => f.write_str(&self.path),
        }
    }
}

/// A change that was tried on a scratch copy of the workspace.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Candidate {
    /// From 1.
    pub number: u32,
    /// Unified, against the files that it was made from.
    pub diff: String,
    /// Of the tests that were run for it, which may be only those that failed.
    pub passed: u32,
    pub failed: u32,
    /// It was stopped at its time limit.
    pub timed_out: bool,
    /// It is better than what it was made from, and breaks nothing.
    pub kept: bool,
}

impl fmt::Display for Candidate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { number, passed, failed, .. } = self;
        if self.timed_out {
            return write!(f, "candidate {number}: did not finish in time");
        }
        let kept = if self.kept { ", kept" } else { "" };
        write!(f, "candidate {number}: {passed} of {} tests pass{kept}", passed + failed)
    }
}
