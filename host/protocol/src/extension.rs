//! What plugins add beside tools: content, hooks, and the programs and servers declared for them.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{CommandSummary, Outcome, RunStatus};

/// The slash commands that clients answer themselves, so that no plugin may take their names.
#[rustfmt::skip]
pub const CLIENT_COMMANDS: [&str; 25] = [
    "apply", "check", "compact", "config", "context", "diff", "exit", "goal", "harness", "help", "lang", "login",
    "mode", "model", "new", "permissions", "plugins", "redo", "sessions", "status", "talk", "theme",
    "thinking", "undo", "workflow",
];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalog {
    pub skills: Vec<SkillSummary>,
    pub rules: Vec<String>,
    pub commands: Vec<CommandSummary>,
    pub profiles: Vec<AgentProfile>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SkillSummary {
    pub name: String,
    pub description: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AgentProfile {
    pub name: String,
    pub description: String,
    pub prompt: String,
    pub read_only: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum CommandReply {
    /// For the model, as if the user had typed it.
    Prompt(String),
    /// For the user.
    Text(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HookPoint {
    SessionStart,
    SessionEnd,
    Prompt,
    BeforeTool,
    AfterTool,
    Stop,
    RunFinished,
}

impl fmt::Display for HookPoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The moments that the engine and the service announce. The toolbox announces tool calls itself.
#[derive(Debug, Clone, PartialEq)]
pub enum Moment {
    /// It counts once, however often it is announced.
    SessionStart,
    SessionEnd,
    Prompt(String),
    /// A check that a model wrote is about to run. Hooks take it for a call of `run_command`.
    Check(String),
    Stop(String),
    RunFinished(RunSummary),
}

#[derive(Debug, Clone, PartialEq)]
pub struct RunSummary {
    pub request: String,
    pub corrections: Vec<String>,
    pub is_follow_up: bool,
    pub status: RunStatus,
    pub outcome: Option<Outcome>,
    pub passing_checks: Vec<String>,
}

/// What all the hooks of one moment had to say. The first refusal ends the round.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Hooked {
    pub refusal: Option<String>,
    pub context: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DeclaredKind {
    Mcp,
    Lsp,
    Hooks,
}

impl fmt::Display for DeclaredKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A program or server from config, with the grant that it asks for.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Declaration {
    pub kind: DeclaredKind,
    pub name: String,
    pub target: Target,
    /// Variables for a program, or headers for a server. `${NAME}` is read from the host's environment.
    pub secrets: BTreeMap<String, String>,
    pub write: bool,
    pub network: bool,
    pub declarer: Declarer,
    pub required: bool,
    pub on: Vec<HookPoint>,
    pub tools: Option<String>,
    pub extensions: Vec<String>,
    pub timeout: Option<u32>,
}

/// Who declared it. Only the user can grant.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum Declarer {
    User,
    Project,
    /// An editor. Its values are final: no `${NAME}` in them is filled in.
    Client,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub enum Target {
    Shell(String),
    Argv(Vec<String>),
    Url(String),
}

impl Declaration {
    /// What stands inside each `${…}` that the host fills in.
    pub fn references(&self) -> impl Iterator<Item = &str> {
        let target = match &self.target {
            Target::Shell(_) => &[][..],
            Target::Argv(argv) => argv,
            Target::Url(url) => std::slice::from_ref(url),
        };
        let texts = target.iter().chain(self.secrets.values());
        let openings = texts.flat_map(|text| text.split("${").skip(1));
        openings.filter_map(|rest| Some(rest.split_once('}')?.0))
    }

    /// The values of its variables and headers that may be credentials.
    pub fn written_secrets(&self) -> impl Iterator<Item = &str> {
        const WORDS: [&str; 7] = ["KEY", "TOKEN", "SECRET", "PASS", "AUTH", "CREDENTIAL", "COOKIE"];
        // An editor has filled its values in already, so any of them may be from the environment.
        let is_secret = |(name, value): &(&String, &String)| {
            (self.declarer == Declarer::Client && !value.starts_with('/'))
                || WORDS.iter().any(|word| name.to_uppercase().contains(word))
        };
        self.secrets.iter().filter(is_secret).map(|(_, value)| value.trim_start_matches("Bearer "))
    }
}

/// All that it would do, in plain words and with no secret's value.
impl fmt::Display for Declaration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let write_variables = |f: &mut fmt::Formatter<'_>, preposition, text| match self.declarer {
            Declarer::Client => Ok(()),
            Declarer::User | Declarer::Project => write_variables(f, preposition, text),
        };
        write!(f, "{}.{}: ", self.kind, self.name)?;
        match &self.target {
            Target::Shell(line) => write!(f, "runs {line:?}")?,
            Target::Argv(argv) => write!(f, "runs {argv:?}")?,
            Target::Url(url) => {
                write!(f, "talks to {}", without_secrets(url))?;
                write_variables(f, " with", url)?;
            }
        }
        for (index, moment) in self.on.iter().enumerate() {
            write!(f, " {} {moment}", if index == 0 { "at" } else { "and" })?;
        }
        if let Some(tools) = &self.tools {
            write!(f, " for {tools:?}")?;
        }
        if !matches!(self.target, Target::Url(_)) {
            let files = if self.write { "reads and writes" } else { "reads" };
            write!(
                f,
                ", {files} the workspace, {} network",
                if self.network { "uses the" } else { "no" }
            )?;
        }
        for (name, value) in &self.secrets {
            write!(f, ", gets {name}")?;
            write_variables(f, " from", value)?;
        }
        Ok(())
    }
}

fn write_variables(f: &mut fmt::Formatter<'_>, preposition: &str, text: &str) -> fmt::Result {
    let variables: Vec<_> =
        text.split("${").skip(1).filter_map(|rest| rest.split('}').next()).collect();
    if variables.is_empty() {
        return Ok(());
    }
    write!(f, "{preposition} your {}", variables.join(" and "))
}

/// A key may be in a URL's login or its query.
fn without_secrets(url: &str) -> String {
    let url = url.split('?').next().unwrap_or(url);
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    let (authority, path) = rest.split_at(rest.find(['/', '\\', '#']).unwrap_or(rest.len()));
    format!("{scheme}://{}{path}", authority.rsplit('@').next().unwrap_or(authority))
}
