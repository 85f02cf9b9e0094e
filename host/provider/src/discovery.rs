//! Asks a server what it is and what it has loaded.
//!
//! The window that counts is the loaded one, which local servers tell only through their own
//! interfaces. A probe that fails or gets nonsense leaves a fact unknown; it is never an error.

use std::time::Duration;

use deepreef_protocol::{ModelError, ModelErrorKind as Kind};
use futures_util::future::join_all;
use reqwest::RequestBuilder;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout};

use crate::dialect::Software;
use crate::failure::Failure;
use crate::transport::{Transport, read_up_to, report};
use crate::{Endpoint, Hosting, presets};

const FIND_TIMEOUT: Duration = Duration::from_secs(1);
const PROBE_TIMEOUT: Duration = Duration::from_secs(5);
const LOAD_TIMEOUT: Duration = Duration::from_secs(300);
const LOAD_POLL: Duration = Duration::from_millis(250);
/// llama.cpp answers everything so while it starts.
const LOADING: &str = "503: Loading model";
const MAX_ANSWER: usize = 16 << 20;
/// Assumed when Ollama will not say, since guessing too high there loses history unseen.
const OLLAMA_LEAST_WINDOW: u32 = 4096;

#[derive(Debug, Clone, PartialEq)]
pub struct ListedModel {
    pub id: String,
    /// On a local server, known only while the model is loaded.
    pub context_window: Option<u32>,
}

#[derive(Debug, Clone)]
pub struct LocalServer {
    pub endpoint: Endpoint,
    /// Never empty. Loaded models come first, and embedding and cloud models are left out.
    pub models: Vec<ListedModel>,
}

/// The models that a server offers, in its own order. Nothing is loaded.
pub async fn list_models(endpoint: &Endpoint) -> Result<Vec<ListedModel>, ModelError> {
    let transport = Transport::new(endpoint.clone())?;
    let survey = Survey::take(&transport).await;
    let listed = |entry: &Value| {
        let id = entry["id"].as_str()?;
        let known = || endpoint.preset?.model(id)?.context_window;
        Some(ListedModel { id: id.to_owned(), context_window: survey.window(id).or_else(known) })
    };
    let models = items(survey.entries()).filter_map(listed).collect();
    match survey.listing {
        Ok(listing) if listing.get("data").is_some() => Ok(models),
        Ok(_) => Err(report(endpoint, not_an_api())),
        Err(failure) => Err(report(endpoint, failure)),
    }
}

/// Where the local presets usually listen, in order of preference.
pub fn usual_local_endpoints() -> Vec<Endpoint> {
    presets()
        .iter()
        .filter(|preset| preset.hosting == Hosting::Local)
        .flat_map(|preset| preset.base_urls.iter().filter_map(|url| preset.endpoint_at(url).ok()))
        .collect()
}

/// The first of `candidates` that offers a chat model. All are asked at once, for a second. Without
/// one, the error is the first that is there but still loading, or too busy to answer.
pub async fn find_local(candidates: &[Endpoint]) -> Result<LocalServer, Option<&Endpoint>> {
    let ask = |endpoint| timeout(FIND_TIMEOUT, list_models(endpoint));
    let asking: Vec<_> = candidates.iter().map(ask).collect();
    let mut unready = None;
    for (endpoint, answer) in candidates.iter().zip(join_all(asking).await) {
        match answer {
            Ok(Ok(mut models)) => {
                models.retain(|model| is_local_chat_model(&model.id.to_lowercase()));
                models.sort_by_key(|model| model.context_window.is_none());
                if !models.is_empty() {
                    return Ok(LocalServer { endpoint: endpoint.clone(), models });
                }
            }
            Ok(Err(error)) if !error.message.contains(LOADING) => {}
            _ => unready = unready.or(Some(endpoint)),
        }
    }
    Err(unready)
}

/// Ollama lists the models that it passes on to its cloud beside its own.
fn is_local_chat_model(id: &str) -> bool {
    !(id.contains("embed") || id.ends_with(":cloud") || id.ends_with("-cloud"))
}

