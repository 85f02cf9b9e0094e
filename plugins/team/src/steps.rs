//! Several calls for the price of one request.

use deepreef_sdk::{FailureKind, Result, session, tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

const MAX_STEPS: usize = 20;

#[derive(Deserialize, JsonSchema)]
pub struct Steps {
    steps: Vec<Step>,
}

#[derive(Deserialize, JsonSchema)]
struct Step {
    name: String,
    arguments: Option<Map<String, Value>>,
}

/// Make several tool calls in order, stopping at the first error or failing command.
#[tool]
pub fn run_steps(Steps { steps }: Steps) -> Result<String> {
    let total = steps.len();
    if !(1..=MAX_STEPS).contains(&total) {
        return Err(FailureKind::InvalidArguments.because(format!("Give 1 to {MAX_STEPS} steps.")));
    }
    let mut results = Vec::new();
    for (number, Step { name, arguments }) in (1..).zip(steps) {
        let stopped = format!("Stopped at step {number} of {total}.");
        match session::call_tool(&name, &Value::from(arguments.unwrap_or_default()).to_string()) {
            Ok(outcome) => {
                results.push(format!("{number}. {name}\n{}", outcome.text));
                if outcome.command_failed {
                    results.push(stopped);
                    break;
                }
            }
            Err(failure) => {
                results.push(format!("{number}. {name}\n{}", failure.message));
                return Err(failure.kind.because(format!("{stopped}\n{}", results.join("\n"))));
            }
        }
    }
    Ok(results.join("\n"))
}
