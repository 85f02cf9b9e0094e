//! What a caller decides before connecting.

use std::time::Duration;

use deepreef_protocol::{Harness, Secret, Thinking};
use url::Url;

use crate::dialect::{self, Dialect};
use crate::{Preset, Prices};

/// A server, and how to talk to it.
#[derive(Debug, Clone)]
pub struct Endpoint {
    /// The provider's name in `provider/model`.
    pub id: String,
    /// The preset itself, or the one whose dialect and known models a custom provider borrows.
    pub preset: Option<&'static Preset>,
    /// The part before `/chat/completions`.
    pub base_url: Url,
    pub key: Option<Secret>,
    /// Ends an error about the key by saying what to do, such as "set HOME_KEY".
    pub key_hint: Option<String>,
}

impl Endpoint {
    /// A custom provider without a key.
    pub fn new(id: impl Into<String>, base_url: Url) -> Self {
        Self { id: id.into(), preset: None, base_url, key: None, key_hint: None }
    }

    /// The preset, unless it is only borrowed.
    pub(crate) fn own_preset(&self) -> Option<&'static Preset> {
        self.preset.filter(|preset| preset.id == self.id)
    }

    pub(crate) fn dialect(&self) -> &'static Dialect {
        self.preset.map_or(&dialect::PLAIN, |preset| preset.dialect)
    }
}

/// One model on one endpoint. What is `None` comes from the preset or the server.
#[derive(Debug, Clone)]
pub struct Settings {
    pub endpoint: Endpoint,
    pub model: String,
    pub thinking: Thinking,
    pub harness: Option<Harness>,
    pub context_window: Option<u32>,
    pub max_output: Option<u32>,
    pub prices: Option<Prices>,
    /// How long the server may send nothing of the reply. Keep-alives do not count.
    pub idle_timeout: Duration,
    pub max_retries: u32,
}

impl Settings {
    /// Long enough for a model on a CPU to read a full window.
    pub const DEFAULT_IDLE_TIMEOUT: Duration = Duration::from_secs(15 * 60);
    pub const DEFAULT_MAX_RETRIES: u32 = 6;

    pub fn new(endpoint: Endpoint, model: impl Into<String>) -> Self {
        Self {
            endpoint,
            model: model.into(),
            thinking: Thinking::default(),
            harness: None,
            context_window: None,
            max_output: None,
            prices: None,
            idle_timeout: Self::DEFAULT_IDLE_TIMEOUT,
            max_retries: Self::DEFAULT_MAX_RETRIES,
        }
    }
}
