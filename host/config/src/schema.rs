//! Every config key, with its default. OPERATIONS.md documents each.

use std::collections::BTreeMap;
use std::num::{NonZeroU16, NonZeroU32};

use deepreef_permission::Rule;
use deepreef_protocol::{Harness, Language, Mode, Theme, Thinking, Way};
use serde::{Deserialize, Serialize};

use crate::values::redacted;
use crate::{BaseUrl, Declared, EnvName, ModelName, Price, Root, WantedPlugin};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The version of this file's format.
    pub format: Option<u32>,
    pub agents: Agents,
    pub providers: BTreeMap<String, Provider>,
    pub models: BTreeMap<ModelName, ModelConfig>,
    pub discovery: Discovery,
    pub workflow: Workflow,
    pub permissions: Permissions,
    pub jail: Jail,
    pub tools: Tools,
    pub plugins: Plugins,
    pub undo: Undo,
    pub ui: Ui,
    pub mcp: BTreeMap<String, Declared>,
    pub lsp: BTreeMap<String, Declared>,
    pub hooks: BTreeMap<String, Declared>,
    pub memory: Memory,
    /// By plugin. Each plugin says which keys it has.
    pub settings: BTreeMap<String, toml::Table>,
    pub secrets: BTreeMap<String, PluginSecret>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Agents {
    pub worker: Agent,
    pub supervisor: Agent,
    /// Takes over from a Worker that keeps failing.
    pub stronger: Agent,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Agent {
    pub model: Option<ModelName>,
    pub thinking: Thinking,
    pub harness: Option<Harness>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Provider {
    pub base_url: Option<BaseUrl>,
    /// The preset whose dialect the server speaks.
    pub dialect: Option<String>,
    pub api_key_env: Option<EnvName>,
    #[serde(serialize_with = "redacted")]
    pub api_key_command: Option<String>,
    pub context_window: Option<NonZeroU32>,
    pub max_retries: Option<u32>,
    /// Seconds.
    pub idle_timeout: Option<NonZeroU32>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelConfig {
    pub context_window: Option<NonZeroU32>,
    pub max_output: Option<NonZeroU32>,
    pub harness: Option<Harness>,
    pub price: Option<Prices>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prices {
    pub input: Price,
    pub cached: Option<Price>,
    pub output: Price,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Discovery {
    /// Where to look for a local server when no model is named, in place of the usual ports.
    pub servers: Option<BTreeMap<String, BaseUrl>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Workflow {
    pub way: Option<Way>,
    pub rounds: NonZeroU32,
    pub retries: u32,
    pub continuations: u32,
    pub checks: Vec<String>,
    /// With no other check, use the project's own tests.
    pub find_tests: bool,
    pub protect: Vec<String>,
}

impl Default for Workflow {
    fn default() -> Self {
        Self {
            way: None,
            rounds: positive(6),
            retries: 3,
            continuations: 20,
            checks: Vec::new(),
            find_tests: true,
            protect: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Permissions {
    /// For trusted folders. Any other is locked.
    pub mode: Mode,
    pub allow: Vec<Rule>,
    pub ask: Vec<Rule>,
    pub deny: Vec<Rule>,
}

impl Default for Permissions {
    fn default() -> Self {
        Self { mode: Mode::Ask, allow: Vec::new(), ask: Vec::new(), deny: Vec::new() }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Jail {
    /// Use nothing stronger than this.
    pub tier: Option<WeakTier>,
    /// Commands may run unasked on this tier, or a stronger one.
    pub accept: Option<WeakTier>,
    pub read: Vec<Root>,
    pub write: Vec<Root>,
    pub env: Vec<EnvName>,
    pub host_ports: Vec<NonZeroU16>,
    pub published_ports: Vec<NonZeroU16>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WeakTier {
    Landlock,
    Seatbelt,
    None,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tools {
    pub pin: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Plugins {
    pub required: Vec<String>,
    /// By name. Only a project's count.
    pub wanted: BTreeMap<String, WantedPlugin>,
    /// Seconds per call, apart from waiting on the user or a child.
    pub time_limit: NonZeroU32,
    pub memory_limit_mb: NonZeroU32,
}

impl Default for Plugins {
    fn default() -> Self {
        Self {
            required: Vec::new(),
            wanted: BTreeMap::new(),
            time_limit: positive(30),
            memory_limit_mb: positive(512),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Undo {
    pub max_size_mb: NonZeroU32,
}

impl Default for Undo {
    fn default() -> Self {
        Self { max_size_mb: positive(2048) }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Ui {
    pub theme: Theme,
    pub language: Language,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Memory {
    pub backend: String,
}

impl Default for Memory {
    fn default() -> Self {
        Self { backend: "memory-index".to_owned() }
    }
}

/// A key that the host attaches to a plugin's requests.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PluginSecret {
    pub env: EnvName,
    /// The only place that it is sent.
    pub origin: BaseUrl,
    /// The only header that it goes in, since servers send some back. By default `Authorization`.
    pub header: Option<String>,
}

fn positive(number: u32) -> NonZeroU32 {
    NonZeroU32::new(number).unwrap_or(NonZeroU32::MIN)
}
