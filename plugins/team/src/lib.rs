//! The tools by which an agent works with others: the user, other agents and the host's goal.

mod agents;
mod goal;
mod steps;
mod user;

deepreef_sdk::plugin!(tools: [
    user::ask_user,
    user::todo,
    steps::run_steps,
    agents::explore,
    agents::delegate,
    agents::followup_task,
    agents::send_message,
    agents::read_mailbox,
    goal::get_goal,
    goal::update_goal,
]);

#[derive(serde::Deserialize, schemars::JsonSchema)]
pub struct NoArguments {}