/// What a server says of one model.
#[derive(Debug, Default)]
pub(crate) struct Facts {
    pub software: Option<Software>,
    pub window: Option<u32>,
    pub parameters: Option<f64>,
    pub drops_tools: bool,
    pub refuses_images: bool,
}

/// Finds the facts of `model`, having the server load it if only that will tell.
pub(crate) async fn discover(transport: &Transport, model: &str) -> Facts {
    let deadline = Instant::now() + LOAD_TIMEOUT;
    let mut survey = Survey::take(transport).await;
    while survey.is_loading() && Instant::now() < deadline {
        sleep(LOAD_POLL).await;
        survey = Survey::take(transport).await;
    }
    if survey.window(model).is_none() {
        survey.load(transport, model).await;
    }
    let lacks = |list: &Value, item: &str| list.is_array() && !items(list).any(|x| x == item);
    let facts = Facts {
        software: survey.software,
        window: survey.window(model),
        parameters: survey.parameters(model),
        drops_tools: survey.props["chat_template_caps"]["supports_tools"] == false,
        refuses_images: survey.props["modalities"]["vision"] == false
            || survey.studio_model(model)["capabilities"]["vision"] == false
            || lacks(&survey.entry(model)["architecture"]["input_modalities"], "image"),
    };
    if survey.software != Some(Software::Ollama) {
        return facts;
    }
    let show = post(transport, "api/show", json!({ "model": model }), PROBE_TIMEOUT).await;
    // A cloud model is never loaded here, and runs with its trained window.
    let cloud_window = || {
        show.get("remote_host")?;
        let info = show["model_info"].as_object()?;
        size(info.iter().find(|(key, _)| key.ends_with(".context_length"))?.1)
    };
    Facts {
        window: facts.window.or_else(cloud_window).or(Some(OLLAMA_LEAST_WINDOW)),
        parameters: parameter_count(&show["details"]["parameter_size"]),
        drops_tools: lacks(&show["capabilities"], "tools"),
        refuses_images: lacks(&show["capabilities"], "vision"),
        ..facts
    }
}

/// The answers of every interface that the server might have; `Null` where it has not.
struct Survey {
    software: Option<Software>,
    listing: Result<Value, Failure>,
    /// llama.cpp's `/props`.
    props: Value,
    /// Ollama's `/api/ps`.
    running: Value,
    /// LM Studio's `/api/v1/models`.
    studio: Value,
}

impl Survey {
    async fn take(transport: &Transport) -> Self {
        let endpoint = &transport.endpoint;
        let expected = endpoint.dialect().software;
        let native = async |software, path| {
            if endpoint.preset.is_some() && expected != Some(software) {
                return Value::Null;
            }
            let request = transport.get(transport.native_url(path));
            fetch(transport, request, PROBE_TIMEOUT).await.unwrap_or_default()
        };
        let (listing, props, running, studio) = tokio::join!(
            fetch(transport, transport.get(transport.api_url("models")), PROBE_TIMEOUT),
            native(Software::LlamaCpp, "props"),
            native(Software::Ollama, "api/ps"),
            native(Software::LmStudio, "api/v1/models"),
        );
        let mut survey = Self { software: None, listing, props, running, studio };
        survey.software = expected.or_else(|| survey.recognise());
        survey
    }

    fn recognise(&self) -> Option<Software> {
        let first = &self.entries()[0];
        if self.props["default_generation_settings"].is_object() {
            Some(Software::LlamaCpp)
        } else if self.studio["models"][0]["loaded_instances"].is_array() {
            Some(Software::LmStudio)
        } else if first["owned_by"] == "vllm" {
            Some(Software::Vllm)
        } else if self.running["models"].is_array() && self.running.get("data").is_none() {
            Some(Software::Ollama)
        } else {
            None
        }
    }

    fn is_loading(&self) -> bool {
        self.listing.as_ref().is_err_and(|failure| failure.cause.contains(LOADING))
    }

