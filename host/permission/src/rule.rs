//! Rules as the user writes them: `name` or `name(pattern)`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::pattern::{Match, PathGlob, Prefix, wildcard};
use crate::shell::Command;

/// The effects that a rule can name directly, whichever tool has them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Read,
    Write,
    Command,
    Network,
    Host,
    /// An entry of `[mcp]`, `[lsp]` or `[hooks]`.
    Server,
}

impl Kind {
    const ALL: [Self; 6] =
        [Self::Read, Self::Write, Self::Command, Self::Network, Self::Host, Self::Server];

    fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Command => "command",
            Self::Network => "network",
            Self::Host => "host",
            Self::Server => "server",
        }
    }

    /// The built-in tools whose purpose is this effect.
    fn tools(self) -> &'static [&'static str] {
        match self {
            Self::Read => &["read_file", "search_files", "list_directory", "workspace_overview"],
            Self::Write => &["write_file", "edit_file", "apply_patch"],
            Self::Command => &["run_command"],
            Self::Network | Self::Server => &[],
            Self::Host => &["web_fetch"],
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Rule {
    name: String,
    /// Set when the name is an effect's and not a tool's.
    effect: Option<Kind>,
    pattern: Option<Pattern>,
}

/// Each reading of a pattern that its rule can need. Another plugin's tool may have any effect.
#[derive(Debug, Clone)]
struct Pattern {
    text: String,
    glob: Option<PathGlob>,
    prefix: Option<Prefix>,
    host: Option<String>,
    /// The host's. Without one the pattern is for all.
    port: Option<u16>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("bad rule `{rule}`: {cause}")]
pub struct RuleError {
    rule: String,
    cause: String,
}

impl Rule {
    /// The names that stand for an effect.
    pub fn effects() -> impl Iterator<Item = &'static str> {
        Kind::ALL.into_iter().map(Kind::name)
    }

    /// Its name, unless that is an effect's.
    pub fn tool(&self) -> Option<&str> {
        self.effect.is_none().then_some(self.name.as_str())
    }

    /// The same rule by a relative path, if it names a place in `workspace` by an absolute one.
    pub fn within(&self, workspace: &str) -> Option<Self> {
        self.repatterned(|pattern| match pattern.strip_prefix(workspace)? {
            "" => Some("/".to_owned()),
            rest => rest.starts_with('/').then(|| rest.to_owned()),
        })
    }

    /// The rule with what `change` makes of its pattern, if it has one and the result is a rule.
    pub fn repatterned(&self, change: impl FnOnce(&str) -> Option<String>) -> Option<Self> {
        format!("{}({})", self.name, change(&self.pattern.as_ref()?.text)?).parse().ok()
    }

    /// The rule for an effect, if the pattern can be written as one.
    pub(crate) fn for_effect(kind: Kind, pattern: &str) -> Option<Self> {
        format!("{}({pattern})", kind.name()).parse().ok()
    }

    pub(crate) fn is_for(&self, kind: Kind) -> bool {
        self.effect == Some(kind)
    }

    pub(crate) fn is_host(&self, name: &str) -> bool {
        self.pattern.as_ref().and_then(|pattern| pattern.host.as_deref()) == Some(name)
    }

    pub(crate) fn is_blanket(&self) -> bool {
        self.pattern.is_none()
    }

    pub(crate) fn is_whole_tool(&self, tool: &str) -> bool {
        self.is_blanket() && self.effect.is_none() && wildcard(&self.name, tool)
    }

    /// Whether it names this effect or the tool. The network is only ever given by name.
    pub(crate) fn permits(&self, kind: Kind, tool: &str) -> bool {
        match self.effect {
            Some(effect) => effect == kind,
            None => kind != Kind::Network && wildcard(&self.name, tool),
        }
    }

    /// Like [`Self::permits`], but a pattern that was given for one tool holds for its whole effect.
    pub(crate) fn restricts(&self, kind: Kind, tool: &str) -> bool {
        // An edit reads first, which should not make a rule on the editing tool ask twice.
        let is_prelude = kind == Kind::Read && Kind::Write.tools().contains(&tool);
        self.permits(kind, tool) && !is_prelude || self.restricts_every_tool(kind)
    }

    pub(crate) fn restricts_every_tool(&self, kind: Kind) -> bool {
        self.effect == Some(kind)
            || !self.is_blanket() && kind.tools().iter().any(|tool| wildcard(&self.name, tool))
    }

    pub(crate) fn glob(&self) -> Option<&str> {
        self.pattern
            .as_ref()
            .map_or(Some("**"), |pattern| pattern.glob.as_ref().map(PathGlob::as_str))
    }

    pub(crate) fn matches_path(&self, path: &str) -> bool {
        self.pattern
            .as_ref()
            .is_none_or(|it| it.glob.as_ref().is_some_and(|glob| glob.matches(path)))
    }

    pub(crate) fn names_path(&self, path: &str) -> bool {
        self.pattern.as_ref().and_then(|it| it.glob.as_ref()).is_some_and(|glob| glob.names(path))
    }

    pub(crate) fn matches_host(&self, name: &str) -> bool {
        let matches = |host: &String| wildcard(host, name);
        self.pattern.as_ref().is_none_or(|pattern| pattern.host.as_ref().is_some_and(matches))
    }

    pub(crate) fn matches_port(&self, port: u16) -> bool {
        self.pattern.as_ref().and_then(|pattern| pattern.port).is_none_or(|own| own == port)
    }

    pub(crate) fn covers(&self, command: &Command) -> bool {
        self.pattern.as_ref().and_then(|it| it.prefix.as_ref()).is_some_and(|it| it.covers(command))
    }

    pub(crate) fn catches(&self, commands: &[Command]) -> Match {
        let Some(pattern) = &self.pattern else { return Match::Yes };
        let Some(prefix) = &pattern.prefix else { return Match::No };
        commands.iter().map(|command| prefix.catches(command)).max().unwrap_or(Match::No)
    }

    fn parse(text: &str) -> Result<Self, String> {
        let (name, pattern) = match text.split_once('(') {
            Some((name, rest)) => {
                let pattern = rest.strip_suffix(')').ok_or("it does not end with `)`")?;
                (name.trim_end(), Some(pattern.trim()))
            }
            None => (text, None),
        };
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_-*".contains(c))
        {
            return Err(
                "it must start with a tool or an effect, as in `run_command(git push)`".into()
            );
        }
        let effect = Kind::ALL.into_iter().find(|kind| kind.name() == name);
        let kind = effect.or(Kind::ALL.into_iter().find(|kind| kind.tools().contains(&name)));
        let pattern = pattern.map(|text| Pattern::new(text, kind)).transpose()?;
        Ok(Self { name: name.to_owned(), effect, pattern })
    }
}

impl Pattern {
    fn new(text: &str, kind: Option<Kind>) -> Result<Self, String> {
        if text.is_empty() {
            return Err(
                "its pattern is empty; leave out the parentheses to match everything".into()
            );
        }
        let mut pattern =
            Self { text: text.to_owned(), glob: None, prefix: None, host: None, port: None };
        let (host, port) = split_port(text);
        match kind {
            Some(Kind::Read | Kind::Write) => pattern.glob = Some(PathGlob::new(text)?),
            Some(Kind::Command | Kind::Network) => pattern.prefix = Some(Prefix::new(text)?),
            Some(Kind::Host) => (pattern.host, pattern.port) = (Some(host_pattern(host)?), port),
            Some(Kind::Server) => pattern.host = Some(host_pattern(text)?),
            None => {
                pattern.glob = Some(PathGlob::new(text)?);
                pattern.prefix = Prefix::new(text).ok();
                (pattern.host, pattern.port) = (host_pattern(host).ok(), port);
            }
        }
        Ok(pattern)
    }
}

/// An IPv6 address needs brackets to have a port.
fn split_port(text: &str) -> (&str, Option<u16>) {
    let parts =
        text.rsplit_once(':').filter(|(host, _)| !host.contains(':') || host.ends_with(']'));
    parts.and_then(|(host, port)| Some((host, Some(port.parse().ok()?)))).unwrap_or((text, None))
}

fn host_pattern(text: &str) -> Result<String, String> {
    let is_name = text.chars().all(|c| c.is_ascii_alphanumeric() || ".-_*".contains(c));
    let is_address = text.trim_matches(['[', ']']).parse::<std::net::Ipv6Addr>().is_ok();
    if is_name || is_address {
        Ok(canonical_host(text))
    } else {
        Err("a host is an ASCII name such as `*.example.com` or `localhost:3000`, with no scheme or path".into())
    }
}

pub fn canonical_host(name: &str) -> String {
    name.trim_matches(['[', ']']).trim_end_matches('.').to_ascii_lowercase()
}

impl FromStr for Rule {
    type Err = RuleError;

    fn from_str(text: &str) -> Result<Self, RuleError> {
        Self::parse(text.trim()).map_err(|cause| RuleError { rule: text.to_owned(), cause })
    }
}

impl TryFrom<String> for Rule {
    type Error = RuleError;

    fn try_from(text: String) -> Result<Self, RuleError> {
        text.parse()
    }
}

impl From<Rule> for String {
    fn from(rule: Rule) -> Self {
        rule.to_string()
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.pattern {
            Some(pattern) => write!(f, "{}({})", self.name, pattern.text),
            None => f.write_str(&self.name),
        }
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}

impl Eq for Rule {}
