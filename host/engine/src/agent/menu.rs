//! Which tools an agent has. The same menu decides what is offered and what may be called.

use std::borrow::Cow;

use deepreef_protocol::{
    AgentId, FAMILY_SEPARATOR, ToolError, ToolErrorKind, ToolSpec, plain_name,
};
use serde_json::{Map, Value, json};

use super::arguments::{Conformed, conform, conform_read_only, parse_object};
use crate::workflow::replies;

const DISPATCHER: &str = "use_tool";
/// Of names in the system prompt: some 600 tokens.
const INDEX_BYTES: usize = 1800;
const SUGGESTIONS: usize = 20;
const READING: &[&str] = &["read_file", "search_files", "list_directory"];
const WORKING: &[&str] = &["write_file", "edit_file", "run_command"];
const GOAL: &[&str] = &["get_goal", "update_goal"];
const DELEGATION: &[&str] = &["explore", "delegate", "followup_task"];
const MAIL: &[&str] = &["send_message", "read_mailbox"];

/// Whom an agent answers to.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Duty {
    /// It talks with the user.
    Lead,
    /// It talks with the user, and may claim that the goal is complete or blocked.
    LeadWithGoal,
    /// It is one part of the workflow, or a subagent.
    Member,
}

pub struct Menu {
    pub duty: Duty,
    /// Listed in every request.
    pub offered: Vec<ToolSpec>,
    /// Named in the system prompt and reached through the dispatcher.
    pub indexed: Vec<ToolSpec>,
    /// Installed, but not for this agent.
    withheld: Vec<String>,
}

/// The names of a call's stray arguments, which its tool did not get.
#[derive(Default)]
pub struct Ignored(Vec<String>);

impl Ignored {
    /// Adds them to the call's result, so that the model does not count on them.
    pub fn tell(&self, result: &mut String) {
        if !self.0.is_empty() {
            result.push_str(&format!("\n[unknown arguments were ignored: {}]", self.0.join(", ")));
        }
    }
}

pub enum Resolved<'a> {
    Tool(Cow<'a, ToolSpec>, Value, Ignored),
    /// The dispatcher was asked how to call a tool.
    Usage(String),
    /// A plan or a decision. The workflow checks it.
    Submission(Value),
}

impl Menu {
    pub fn new(id: AgentId, duty: Duty, installed: &[ToolSpec], pinned: &[String]) -> Self {
        let (usable, withheld): (Vec<_>, Vec<_>) =
            installed.iter().partition(|tool| may_use(id, duty, tool));
        let is_offered = |tool: &ToolSpec| {
            let name = tool.name.as_str();
            READING.contains(&name)
                || WORKING.contains(&name)
                || pinned.contains(&tool.name)
                || name == "update_goal"
                || (id == AgentId::Supervisor && DELEGATION.contains(&name))
        };
        let (mut offered, indexed): (Vec<_>, Vec<_>) =
            usable.into_iter().cloned().partition(is_offered);
        offered.extend(replies::tool_of(id));
        if !indexed.is_empty() {
            offered.push(dispatcher());
        }
        Self {
            duty,
            offered,
            indexed,
            withheld: withheld.iter().map(|tool| tool.name.clone()).collect(),
        }
    }

    /// The names for the system prompt. Mail and follow-ups are named when there is use for them.
    pub fn index(&self) -> String {
        let is_useful = |name: &&str| {
            self.duty == Duty::Member || !(MAIL.contains(name) || *name == "followup_task")
        };
        let tools = self.indexed.iter().filter(|tool| !tool.is_family);
        let names: Vec<_> = tools.map(|tool| tool.name.as_str()).filter(is_useful).collect();
        let ends = names.iter().scan(0, |end, name| {
            *end += name.len() + ", ".len();
            Some(*end)
        });
        let (named, rest) = names.split_at(ends.take_while(|end| *end <= INDEX_BYTES).count());
        match rest.len() {
            0 => named.join(", "),
            rest => format!(
                "{}, and {rest} more: give a keyword as the name to find those",
                named.join(", ")
            ),
        }
    }

    pub fn resolve(&self, name: &str, raw_arguments: &str) -> Result<Resolved<'_>, ToolError> {
        let tool = self.find(name)?;
        let arguments = parse_object(raw_arguments).map_err(|why| misused(&tool, &why))?;
        if tool.name != DISPATCHER {
            return prepare(tool, arguments, Map::new());
        }

