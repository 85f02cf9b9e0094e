//! Servers and hooks as other agents write them: in `.mcp.json`, and so in packs.

use std::collections::BTreeMap;

use deepreef_permission::Rule;
use deepreef_protocol::{Declaration, DeclaredKind, FAMILY_SEPARATOR};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use crate::declared::{CommandLine, Declared, name_like, needs_network};

const TOOL_NAME_CHARS: usize = 64;
const HASH_CHARS: usize = 8;

#[derive(Deserialize)]
struct McpJson<Hooks> {
    #[serde(default, rename = "mcpServers", alias = "servers")]
    servers: BTreeMap<String, JsonServer>,
    hooks: Option<Hooks>,
    #[serde(default, rename = "disabledMcpServers", alias = "disabledMcpjsonServers")]
    turned_off: Vec<String>,
}

/// What a project's `.mcp.json` comes to.
#[derive(Default)]
pub struct ProjectServers {
    pub declarations: Vec<Declaration>,
    /// For the tools that it turns off.
    pub deny: Vec<Rule>,
    pub ignored: Vec<String>,
}

/// Its line and its cause.
type Fault = (usize, String);

/// Other agents add keys of their own, which are passed over unless they may limit its tools.
#[derive(Default, Deserialize)]
#[serde(default)]
struct JsonServer {
    command: Option<String>,
    args: Vec<String>,
    #[serde(alias = "httpUrl", alias = "serverUrl")]
    url: Option<String>,
    /// VS Code also takes numbers here, and `null` to leave a variable out.
    env: BTreeMap<String, Value>,
    headers: BTreeMap<String, String>,
    disabled: bool,
    #[serde(alias = "isActive", alias = "active")]
    enabled: Option<bool>,
    #[serde(rename = "disabledTools", alias = "disabled_tools")]
    disabled_tools: Vec<String>,
    #[serde(rename = "excludeTools", alias = "exclude_tools")]
    excluded_tools: Vec<String>,
    #[serde(flatten)]
    others: BTreeMap<String, Value>,
}

impl JsonServer {
    fn is_on(&self) -> bool {
        !self.disabled && self.enabled != Some(false)
    }

    fn tools_off(&self) -> impl Iterator<Item = &String> {
        self.disabled_tools.iter().chain(&self.excluded_tools)
    }

    /// A key such as `includeTools` or `toolFilter`, whose limit no rule here could keep.
    fn unkept_limit(&self) -> Option<&String> {
        let limits = |(key, value): &(&String, &Value)| {
            let is_list = value.as_array().is_some_and(|tools| tools.iter().all(|it| *it != "*"));
            key.to_ascii_lowercase().contains("tool") && (is_list || value.is_object())
        };
        self.others.iter().find(limits).map(|(key, _)| key)
    }

    fn declare(self, name: &str, is_from_project: bool) -> Result<Declaration, Fault> {
        let Self { command, args, url, env, headers, .. } = self;
        let network = command.as_deref().is_some_and(needs_network);
        let command = command.map(|program| CommandLine::Argv([vec![program], args].concat()));
        let variable = |(name, value)| match value {
            Value::Null => None,
            Value::String(text) => Some((name, text)),
            other => Some((name, other.to_string())),
        };
        let env = env.into_iter().filter_map(variable).collect();
        Declared { command, url, env, headers, network, ..Declared::default() }
            .declare(DeclaredKind::Mcp, name, is_from_project)
            .map_err(|problem| (1, problem))
    }
}

fn parse<Hooks: DeserializeOwned>(text: &str) -> Result<McpJson<Hooks>, Fault> {
    // VS Code allows comments and trailing commas. They become spaces, so lines keep their numbers.
    let mut text = text.to_owned();
    json_strip_comments::strip(&mut text).map_err(|error| (1, error.to_string()))?;
    let mut json: McpJson<Hooks> =
        serde_json::from_str(&text).map_err(|error| (error.line(), error.to_string()))?;
    json.servers.retain(|name, server| server.is_on() && !json.turned_off.contains(name));
    Ok(json)
}

/// A pack's servers and hooks, from a text in the form of `.mcp.json`.
pub fn from_json(text: &str) -> Result<Vec<Declaration>, Fault> {
    let McpJson { servers, hooks, .. } = parse::<BTreeMap<String, Declared>>(text)?;
    let server = |(name, server): (String, JsonServer)| {
        if server.unkept_limit().is_some() || server.tools_off().next().is_some() {
            return Err((1, format!("{name} limits its tools, which only a rule can do")));
        }
        server.declare(&name_like(&name), false)
    };
    let hook = |(name, hook): (String, Declared)| {
        hook.declare(DeclaredKind::Hooks, &name, false).map_err(|problem| (1, problem))
    };
    servers.into_iter().map(server).chain(hooks.into_iter().flatten().map(hook)).collect()
}

pub fn of_project(text: &str) -> Result<ProjectServers, Fault> {
    let McpJson { servers, hooks, .. } = parse::<IgnoredAny>(text)?;
    let mut project = ProjectServers::default();
    let no_hooks = "`hooks` is ignored: hooks belong in .deepreef/config.toml";
    project.ignored.extend(hooks.map(|_| no_hooks.to_owned()));
    if servers.is_empty()
        && text.contains(':')
        && !["\"mcpServers\"", "\"servers\"", "\"hooks\""].iter().any(|key| text.contains(key))
    {
        project.ignored.push("it has no server, since it has no key `mcpServers`".to_owned());
    }
    for (name, server) in servers {
        let name = name_like(&name);
        if let Some(key) = server.unkept_limit() {
            project.ignored.push(format!(
                "{name} is left out: `{key}` limits its tools, and here it would offer all"
            ));
            continue;
        }
        project.deny.extend(server.tools_off().flat_map(|tool| rules_against(&name, tool)));
        project.declarations.push(server.declare(&name, true)?);
    }
    Ok(project)
}

/// The MCP plugin keeps a name that it can, and otherwise makes it legal, cuts it and adds a hash.
fn rules_against(server: &str, tool: &str) -> impl Iterator<Item = Rule> {
    let legal = tool.replace(|c: char| !c.is_ascii_alphanumeric() && !"_-*".contains(c), "_");
    let name = format!("{server}{FAMILY_SEPARATOR}{legal}");
    let is_kept = legal == tool
        && name.len() <= TOOL_NAME_CHARS
        && !["read_resource", "get_prompt"].contains(&tool);
    let stem = TOOL_NAME_CHARS - HASH_CHARS - 1;
    let hashed = (!is_kept).then(|| format!("{name:.stem$}_*"));
    [(legal == tool).then_some(name), hashed].into_iter().flatten().filter_map(|it| it.parse().ok())
}
