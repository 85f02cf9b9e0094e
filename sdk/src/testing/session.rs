//! `session` in a test: scripted answers, and a record of what was asked.

use std::collections::VecDeque;

use super::manifest::require;
use super::state::{Caller, failed, must, with};
use crate::session::{Claim, Goal, Mail, Outcome, Report, Subagent, TodoItem};
use crate::{FailureKind, Result};

/// The session as a plugin finds it, and what the plugin did to it. It has no roles, so it refuses
/// nothing that the manifest grants. Reach it with [`Host::session`](super::Host::session).
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Session {
    /// What `get_goal` gives. Without one, a claim fails.
    pub goal: Option<Goal>,
    /// What `read_mail` gives.
    pub mail: Vec<Mail>,
    /// Each skill's name, description and instructions.
    pub skills: Vec<(String, String, String)>,
    /// The user's answers, in turn. After the last, nobody is there.
    pub answers: VecDeque<String>,
    /// The subagents' reports, in turn.
    pub reports: VecDeque<Report>,
    /// What other tools return, in turn.
    pub outcomes: VecDeque<Result<Outcome>>,
    /// What `context::was_sent_back` gives.
    pub was_sent_back: bool,
    /// What `context::is_cancelled` gives.
    pub is_cancelled: bool,

    /// What the plugin claimed of the goal.
    pub claims: Vec<Claim>,
    /// The list that it last set.
    pub todo: Vec<TodoItem>,
    /// The mail that it sent: to whom, and the text.
    pub sent: Vec<(String, String)>,
    /// What it asked the user.
    pub questions: Vec<String>,
    /// What it delegated: to whom, and the task.
    pub tasks: Vec<(Subagent, String)>,
    /// The tools that it called, with their arguments.
    pub calls: Vec<(String, String)>,
}

/// The host would not install a plugin that lacks the grant, so this is a panic and not a failure.
fn granted<T>(visit: impl FnOnce(&mut Session) -> T) -> T {
    with(|state| {
        let grant = require(state.manifest.session, "use the session", "`session = true`");
        must("allow this", grant.map_err(|failure| failure.message));
        visit(&mut state.session)
    })
}

fn as_agent<T>(visit: impl FnOnce(&mut Session) -> T) -> T {
    let is_tool = with(|state| state.caller != Caller::Other);
    assert!(is_tool, "only a tool has an agent: call it with `Host::call`");
    granted(visit)
}

/// The session's goal, if it has one.
pub fn get_goal() -> Option<Goal> {
    as_agent(|session| session.goal.clone())
}

/// The host audits the claim against its own evidence when the agent's turn ends.
pub fn claim_goal(claim: &Claim) -> Result<()> {
    as_agent(|session| {
        session.goal.as_ref().ok_or_else(|| failed("There is no goal."))?;
        session.claims.push(claim.clone());
        Ok(())
    })
}

/// Replaces the agent's list, which clients show and compaction keeps.
pub fn set_todo(items: &[TodoItem]) -> Result<()> {
    as_agent(|session| session.todo = items.to_vec());
    Ok(())
}

/// `to` is `supervisor`, `worker` or a subagent's name. It is read at that agent's next step.
pub fn send(to: &str, text: &str) -> Result<()> {
    as_agent(|session| session.sent.push((to.to_owned(), text.to_owned())));
    Ok(())
}

/// The latest mail sent to this agent, oldest first.
pub fn read_mail() -> Vec<Mail> {
    as_agent(|session| session.mail.clone())
}

/// Waits for the answer. With nobody there it is `None`, and the run ends after this step.
pub fn ask_user(question: &str) -> Result<Option<String>> {
    as_agent(|session| {
        session.questions.push(question.to_owned());
        Ok(session.answers.pop_front())
    })
}

/// Runs a subagent on a task until it reports.
pub fn delegate(to: &Subagent, task: &str) -> Result<Report> {
    as_agent(|session| {
        session.tasks.push((to.clone(), task.to_owned()));
        session.reports.pop_front().ok_or_else(|| failed("The test has no report left."))
    })
}

/// Calls another tool, through the same gate as a call by the model.
pub fn call_tool(name: &str, arguments: &str) -> Result<Outcome> {
    as_agent(|session| {
        session.calls.push((name.to_owned(), arguments.to_owned()));
        session.outcomes.pop_front().ok_or_else(|| failed("The test has no outcome left."))?
    })
}

/// The skills that the plugins provide, each as a name and a description.
pub fn skills() -> Vec<(String, String)> {
    let skills = granted(|session| session.skills.clone());
    skills.into_iter().map(|(name, description, _)| (name, description)).collect()
}

/// A skill's instructions or one of its other files. A test's skills have no other files.
pub fn load_skill(name: &str, file: Option<&str>) -> Result<String> {
    let skills = granted(|session| session.skills.clone());
    let skill = skills.into_iter().find(|skill| skill.0 == name && file.is_none());
    let missing =
        || FailureKind::NotFound.because(format!("There is no {}.", file.unwrap_or(name)));
    skill.map(|(_, _, instructions)| instructions).ok_or_else(missing)
}
