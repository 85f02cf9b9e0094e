//! From config and keys to connected models, and finding a model when none is named.

use std::collections::BTreeSet;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use deepreef_config::{Agent, Config, Home, KeyFile, ModelName, key_from_command, key_from_env};
use deepreef_protocol::{Model, ProviderChoice, ProviderKind};
use deepreef_provider::{
    Client, Endpoint, Hosting, LocalServer, Preset, Prices, Settings, find_local, preset, presets,
    usual_local_endpoints,
};

use crate::failure::{Failure, Result};
use crate::logging;

const NO_MODEL: &str = "no model is set up. Do one of these:
  set DEEPSEEK_API_KEY, or another provider's key (`deepreef login PROVIDER` stores one)
  start Ollama, llama.cpp, vLLM or LM Studio on its usual port, with a model loaded
  pass --model PROVIDER/MODEL; --model kilo/kilo-auto/free needs no key, but sends your code to that gateway
  run `deepreef config init`, and name any OpenAI-compatible server";

/// The one hosted provider that is picked even where a local server is running.
const DEFAULT: &str = "deepseek";

pub struct Providers<'a> {
    pub home: &'a Home,
    pub config: &'a Config,
}

impl Providers<'_> {
    /// Each provider that the config describes or has a model of.
    pub fn configured(&self) -> BTreeSet<&str> {
        let agents = &self.config.agents;
        let models = [&agents.worker, &agents.supervisor, &agents.stronger]
            .into_iter()
            .filter_map(|agent| agent.model.as_ref());
        models
            .map(|name| &name.provider)
            .chain(self.config.providers.keys())
            .map(String::as_str)
            .collect()
    }

    /// The configured providers, those with a key at hand, and a local server if no model is named.
    pub async fn available(&self) -> Result<Vec<Endpoint>> {
        let configured = self.configured();
        let mut endpoints =
            configured.iter().map(|id| self.endpoint(id)).collect::<Result<Vec<_>>>()?;
        let mut found = self.with_keys().collect::<Result<Vec<_>>>()?;
        if self.config.agents.worker.model.is_none() {
            found.extend(self.local().await.map(|server| server.endpoint));
        }
        endpoints.extend(
            found.into_iter().filter(|endpoint| !configured.contains(endpoint.id.as_str())),
        );
        if endpoints.is_empty() { Err(Failure::usage(NO_MODEL)) } else { Ok(endpoints) }
    }

    /// Where a provider is. No key is looked for.
    pub fn locate(&self, id: &str) -> Result<Endpoint> {
        let table = self.config.providers.get(id);
        let dialect = table.and_then(|table| table.dialect.as_deref());
        let dialect = dialect
            .map(|name| known_preset(name, &format!("providers.{id}.dialect")))
            .transpose()?;
        let mut endpoint = match (table.and_then(|table| table.base_url.clone()), preset(id)) {
            (Some(url), preset) => Endpoint { preset, ..Endpoint::new(id, url.0) },
            (None, Some(preset)) => preset.endpoint().map_err(Failure::failed)?,
            (None, None) => {
                let presets = preset_ids();
                return Err(Failure::usage(format!(
                    "the provider {id} needs providers.{id}.base_url in the config; these need nothing: {presets}"
                )));
            }
        };
        endpoint.preset = dialect.or(endpoint.preset);
        Ok(endpoint)
    }

    /// Where a provider is, with its key if one can be found.
    pub fn endpoint(&self, id: &str) -> Result<Endpoint> {
        self.with_key(id, self.locate(id)?)
    }

    fn with_key(&self, id: &str, mut endpoint: Endpoint) -> Result<Endpoint> {
        let table = self.config.providers.get(id).cloned().unwrap_or_default();
        // A hosted service's key is for that service. A local server is wherever the user runs it.
        let is_at_home = |preset: &&'static Preset| {
            let is_here = |url: &&'static str| {
                preset
                    .endpoint_at(url)
                    .is_ok_and(|it| it.base_url.origin() == endpoint.base_url.origin())
            };
            preset.hosting == Hosting::Local || preset.base_urls.iter().any(is_here)
        };
        let own = preset(id).filter(is_at_home);
        let names: Vec<_> = match &table.api_key_env {
            Some(name) => vec![name.0.as_str()],
            None => own.map(|preset| preset.key_envs.to_vec()).unwrap_or_default(),
        };
        endpoint.key =
            match (names.iter().find_map(|name| key_from_env(name)), &table.api_key_command) {
                (Some(key), _) => Some(key),
                (None, Some(command)) => {
                    Some(key_from_command(self.home, id, command, table.idle_timeout)?)
                }
                (None, None) => KeyFile::new(self.home).get(id, &endpoint.base_url)?,
            };
        endpoint.key.iter().for_each(logging::keep_secret);
        let key = format!("providers.{id}.api_key_env");
        let variable = names.first().copied().unwrap_or(&key);
        endpoint.key_hint = Some(format!("set {variable}, or run `deepreef login {id}`"));
        Ok(endpoint)
    }

    pub async fn connect(
        &self,
        endpoint: Endpoint,
        model: &str,
        agent: &Agent,
    ) -> Result<Arc<dyn Model>> {
        let id = endpoint.id.clone();
        let provider = self.config.providers.get(&id).cloned().unwrap_or_default();
        if self.needs_key(&id) && endpoint.key.is_none() {
            return Err(Failure::usage(format!(
                "{id} needs a key: {}",
                endpoint.key_hint.unwrap_or_default()
            )));
        }

        let name = ModelName { provider: id, model: model.to_owned() };
        let profile = self.config.models.get(&name).cloned().unwrap_or_default();
        let defaults = Settings::new(endpoint, model);
        let settings = Settings {
            thinking: agent.thinking,
            harness: agent.harness.or(profile.harness),
            context_window: profile.context_window.or(provider.context_window).map(NonZeroU32::get),
            max_output: profile.max_output.map(NonZeroU32::get),
            prices: profile.price.map(|price| Prices {
                input: price.input.0,
                cached: price.cached.unwrap_or(price.input).0,
                output: price.output.0,
            }),
            idle_timeout: provider
                .idle_timeout
                .map_or(defaults.idle_timeout, |seconds| Duration::from_secs(seconds.get().into())),
            max_retries: provider.max_retries.unwrap_or(defaults.max_retries),
            ..defaults
        };
        Ok(Arc::new(Client::connect(settings).await.map_err(Failure::failed)?))
    }

    /// The paid presets that have a key at hand, in order of preference. A free gateway is never among them.
    fn with_keys(&self) -> impl Iterator<Item = Result<Endpoint>> {
        let paid = presets().iter().filter(|preset| preset.hosting == Hosting::Paid);
        paid.map(|preset| self.endpoint(preset.id))
            .filter(|found| !found.as_ref().is_ok_and(|found| found.key.is_none()))
    }

    async fn local(&self) -> Option<LocalServer> {
        find_local(&self.local_places()).await.ok()
    }

    fn local_places(&self) -> Vec<Endpoint> {
        match &self.config.discovery.servers {
            None => usual_local_endpoints(),
            Some(servers) => {
                let endpoint = |(id, url): (&String, &deepreef_config::BaseUrl)| Endpoint {
                    preset: preset(id),
                    ..Endpoint::new(id, url.0.clone())
                };
                servers.iter().map(endpoint).collect()
            }
        }
    }

    /// The provider and model for a user who has named none. A key that is there for other work
    /// must not send the code away while a local server is running.
    pub async fn discover(&self) -> Result<(Endpoint, String)> {
        let with_model = |endpoint: Endpoint| {
            let model = endpoint.key.as_ref().and(endpoint.preset?.default_model)?;
            Some((endpoint, model.to_owned()))
        };
        if let Some(found) = with_model(self.endpoint(DEFAULT)?) {
            return Ok(found);
        }
        let found = match find_local(&self.local_places()).await {
            Ok(LocalServer { endpoint, models }) => {
                models.into_iter().next().map(|model| (endpoint, model.id))
            }
            Err(Some(Endpoint { id, base_url, .. })) => {
                return Err(Failure::usage(format!(
                    "no model is named, and the server at {} ({id}) is not ready. \
                     Try again when it is, or pass --model PROVIDER/MODEL",
                    base_url.origin().ascii_serialization()
                )));
            }
            Err(None) => {
                self.with_keys().find_map(|it| it.map(with_model).transpose()).transpose()?
            }
        };
        found.ok_or_else(|| Failure::usage(NO_MODEL))
    }

    /// Every provider that the user could pick.
    pub async fn choices(&self) -> Result<Vec<ProviderChoice>> {
        let local = self.local().await;
        let ids = self.configured().into_iter().filter(|id| preset(id).is_none());
        let choice = |id: &str| {
            let (endpoint, preset) = (self.endpoint(id)?, preset(id));
            let found = local.as_ref().filter(|server| server.endpoint.id == id);
            let kind = match preset.map(|preset| preset.hosting) {
                None => ProviderKind::Custom,
                Some(Hosting::Local) => ProviderKind::Local,
                Some(Hosting::Paid) => ProviderKind::Paid,
                Some(Hosting::FreeGateway) => ProviderKind::FreeGateway,
            };
            let default = preset.and_then(|preset| preset.default_model);
            let known = preset
                .iter()
                .flat_map(|preset| preset.models)
                .map(|model| model.id)
                .filter(|id| Some(*id) != default);
            let served =
                found.iter().flat_map(|server| &server.models).map(|model| model.id.as_str());
            Ok(ProviderChoice {
                id: id.to_owned(),
                kind,
                origin: found
                    .map_or(&endpoint, |server| &server.endpoint)
                    .base_url
                    .origin()
                    .ascii_serialization(),
                is_ready: if kind == ProviderKind::Local {
                    found.is_some()
                } else {
                    endpoint.key.is_some() || !self.needs_key(id)
                },
                needs_key: self.needs_key(id),
                models: served.chain(default).chain(known).map(str::to_owned).collect(),
            })
        };
        let mut choices = ids
            .chain(presets().iter().map(|preset| preset.id))
            .map(choice)
            .collect::<Result<Vec<_>>>()?;
        // A free gateway is ready for anyone, and is never to be picked by pressing Enter.
        choices.sort_by_key(|choice| {
            (
                !choice.is_ready || choice.kind == ProviderKind::FreeGateway,
                choice.kind == ProviderKind::Local && !choice.is_ready,
                choice.kind,
            )
        });
        Ok(choices)
    }

    fn needs_key(&self, id: &str) -> bool {
        let table = self.config.providers.get(id);
        let is_as_preset = table.is_none_or(|table| table.base_url.is_none());
        table.is_some_and(|table| table.api_key_env.is_some())
            || (is_as_preset && preset(id).is_some_and(|preset| preset.needs_key))
    }

    /// As [`Self::endpoint`], but a local preset is used at whichever of its usual places answers.
    pub async fn reach(&self, id: &str) -> Result<Endpoint> {
        let mut endpoint = self.locate(id)?;
        if self.config.providers.get(id).is_none_or(|table| table.base_url.is_none()) {
            let places: Vec<_> =
                self.local_places().into_iter().filter(|place| place.id == id).collect();
            let answered = if places.len() > 1 {
                find_local(&places).await.ok().map(|server| server.endpoint)
            } else {
                None
            };
            endpoint.base_url = answered
                .or(places.into_iter().next())
                .map_or(endpoint.base_url, |place| place.base_url);
        }
        self.with_key(id, endpoint)
    }
}

fn preset_ids() -> String {
    presets().iter().map(|preset| preset.id).collect::<Vec<_>>().join(", ")
}

fn known_preset(name: &str, key: &str) -> Result<&'static Preset> {
    preset(name).ok_or_else(|| Failure::usage(format!("{key}: {name} is none of {}", preset_ids())))
}
