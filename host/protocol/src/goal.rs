//! A goal: work that outlasts one reply, and what may be spent on it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Gist, Usage};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Goal {
    pub objective: String,
    pub status: GoalStatus,
    pub budget: Budget,
    /// By every role and subagent.
    pub used: Usage,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum GoalStatus {
    Active,
    Paused,
    Blocked,
    UsageLimited,
    BudgetLimited,
    Complete,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Budget {
    /// Input and output together.
    pub tokens: Option<u64>,
    /// In US dollars.
    pub cost: Option<f64>,
}

impl Budget {
    /// This budget, with `other`'s limits where it has none.
    pub fn or(self, other: Self) -> Self {
        Self { tokens: self.tokens.or(other.tokens), cost: self.cost.or(other.cost) }
    }
}

impl Goal {
    pub fn tokens_used(&self) -> u64 {
        self.used.input_tokens + self.used.output_tokens
    }

    /// Which budget is spent, if one is.
    pub fn overspent(&self) -> Option<Gist> {
        let (tokens, cost) = (self.tokens_used(), self.used.cost.unwrap_or_default());
        match self.budget {
            Budget { tokens: Some(limit), .. } if tokens >= limit => {
                Some(Gist::TokensSpent { used: tokens, limit })
            }
            Budget { cost: Some(limit), .. } if cost >= limit => {
                Some(Gist::MoneySpent { used: cost, limit })
            }
            _ => None,
        }
    }
}

impl fmt::Display for GoalStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
