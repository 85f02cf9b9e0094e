//! Who is speaking: each agent has a context of its own, and a role that pays for it.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Supervisor,
    Worker,
    Subagent,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Supervisor => "supervisor",
            Self::Worker => "worker",
            Self::Subagent => "subagent",
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub enum AgentId {
    Worker,
    /// The Supervisor when it talks with the user and hands out tasks.
    Supervisor,
    /// The Supervisor when it plans.
    Planner,
    /// The Supervisor when it judges. Apart from the planner, so each has one fixed tool list.
    Reviewer,
    Subagent(Profile, u64),
}

impl AgentId {
    pub fn role(self) -> Role {
        match self {
            Self::Worker => Role::Worker,
            Self::Supervisor | Self::Planner | Self::Reviewer => Role::Supervisor,
            Self::Subagent(..) => Role::Subagent,
        }
    }
}

/// What a subagent is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Profile {
    Explore,
    Plan,
    General,
}

impl Profile {
    const ALL: [Self; 3] = [Self::Explore, Self::Plan, Self::General];

    pub fn is_read_only(self) -> bool {
        self != Self::General
    }

    fn name(self) -> &'static str {
        match self {
            Self::Explore => "explore",
            Self::Plan => "plan",
            Self::General => "general",
        }
    }
}

impl fmt::Display for AgentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Worker => f.write_str("worker"),
            Self::Supervisor => f.write_str("supervisor"),
            Self::Planner => f.write_str("planner"),
            Self::Reviewer => f.write_str("reviewer"),
            Self::Subagent(profile, number) => write!(f, "{}-{number}", profile.name()),
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("there is no agent named {0:?}")]
pub struct UnknownAgent(String);

impl FromStr for AgentId {
    type Err = UnknownAgent;

    fn from_str(name: &str) -> Result<Self, UnknownAgent> {
        let subagent = || {
            let (profile, number) = name.split_once('-')?;
            let profile = Profile::ALL.into_iter().find(|known| known.name() == profile)?;
            Some(Self::Subagent(profile, number.parse().ok()?))
        };
        match name {
            "worker" => Ok(Self::Worker),
            "supervisor" => Ok(Self::Supervisor),
            "planner" => Ok(Self::Planner),
            "reviewer" => Ok(Self::Reviewer),
            _ => subagent().ok_or_else(|| UnknownAgent(name.to_owned())),
        }
    }
}

impl TryFrom<String> for AgentId {
    type Error = UnknownAgent;

    fn try_from(name: String) -> Result<Self, UnknownAgent> {
        name.parse()
    }
}

impl Serialize for AgentId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl JsonSchema for AgentId {
    fn schema_name() -> Cow<'static, str> {
        "AgentId".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let profiles = Profile::ALL.map(Profile::name).join("|");
        let pattern = format!("^(worker|supervisor|planner|reviewer|({profiles})-[0-9]+)$");
        json_schema!({ "type": "string", "pattern": pattern })
    }
}
