//! Subagents and mail.

use deepreef_sdk::session::{self, Subagent};
use deepreef_sdk::{Result, tool};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::NoArguments;

fn hand_over(to: &Subagent, task: &str) -> Result<String> {
    let report = session::delegate(to, task)?;
    Ok(format!(
        "Report from {}: (followup_task gives it more to do)\n{}",
        report.agent, report.text
    ))
}

#[derive(Deserialize, JsonSchema)]
pub struct Inquiry {
    task: String,
    profile: Option<Profile>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Profile {
    Explore,
    Plan,
}

/// Have a read-only subagent answer a question about the code, or plan a change. It sees only the
/// task. Several calls in one reply run side by side.
#[tool(read_only)]
pub fn explore(Inquiry { task, profile }: Inquiry) -> Result<String> {
    match profile {
        Some(Profile::Plan) => hand_over(&Subagent::Plan, &task),
        Some(Profile::Explore) | None => hand_over(&Subagent::Explore, &task),
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Task {
    task: String,
    /// one of the listed profiles
    profile: Option<String>,
}

/// Have a subagent that can edit and run commands do a task. It sees only the task.
#[tool]
pub fn delegate(Task { task, profile }: Task) -> Result<String> {
    hand_over(
        &profile.filter(|name| name != "general").map_or(Subagent::General, Subagent::Profile),
        &task,
    )
}

#[derive(Deserialize, JsonSchema)]
pub struct Followup {
    agent: String,
    task: String,
}

/// Give a further task to a subagent that has reported. It remembers its earlier work.
#[tool]
pub fn followup_task(Followup { agent, task }: Followup) -> Result<String> {
    hand_over(&Subagent::Existing(agent), &task)
}

#[derive(Deserialize, JsonSchema)]
pub struct Message {
    /// supervisor, worker or a subagent's name
    to: String,
    text: String,
}

/// Leave a message for another agent to read at its next step.
#[tool(read_only)]
pub fn send_message(Message { to, text }: Message) -> Result<String> {
    session::send(&to, &text)?;
    Ok(format!("Left for {to}."))
}

/// Read again the latest plans, guidance and messages sent to you.
#[tool(read_only)]
pub fn read_mailbox(_: NoArguments) -> Result<String> {
    let mail: Vec<_> = session::read_mail()
        .iter()
        .map(|mail| format!("From {}:\n{}", mail.sender, mail.text))
        .collect();
    Ok(if mail.is_empty() { "There is no mail.".to_owned() } else { mail.join("\n\n") })
}
