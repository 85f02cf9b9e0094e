//! MCP servers, language servers and hooks: tables of the config, and `.mcp.json` as other agents write it.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use deepreef_protocol::{
    ClientServer, Declaration, DeclaredKind, Declarer, HookPoint, REDACTED, Target,
};
use serde::{Deserialize, Serialize, Serializer};

const NAME_CHARS: usize = 24;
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
pub(crate) fn name_like(written: &str) -> String {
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

    pub(crate) fn of_program(command: CommandLine, env: BTreeMap<String, String>) -> Self {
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
