//! The providers that need no configuration. All of it is constant data, so it costs no start-up.

mod table;

use std::ops::Range;

use deepreef_protocol::Harness;
use url::Url;

use crate::dialect::ThinkingFields;
use crate::{Dialect, Endpoint, Prices};

/// Every preset, in the order in which to prefer them when several have a key.
pub fn presets() -> &'static [Preset] {
    table::PRESETS
}

pub fn preset(id: &str) -> Option<&'static Preset> {
    presets().iter().find(|preset| preset.id == id)
}

#[derive(Debug, PartialEq)]
pub struct Preset {
    pub id: &'static str,
    /// The first is the default; a local server may also be found at the others.
    pub base_urls: &'static [&'static str],
    /// The environment variables that may hold the key, in order.
    pub key_envs: &'static [&'static str],
    pub needs_key: bool,
    pub hosting: Hosting,
    /// `None` where only the server or the user can say.
    pub default_model: Option<&'static str>,
    pub dialect: &'static Dialect,
    pub models: &'static [KnownModel],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hosting {
    Local,
    Paid,
    /// Its default model is free, and may be paid for with the prompts. Only the user picks one.
    FreeGateway,
}

#[derive(Debug, PartialEq)]
pub struct KnownModel {
    pub id: &'static str,
    pub context_window: Option<u32>,
    pub max_output: Option<u32>,
    pub prices: Option<Prices>,
    /// The hours (UTC, Monday to Friday) in which the prices double.
    pub peak_hours: &'static [Range<u64>],
    /// False only when the model is known not to take them.
    pub takes_images: bool,
    pub harness: Harness,
    /// Where the model's switches are not its provider's.
    pub(crate) thinking: Option<ThinkingFields>,
}

impl Preset {
    /// The preset at its default URL, without a key.
    pub fn endpoint(&'static self) -> Result<Endpoint, url::ParseError> {
        self.endpoint_at(self.base_urls.first().unwrap_or(&""))
    }

    /// The preset at another URL, without a key.
    pub fn endpoint_at(&'static self, base_url: &str) -> Result<Endpoint, url::ParseError> {
        Ok(Endpoint {
            preset: Some(self),
            key_hint: self.key_envs.first().map(|name| format!("set {name}")),
            ..Endpoint::new(self.id, Url::parse(base_url)?)
        })
    }

    pub fn model(&self, id: &str) -> Option<&'static KnownModel> {
        self.models.iter().find(|model| model.id == id)
    }
}
