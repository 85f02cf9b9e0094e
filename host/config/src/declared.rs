//! MCP servers, language servers and hooks: tables of the config, and `.mcp.json` as other agents write it.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use deepreef_permission::Rule;
use deepreef_protocol::{
    ClientServer, Declaration, DeclaredKind, Declarer, FAMILY_SEPARATOR, HookPoint, REDACTED,
    Target,
};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

const NAME_CHARS: usize = 24;
const TOOL_NAME_CHARS: usize = 64;
const HASH_CHARS: usize = 8;
/// These fetch what they run, so they are of no use without the network.
const FETCHERS: [&str; 5] = ["npx", "uvx", "bunx", "pnpx", "pipx"];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Declared {
    pub command: Option<CommandLine>,
    #[serde(serialize_with = "without_query")]
    pub url: Option<String>,
    #[serde(serialize_with = "names_only")]
    pub env: BTreeMap<String, String>,
    #[serde(serialize_with = "names_only")]
    pub headers: BTreeMap<String, String>,
    pub write: bool,
    pub network: bool,
    pub required: bool,
    pub timeout: Option<NonZeroU32>,
    pub on: Vec<HookPoint>,
    pub tools: Option<String>,
    pub extensions: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged, expecting = "a shell line, or an array of strings")]
pub enum CommandLine {
    Shell(String),
    Argv(Vec<String>),
}

fn names_only<S: Serializer>(
    values: &BTreeMap<String, String>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(values.keys().map(|name| (name, REDACTED)))
}

fn without_query<S: Serializer>(url: &Option<String>, serializer: S) -> Result<S::Ok, S::Error> {
    let shown = |url: &String| {
        crate::BaseUrl::try_from(url.clone())
            .map_or_else(|_| REDACTED.to_owned(), |url| url.to_string())
    };
    url.as_ref().map(shown).serialize(serializer)
}

pub fn needs_network(program: &str) -> bool {
    program.rsplit('/').next().is_some_and(|name| FETCHERS.contains(&name))
}

/// One that can stand before `__` in a tool's name.
fn is_name(name: &str) -> bool {
    (1..=NAME_CHARS).contains(&name.len())
        && !name.contains("__")
        && !name.ends_with('_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
}

/// Other programs allow names like `io.github/My Server`. This keeps the last words that fit, since
/// long names differ at their ends.
fn name_like(written: &str) -> String {
    if is_name(written) {
        return written.to_owned();
    }
    let words = written.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("-");
    if name.is_empty() {
        return format!("server-{:.8}", blake3::hash(written.as_bytes()).to_hex().as_str());
    }
    let end = &name[name.len().saturating_sub(NAME_CHARS)..];
    let is_cut = end.len() < name.len();
    end.split_once('-').filter(|_| is_cut).map_or(end, |(_, words)| words).to_owned()
}

impl Declared {
    /// One that would be passed over, though its writer may count on it as a limit or a guard.
    fn idle_key(&self, kind: DeclaredKind) -> Option<&'static str> {
        let is_hook = kind == DeclaredKind::Hooks;
        [
            ("on", !is_hook && !self.on.is_empty()),
            ("run-finished", self.on.contains(&HookPoint::RunFinished)),
            ("tools", !is_hook && self.tools.is_some()),
            ("extensions", kind != DeclaredKind::Lsp && !self.extensions.is_empty()),
            ("required", kind == DeclaredKind::Lsp && self.required),
        ]
        .into_iter()
        .find_map(|(key, is_idle)| is_idle.then_some(key))
    }

    /// A client's server asks for the grant that it would in `.mcp.json`.
    pub fn by_client(server: &ClientServer) -> Result<Declaration, String> {
        let secrets = server.secrets.iter();
        let values =
            secrets.map(|(name, value)| (name.clone(), value.expose().to_owned())).collect();
        let entry = match server.target.clone() {
            Target::Url(url) => Self { url: Some(url), headers: values, ..Self::default() },
            Target::Shell(line) => Self::of_program(CommandLine::Shell(line), values),
            Target::Argv(argv) => Self::of_program(CommandLine::Argv(argv), values),
        };
        let declaration = entry.declare(DeclaredKind::Mcp, &name_like(&server.name), false)?;
        Ok(Declaration { declarer: Declarer::Client, ..declaration })
    }

    fn of_program(command: CommandLine, env: BTreeMap<String, String>) -> Self {
        let network = matches!(&command, CommandLine::Argv(argv) if argv.first().is_some_and(|program| needs_network(program)));
        Self { command: Some(command), env, network, ..Self::default() }
    }

    /// The error says what is wrong with the entry.
    pub fn declare(
        self,
        kind: DeclaredKind,
        name: &str,
        is_from_project: bool,
    ) -> Result<Declaration, String> {
        let wrong = |problem: &str| Err(format!("{kind}.{name} {problem}"));
        if !is_name(name) {
            return wrong("needs a name of up to 24 letters, digits, `-` and single `_`");
        }
        if let Some(key) = self.idle_key(kind) {
            return wrong(&format!("has `{key}`, which would have no effect there"));
        }
        let (target, secrets) = match (self.command, self.url) {
            (Some(CommandLine::Shell(line)), None) if !line.trim().is_empty() => {
                (Target::Shell(line), self.env)
            }
            (Some(CommandLine::Argv(argv)), None) if !argv.is_empty() => {
                (Target::Argv(argv), self.env)
            }
            (None, Some(url)) if kind == DeclaredKind::Mcp => (Target::Url(url), self.headers),
            _ if kind == DeclaredKind::Mcp => return wrong("needs either a command or a url"),
            _ => return wrong("needs a command"),
        };
        match kind {
            DeclaredKind::Hooks if self.on.is_empty() => {
                return wrong("needs `on`, the moments to run at");
            }
            DeclaredKind::Lsp if self.extensions.is_empty() => {
                return wrong("needs `extensions`, the file endings that it is for");
            }
            _ => {}
        }
        Ok(Declaration {
            kind,
            name: name.to_owned(),
            target,
            secrets,
            write: self.write,
            network: self.network,
            declarer: if is_from_project { Declarer::Project } else { Declarer::User },
            required: self.required,
            on: self.on,
            tools: self.tools,
            extensions: self
                .extensions
                .iter()
                .map(|ending| ending.trim_start_matches('.').to_owned())
                .collect(),
            timeout: self.timeout.map(NonZeroU32::get),
        })
    }
}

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
