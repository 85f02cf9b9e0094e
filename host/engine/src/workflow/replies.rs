//! The Supervisor's two replies, and the three ways they arrive: a call, JSON in text, or keywords.

use deepreef_protocol::{AgentId, Check, Decision, Plan, ToolSpec, Verdict};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::agent::{conform, parse_object};

const CHECKS: usize = 10;

pub trait Reply: DeserializeOwned {
    const TOOL: &str;
    /// The field by which a JSON object in text is known for this reply.
    const MARK: &str;

    fn schema() -> Value;
    fn from_keywords(text: &str) -> Result<Self, String>;

    fn from_arguments(arguments: Map<String, Value>) -> Result<Self, String> {
        serde_json::from_value(conform(arguments, &Self::schema())?.arguments.into())
            .map_err(|error| error.to_string())
    }

    fn from_text(text: &str) -> Result<Self, String> {
        match find_object(text, Self::MARK) {
            Some(object) => Self::from_arguments(object),
            None => Self::from_keywords(text),
        }
    }
}

pub fn is_reply_tool(name: &str) -> bool {
    [Plan::TOOL, Decision::TOOL].contains(&name)
}

pub fn tool_of(agent: AgentId) -> Option<ToolSpec> {
    let (name, description, parameters) = match agent {
        AgentId::Planner => (Plan::TOOL, "Give the plan.", Plan::schema()),
        AgentId::Reviewer => (Decision::TOOL, "Give your decision.", Decision::schema()),
        _ => return None,
    };
    Some(ToolSpec {
        name: name.into(),
        description: description.into(),
        parameters,
        read_only: true,
        is_family: false,
    })
}

pub fn vet_plan(plan: &Plan) -> Result<(), String> {
    if plan.summary.trim().is_empty() || plan.steps.is_empty() {
        return Err("a plan needs a summary and at least one step".to_owned());
    }
    vet_checks(&plan.checks)
}

pub fn vet_checks(checks: &[String]) -> Result<(), String> {
    if checks.len() > CHECKS {
        Err(format!("there may be at most {CHECKS} checks"))
    } else if checks.iter().any(|check| Check::is_blank(check)) {
        Err("a check is empty".to_owned())
    } else {
        Ok(())
    }
}

fn strings() -> Value {
    json!({ "type": "array", "items": { "type": "string" } })
}

impl Reply for Plan {
    const TOOL: &str = "submit_plan";
    const MARK: &str = "steps";

    fn schema() -> Value {
        json!({
            "type": "object",
            "properties": {
                "summary": { "type": "string" },
                "steps": strings(),
                "checks": strings(),
                "protect": strings(),
                "answer_only": { "type": "boolean", "description": "The request is a question; no file need change" },
            },
            "required": ["summary", "steps", "checks"],
        })
    }

    /// A list is the steps. No command is ever guessed from prose, so such a plan has no checks.
    fn from_keywords(text: &str) -> Result<Self, String> {
        let steps: Vec<_> = text.lines().filter_map(list_item).map(str::to_owned).collect();
        if steps.is_empty() {
            return Err("it holds no plan".to_owned());
        }
        let opening =
            text.lines().find(|line| !line.trim().is_empty() && list_item(line).is_none());
        Ok(Self {
            summary: opening.unwrap_or("Follow these steps.").trim().to_owned(),
            steps,
            ..Self::default()
        })
    }
}

impl Reply for Decision {
    const TOOL: &str = "submit_decision";
    const MARK: &str = "decision";

    fn schema() -> Value {
        let item = json!({
            "type": "object",
            "properties": { "requirement": { "type": "string" }, "evidence": strings() },
            "required": ["requirement", "evidence"],
        });
        json!({
            "type": "object",
            "properties": {
                "decision": { "type": "string", "enum": ["continue", "revise", "approve", "blocked", "ask_user"] },
                "reason": { "type": "string", "description": "The Worker and the user read it" },
                "audit": { "type": "array", "items": item, "description": "Needed for approve" },
                "guidance": { "type": "string" },
                "question": { "type": "string" },
                "checks": { "type": "array", "items": { "type": "string" }, "description": "With continue or revise: replaces all of your checks" },
            },
            "required": ["decision", "reason"],
        })
    }

    /// Words alone can only send the work on. "I would not approve" must never end it.
    fn from_keywords(text: &str) -> Result<Self, String> {
        let lower =
            text.to_lowercase().replace("ask the user", "ask_user").replace("ask user", "ask_user");
        let verdict =
            lower.split(|c: char| !c.is_alphanumeric() && c != '_').find_map(|word| match word {
                "continue" => Some(Verdict::Continue),
                "revise" => Some(Verdict::Revise),
                "ask_user" => Some(Verdict::AskUser),
                _ => None,
            });
        let decision =
            verdict.ok_or("it holds no decision, and plain words can neither approve nor block")?;
        let reason = text.trim().to_owned();
        let question = (decision == Verdict::AskUser).then(|| reason.clone());
        Ok(Self {
            decision,
            reason,
            audit: Vec::new(),
            guidance: None,
            question,
            checks: Vec::new(),
        })
    }
}

fn list_item(line: &str) -> Option<&str> {
    let rest = line.trim().trim_start_matches(|c: char| c.is_ascii_digit());
    ["- ", "* ", ". ", ") "].iter().find_map(|bullet| rest.strip_prefix(bullet))
}

/// The last JSON object in `text` that has the field `mark`; earlier ones are drafts or quotations.
fn find_object(text: &str, mark: &str) -> Option<Map<String, Value>> {
    let strict = text.rmatch_indices('{').filter_map(|(start, _)| {
        serde_json::Deserializer::from_str(&text[start..]).into_iter::<Map<_, _>>().next()?.ok()
    });
    let mended = || parse_object(text.get(text.find('{')?..=text.rfind('}')?)?).ok();
    strict.chain(std::iter::once_with(mended).flatten()).find(|object| object.contains_key(mark))
}
