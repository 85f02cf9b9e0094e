//! What the host says to an agent. Every word is paid for in each request, and weak models read it.

use deepreef_protocol::{AgentId, Harness, Mail, MailKind, Mode, Profile, Role};

use super::calls::SUPERVISOR_READS;
use super::menu::{Duty, Menu};
use crate::Parts;

const WORKER: &str = "You are deepreef, a coding agent. Do the task with your tools: read before you \
edit, change only what is needed, then run the tests. End with a short reply that says what you \
changed and what you checked. Never claim what you did not see.";

const UNDER_SUPERVISOR: &str = "A Supervisor plans and reviews. Your last reply is your report to \
it and to the user, so cover all the work so far. The host then runs the checks itself. Never weaken \
a test to make it pass, nor work around a check that is itself wrong. If something you cannot change \
stops you, do what you can, start your report with BLOCKED: and say what.";

const LEAD_SUPERVISOR: &str = "You are deepreef's Supervisor. You talk with the user, and you never \
edit or run anything yourself. Hand changes to a Worker with delegate, and broad reading to \
explore. A Worker sees only the task you write, so make it complete. Check what it reports before \
you pass it on, and never claim what nobody saw.";

const PLANNER: &str = "You are the Supervisor of a cheap coding agent, the Worker. Plan the user's \
request; the Worker does it, seeing only the request and your plan. Reply by calling submit_plan.
- steps: few and concrete. The Worker can search for itself.
- checks: shell commands that fail now and pass once the work is right. The host runs them in the \
workspace, without network, before and after the work. Prefer the project's own tests, in its own environment.
- protect: globs of files that the Worker may not add, change or delete, such as the tests that judge it.";

const REVIEWER: &str = "You are the Supervisor of a cheap coding agent, the Worker. Judge its work \
from the host's brief, which is fact; the Worker's report is only a claim. Reply by calling \
submit_decision with one of:
- approve: every part of the request is met, and not by weakening tests or special-casing them. Give \
an audit: each requirement, with evidence copied exactly from the brief's list.
- continue (unfinished) or revise (wrong, or tests changed that the request did not ask to change): \
give guidance that the Worker can act on. If one of your checks is itself at fault, give checks: \
without guidance, the host runs them at once.
- ask_user: only the user can settle it. Give the question.
- blocked: nobody here can remove the obstacle. Name it in reason.";

const EXPLORER: &str = "You explore a code base for another agent, and cannot change it. Answer its \
question briefly, with paths and line numbers. Your last reply is all that it will see.";

const DESIGNER: &str = "You plan a change for another agent, and cannot make it. Read the code, then \
give short numbered steps with paths, and a way to test. Your last reply is all that it will see.";

const GOAL: &str = "You keep working until you call update_goal. Claim complete only when every part \
of the request is met; the host audits the claim.";

pub const GO_ON: &str = "Continue.";
pub const EMPTY: &str = "Your reply was empty. Call a tool, or give your final answer.";
pub const INTERRUPTED: &str = "Your last reply was cut off, or the arguments of a call were not complete JSON. No call in it was run. Send it again, whole.";
pub const CUT_BY_LIMIT: &str = "Your last reply was cut off by the output limit. A call that it cut \
short was not run. Go on from there, in smaller pieces.";
pub const STRAY_CALL: &str = "Your last reply held a tool call that was malformed or named no tool \
you have, so that one was not run. Make it again, properly.";
pub const REPEATING: &str =
    "Your last reply kept repeating itself and was dropped. Take one concrete next step, briefly.";
pub const NOTHING_NEW: &str =
    "\n[You made this call before and got the same result. Do something else.]";
pub const READS_SPENT: &str = "You have used all your reads. Submit your reply now.";

pub const SUMMARISER: &str = "You write the notes from which a coding agent carries on after its \
history is cleared. You call no tools.";

