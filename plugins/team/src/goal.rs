//! The model's view of the goal, and the two things that it may claim of it.

use deepreef_sdk::session::{self, AuditItem, Claim};
use deepreef_sdk::{FailureKind, Result, tool};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::NoArguments;

/// Show the goal and what has been spent on it.
#[tool(read_only)]
pub fn get_goal(_: NoArguments) -> Result<String> {
    let Some(goal) = session::get_goal() else { return Ok("There is no goal.".to_owned()) };
    let mut text =
        format!("{}\nStatus: {}\nTokens: {}", goal.objective, goal.status, goal.tokens_used);
    text.extend(goal.token_budget.map(|budget| format!(" of {budget}")));
    text.extend(goal.cost_used.map(|cost| format!("\nCost: ${cost:.4}")));
    text.extend(goal.cost_used.and(goal.cost_budget).map(|budget| format!(" of ${budget}")));
    Ok(text)
}

#[derive(Deserialize, JsonSchema)]
pub struct Update {
    status: Status,
    /// for complete: every requirement
    audit: Option<Vec<Requirement>>,
    /// for blocked: what stands in the way
    reason: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Status {
    Complete,
    Blocked,
}

#[derive(Deserialize, JsonSchema)]
struct Requirement {
    requirement: String,
    /// commands of the host's checks, or paths of files you changed
    evidence: Vec<String>,
}

/// Claim that the goal is complete or blocked, then give your final reply.
#[tool(read_only)]
pub fn update_goal(update: Update) -> Result<String> {
    let claim = match update {
        Update { status: Status::Complete, audit: Some(audit), .. } => {
            let item = |Requirement { requirement, evidence }| AuditItem { requirement, evidence };
            Claim::Complete(audit.into_iter().map(item).collect())
        }
        Update { status: Status::Blocked, reason: Some(reason), .. } => Claim::Blocked(reason),
        _ => {
            return Err(FailureKind::InvalidArguments
                .because("complete needs an audit, and blocked a reason."));
        }
    };
    session::claim_goal(&claim)?;
    Ok("Noted. The host audits this when you give your final reply.".to_owned())
}
