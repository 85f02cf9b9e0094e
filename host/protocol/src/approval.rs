//! Modes, the questions that the host puts to the user, and the effects that it records.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Remark;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    Ask,
    Auto,
    ReadOnly,
    Locked,
}

impl Mode {
    pub const ALL: [Self; 4] = [Self::Ask, Self::Auto, Self::ReadOnly, Self::Locked];

    pub fn name(self) -> &'static str {
        match self {
            Self::Ask => "ask",
            Self::Auto => "auto",
            Self::ReadOnly => "read-only",
            Self::Locked => "locked",
        }
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// How long a yes lasts.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Once,
    Run,
    Session,
    Always,
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Once => "once",
            Self::Run => "for this run",
            Self::Session => "for this session",
            Self::Always => "always",
        })
    }
}

/// A question for the user. Every word of it comes from the host, none from the plugin.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Approval {
    pub plugin: String,
    pub tool: String,
    pub subject: Subject,
    /// Why this needs asking.
    #[schemars(with = "String")]
    pub reason: Remark,
    /// The scopes that a yes may have.
    pub scopes: Vec<Scope>,
    /// What a yes that lasts beyond this once would cover.
    pub covers: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Subject {
    Read { path: String },
    Write { paths: Vec<String>, diff: String },
    Command { command: String },
    Url { url: String },
}

/// What is wanted, as in `run make`.
impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Read { path } => write!(f, "read {path}"),
            Self::Write { paths, .. } => write!(f, "write {}", paths.join(", ")),
            Self::Command { command } => write!(f, "run {command}"),
            Self::Url { url } => write!(f, "fetch {url}"),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "answer", rename_all = "snake_case")]
pub enum Answer {
    Allow {
        scope: Scope,
    },
    Refuse {
        reason: Option<String>,
    },
    /// There was nobody to ask, which is a no.
    Nobody,
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Allow { scope } => write!(f, "allowed {scope}"),
            Self::Refuse { reason: Some(why) } => write!(f, "refused: {why}"),
            Self::Refuse { reason: None } => f.write_str("refused"),
            Self::Nobody => f.write_str("nobody answered, which is a no"),
        }
    }
}

/// Something that the host did to the world for a plugin.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Effect {
    pub plugin: String,
    /// The mode, rule or answer that allowed it.
    pub allowed_by: String,
    #[serde(flatten)]
    pub action: Action,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Action {
    /// The diff is cut where it is long.
    Wrote {
        paths: Vec<String>,
        diff: String,
    },
    Started {
        command: String,
    },
    /// Without its query, which can hold a secret.
    Fetched {
        url: String,
    },
}