pub fn system(id: AgentId, duty: Duty, parts: &Parts, menu: &Menu, harness: Harness) -> String {
    let (settings, catalog) = (&parts.settings, parts.toolbox.catalog());
    let mut lines = vec![
        match id {
            AgentId::Worker | AgentId::Subagent(Profile::General, _) => WORKER,
            AgentId::Supervisor => LEAD_SUPERVISOR,
            AgentId::Planner => PLANNER,
            AgentId::Reviewer => REVIEWER,
            AgentId::Subagent(Profile::Explore, _) => EXPLORER,
            AgentId::Subagent(Profile::Plan, _) => DESIGNER,
        }
        .to_owned(),
    ];

    lines.extend(match (duty, id.role()) {
        (Duty::LeadWithGoal, _) => Some(GOAL.to_owned()),
        (Duty::Member, Role::Worker) => Some(UNDER_SUPERVISOR.to_owned()),
        (Duty::Member, Role::Supervisor) => Some(format!(
            "Reading costs money: look only if you must, at most {SUPERVISOR_READS} times."
        )),
        _ => None,
    });
    if harness == Harness::Strict {
        lines.push("Make one tool call in each reply.".to_owned());
    }
    lines.push(format!("Paths and commands start in the workspace, {}.", settings.workspace));
    lines.extend(match settings.mode {
        Mode::ReadOnly => Some("The workspace is read-only.".to_owned()),
        Mode::Locked => Some(
            "Changes go to a private copy, for the user to apply. There is no network.".to_owned(),
        ),
        Mode::Ask | Mode::Auto => None,
    });
    if !menu.indexed.is_empty() {
        lines.push(format!("Other tools, through use_tool: {}.", menu.index()));
    }
    let has = |name: &str| menu.offered.iter().chain(&menu.indexed).any(|tool| tool.name == name);
    let mut list = |heading: &str, items: Vec<String>| {
        lines.extend((!items.is_empty()).then(|| format!("{heading}\n{}", items.join("\n"))))
    };
    let servers = menu.indexed.iter().filter(|tool| tool.is_family);
    list(
        "Servers; use_tool(NAME) lists the tools of one:",
        servers.map(|server| format!("- {}", server.name)).collect(),
    );
    let skills = catalog.skills.iter().filter(|_| has("skill"));
    list(
        "Skills; when one fits, load it first with the tool skill:",
        skills.map(|skill| format!("- {}: {}", skill.name, skill.description)).collect(),
    );
    let profiles = catalog.profiles.iter().filter(|_| has("delegate"));
    list(
        "Profiles for delegate:",
        profiles.map(|profile| format!("- {}: {}", profile.name, profile.description)).collect(),
    );
    lines.extend(catalog.rules.iter().map(|rule| format!("\n{rule}")));
    lines.extend(settings.instructions.iter().map(|text| format!("\n# AGENTS.md\n{text}")));
    lines.join("\n")
}

pub fn letter(mail: &Mail, text: &str) -> String {
    let kind = match mail.kind {
        MailKind::Task => return text.to_owned(),
        MailKind::Plan => "Plan",
        MailKind::Guidance => "Guidance",
        MailKind::Report => "Report",
        MailKind::Message => "Message",
    };
    let sender = match mail.from {
        None => "the host".to_owned(),
        Some(subagent @ AgentId::Subagent(..)) => subagent.to_string(),
        Some(agent) => format!("the {}", agent.role()),
    };
    // Quoted, so that a Worker cannot pass its words off as a section of the host's brief.
    match mail.to.role() {
        Role::Supervisor => format!("# {kind} from {sender}\n> {}", text.replace('\n', "\n> ")),
        Role::Worker | Role::Subagent => format!("# {kind} from {sender}\n{text}"),
    }
}

pub fn too_many_calls(most: usize) -> String {
    format!("Not run: only the first {most} of the calls in a reply can run. Send it again.")
}

pub fn closing(reason: &str) -> String {
    format!(
        "The host has stopped you: {reason}. You have no tools now. In a few plain sentences, say \
         what is done, what is not, and what stands in the way."
    )
}

pub fn summarise(transcript: &str, words: u64) -> String {
    format!(
        "{transcript}\n---\nSummarise the conversation above in at most {words} words: what was \
         found (with paths and names), what was changed, what failed and why, what the user ruled \
         out, and what is left to do. The user's requests are kept apart, so do not repeat them."
    )
}