        let mut arguments = arguments;
        let name =
            ["name", "tool", "tool_name"].iter().find_map(|key| arguments.shift_remove(*key));
        let Some(Value::String(name)) = name else {
            return Err(misused(&tool, "`name` is missing"));
        };
        let target = self.find(&name)?;
        // Models also put the target's arguments beside `name`.
        let (arguments, strays) = match arguments.shift_remove("arguments") {
            Some(inner) => {
                (parse_object(&inner.to_string()).map_err(|why| misused(&target, &why))?, arguments)
            }
            None if arguments.is_empty() => return self.explain(target),
            None => (arguments, Map::new()),
        };
        match target.name.as_str() {
            DISPATCHER => Err(misused(&tool, "`name` must be another tool")),
            _ => prepare(target, arguments, strays),
        }
    }

    /// A name alone is a question, so nothing that can change anything may run.
    fn explain<'a>(&'a self, tool: Cow<'a, ToolSpec>) -> Result<Resolved<'a>, ToolError> {
        match tool.name.split_once(FAMILY_SEPARATOR).filter(|_| tool.is_family) {
            Some((family, _)) if !tool.read_only => Ok(Resolved::Tool(
                self.find(family)?,
                json!({ "search": tool.name }),
                Ignored::default(),
            )),
            _ if tool.is_family || tool.read_only && !takes_arguments(&tool) => {
                prepare(tool, Map::new(), Map::new())
            }
            _ => Ok(Resolved::Usage(usage(&tool))),
        }
    }

    fn find(&self, name: &str) -> Result<Cow<'_, ToolSpec>, ToolError> {
        let tools = || self.offered.iter().chain(&self.indexed);
        let respelled = || {
            let meant = plain_name(name.strip_prefix("functions.").unwrap_or(name));
            tools().find(|tool| plain_name(&tool.name) == meant)
        };
        if self.withheld.iter().any(|withheld| withheld == name) {
            return Err(ToolErrorKind::Denied.because(format!("Your role may not use {name}.")));
        }
        // Only its server knows a member's schema, and answers with it when the arguments are missing.
        let member = || {
            let (family, _) = name.split_once(FAMILY_SEPARATOR)?;
            let family = tools().find(|tool| tool.is_family && tool.name == family)?;
            Some(Cow::Owned(ToolSpec {
                name: name.to_owned(),
                parameters: json!({ "type": "object" }),
                ..family.clone()
            }))
        };
        let exact = tools().find(|tool| tool.name == name).map(Cow::Borrowed);
        exact.or_else(member).or_else(|| respelled().map(Cow::Borrowed)).ok_or_else(|| {
            let word = name.to_lowercase();
            let is_named_so = |tool: &&ToolSpec| {
                strsim::levenshtein(&tool.name, name) <= 3 || tool.name.contains(&word)
            };
            let is_described_so = |tool: &&ToolSpec| {
                !is_named_so(tool) && tool.description.to_lowercase().contains(&word)
            };
            let near = tools().filter(is_named_so).chain(tools().filter(is_described_so));
            let near: Vec<_> = near.take(SUGGESTIONS).map(|tool| tool.name.as_str()).collect();
            let near = match near.join(", ") {
                none if none.is_empty() => none,
                near => format!(" Did you mean {near}?"),
            };
            let offered: Vec<_> = self.offered.iter().map(|tool| tool.name.as_str()).collect();
            ToolErrorKind::UnknownTool.because(format!(
                "There is no tool {name}.{near} You have: {}.",
                offered.join(", ")
            ))
        })
    }
}

fn may_use(id: AgentId, duty: Duty, tool: &ToolSpec) -> bool {
    let name = tool.name.as_str();
    match id {
        AgentId::Planner | AgentId::Reviewer => READING.contains(&name),
        _ if GOAL.contains(&name) => duty == Duty::LeadWithGoal,
        _ if name == "ask_user" => duty != Duty::Member,
        AgentId::Supervisor => {
            [READING, DELEGATION, MAIL, &["todo", "skill"]].iter().any(|set| set.contains(&name))
        }
        AgentId::Worker => true,
        AgentId::Subagent(profile, _) => {
            !DELEGATION.contains(&name) && (tool.read_only || !profile.is_read_only())
        }
    }
}

/// `strays` stood beside the dispatcher's own two arguments.
fn prepare(
    tool: Cow<'_, ToolSpec>,
    arguments: Map<String, Value>,
    strays: Map<String, Value>,
) -> Result<Resolved<'_>, ToolError> {
    if replies::is_reply_tool(&tool.name) {
        return Ok(Resolved::Submission(arguments.into()));
    }
    let conform = if tool.read_only { conform_read_only } else { conform };
    let Conformed { arguments, mut ignored } =
        conform(arguments, &tool.parameters).map_err(|why| misused(&tool, &why))?;
    let beside = conform(strays, &json!({ "properties": {} }));
    ignored.extend(beside.map_err(|why| misused(&dispatcher(), &why))?.ignored);
    Ok(Resolved::Tool(tool, arguments.into(), Ignored(ignored)))
}

fn takes_arguments(tool: &ToolSpec) -> bool {
    tool.parameters["properties"].as_object().is_none_or(|properties| !properties.is_empty())
}

fn usage(tool: &ToolSpec) -> String {
    let ToolSpec { name, description, parameters, .. } = tool;
    let hint = if takes_arguments(tool) { "" } else { "\nTo run it, give `arguments` as {}." };
    format!("{name}: {description}\nArguments (JSON Schema): {parameters}{hint}")
}

fn misused(tool: &ToolSpec, why: &str) -> ToolError {
    ToolErrorKind::InvalidArguments
        .because(format!("Not run. Bad arguments: {why}.\n{}", usage(tool)))
}

fn dispatcher() -> ToolSpec {
    ToolSpec {
        name: DISPATCHER.to_owned(),
        description: "Call one of the other tools. Give only its name to learn its arguments."
            .to_owned(),
        parameters: json!({
            "type": "object",
            "properties": { "name": { "type": "string" }, "arguments": { "type": "object" } },
            "required": ["name"],
        }),
        read_only: false,
        is_family: false,
    }
}