    async fn load(&mut self, transport: &Transport, model: &str) {
        match self.software {
            Some(Software::Ollama) => {
                post(transport, "api/generate", json!({ "model": model }), LOAD_TIMEOUT).await;
                *self = Self::take(transport).await;
            }
            Some(Software::LmStudio) => {
                let messages = json!([{ "role": "user", "content": "Hi" }]);
                let body = json!({ "model": model, "messages": messages, "max_tokens": 1 });
                post(transport, "v1/chat/completions", body, LOAD_TIMEOUT).await;
                *self = Self::take(transport).await;
            }
            // As a router of several models, llama.cpp has to be told which one is meant.
            Some(Software::LlamaCpp) => {
                let mut url = transport.native_url("props");
                url.query_pairs_mut().append_pair("model", model);
                let props = fetch(transport, transport.get(url), LOAD_TIMEOUT).await;
                self.props = props.unwrap_or_default();
            }
            Some(Software::Vllm) | None => {}
        }
    }

    fn entries(&self) -> &Value {
        self.listing.as_ref().map_or(&Value::Null, |listing| &listing["data"])
    }

    fn entry(&self, model: &str) -> &Value {
        find(self.entries(), |entry| entry["id"] == model)
    }

    fn studio_model(&self, model: &str) -> &Value {
        find(&self.studio["models"], |entry| {
            entry["key"] == model || items(&entry["loaded_instances"]).any(|it| it["id"] == model)
        })
    }

    fn parameters(&self, model: &str) -> Option<f64> {
        // With one model loaded, llama.cpp serves it under any name.
        let entry = match self.entries().as_array().map(Vec::as_slice) {
            Some([only]) if self.software == Some(Software::LlamaCpp) => only,
            _ => self.entry(model),
        };
        parameter_count(&entry["meta"]["n_params"])
            .or_else(|| parameter_count(&self.studio_model(model)["params_string"]))
    }

    fn window(&self, model: &str) -> Option<u32> {
        match self.software {
            Some(Software::LlamaCpp) => size(&self.props["default_generation_settings"]["n_ctx"]),
            Some(Software::Ollama) => {
                let short = |name: &str| name.trim_end_matches(":latest").to_lowercase();
                let is_it = |entry: &Value| entry["name"].as_str().map(short) == Some(short(model));
                size(&find(&self.running["models"], is_it)["context_length"])
            }
            Some(Software::LmStudio) => {
                let instances = items(&self.studio_model(model)["loaded_instances"]);
                instances.filter_map(|it| size(&it["config"]["context_length"])).min()
            }
            Some(Software::Vllm) | None => ["max_model_len", "context_length", "context_window"]
                .iter()
                .find_map(|field| size(&self.entry(model)[field])),
        }
    }
}

async fn post(transport: &Transport, path: &str, body: Value, limit: Duration) -> Value {
    let request = transport.post(transport.native_url(path), body.to_string().into_bytes());
    fetch(transport, request, limit).await.unwrap_or_default()
}

async fn fetch(
    transport: &Transport,
    request: RequestBuilder,
    limit: Duration,
) -> Result<Value, Failure> {
    let mut response = transport.send(request.timeout(limit), transport.endpoint.dialect()).await?;
    let mut body = Vec::new();
    let read = read_up_to(&mut response, MAX_ANSWER, &mut body).await;
    read.map_err(|error| transport.network_failure(error))?;
    serde_json::from_slice(&body).map_err(|_| not_an_api())
}

fn not_an_api() -> Failure {
    Failure {
        advice: Some("Check base_url: it usually ends in /v1."),
        ..Failure::new(Kind::Rejected, "the server's answer is not a list of models")
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn find(list: &Value, is_it: impl Fn(&Value) -> bool) -> &Value {
    items(list).find(|item| is_it(item)).unwrap_or(&Value::Null)
}

fn size(value: &Value) -> Option<u32> {
    value.as_u64()?.try_into().ok().filter(|size| *size > 0)
}

/// A number, or text such as `2.5B` or `360M`.
fn parameter_count(value: &Value) -> Option<f64> {
    let from_text = || {
        let scaled = |(unit, scale): (char, f64)| {
            Some(value.as_str()?.strip_suffix(unit)?.parse::<f64>().ok()? * scale)
        };
        [('M', 1e6), ('B', 1e9)].into_iter().find_map(scaled)
    };
    value.as_f64().or_else(from_text).filter(|count| *count > 0.0)
}
