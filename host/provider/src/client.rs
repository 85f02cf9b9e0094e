//! The [`Model`] that the engine talks to: settles what the model is, and when to ask again.

use std::time::{Duration, SystemTime};

use deepreef_protocol::{
    BoxFuture, Harness, Model, ModelError, ModelErrorKind as Kind, ModelProfile, Reply, Request,
    StreamUpdate, Usage,
};
use parking_lot::Mutex;
use reqwest::Response;
use reqwest::header::SERVER;

use crate::dialect::Software;
use crate::discovery::{Facts, discover};
use crate::exchange::{Patience, read_reply};
use crate::failure::{Failure, Remedy};
use crate::overflow::OverflowWatch;
use crate::reply::{Assembler, OnUpdate};
use crate::request::Format;
use crate::transport::{Transport, presentable, report};
use crate::workaround::{Workaround, Workarounds};
use crate::{Dialect, Hosting, KnownModel, Prices, Settings};

/// Servers count the cap against the window, and some models' own is as large as the window.
const LARGEST_DEFAULT_OUTPUT: u32 = 65_536;
/// A model with fewer parameters than this writes code far better than it drives tools.
const SMALL_MODEL: f64 = 5e9;
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(300);

pub struct Client {
    transport: Transport,
    settings: Settings,
    dialect: &'static Dialect,
    known: Option<&'static KnownModel>,
    profile: ModelProfile,
    learned: Mutex<Learned>,
}

/// What earlier requests showed about the server.
struct Learned {
    workarounds: Workarounds,
    overflow: OverflowWatch,
    probed: bool,
}

impl Client {
    /// Asks the server about the model only if the window is unknown or the preset is a local one.
    pub async fn connect(settings: Settings) -> Result<Self, ModelError> {
        let endpoint = &settings.endpoint;
        let own_preset = endpoint.own_preset();
        if endpoint.key.is_none() && own_preset.is_some_and(|preset| preset.needs_key) {
            return Err(report(endpoint, Failure::new(Kind::BadKey, "this provider needs a key")));
        }
        let transport = Transport::new(endpoint.clone())?;
        let known = endpoint.preset.and_then(|preset| preset.model(&settings.model));
        let stated_window = settings.context_window.or(known.and_then(|it| it.context_window));
        let probed = stated_window.is_none()
            || own_preset.is_some_and(|preset| preset.hosting == Hosting::Local);
        let facts =
            if probed { discover(&transport, &settings.model).await } else { Facts::default() };

        let dialect = facts.software.map_or(endpoint.dialect(), Software::dialect);
        let usual_harness = match known {
            Some(known) => known.harness,
            None if facts.parameters.is_some_and(|count| count < SMALL_MODEL) => Harness::Guided,
            None if facts.drops_tools => Harness::Strict,
            None => Harness::Normal,
        };
        let usual_output = known.and_then(|known| known.max_output);
        let profile = ModelProfile {
            name: format!("{}/{}", endpoint.id, settings.model),
            context_window: least(stated_window, facts.window),
            max_output: settings.max_output.or(usual_output.map(|n| n.min(LARGEST_DEFAULT_OUTPUT))),
            takes_images: !facts.refuses_images && known.is_none_or(|known| known.takes_images),
            harness: settings.harness.unwrap_or(usual_harness),
            takes_prefill: dialect.prefill.is_some(),
            window_advice: dialect.software.map(|software| software.window_advice().to_owned()),
        };
        let mut workarounds = Workarounds::default();
        if facts.drops_tools || (profile.harness == Harness::Strict && dialect.schemas) {
            workarounds.add(Workaround::PromptedTools);
        }
        let overflow = OverflowWatch::new(dialect.silent_overflow, profile.context_window);
        let learned = Mutex::new(Learned { workarounds, overflow, probed });
        Ok(Self { transport, settings, dialect, known, profile, learned })
    }

    async fn complete_with_retries(
        &self,
        request: Request<'_>,
        on_update: OnUpdate<'_>,
    ) -> Result<Reply, Failure> {
        self.learned.lock().overflow.before(&request)?;
        let mut retries = 0;
        let mut workarounds = self.learned.lock().workarounds;
        loop {
            let mut failure = match self.attempt(request, workarounds, on_update).await {
                Ok(reply) => {
                    // Kept only now, since an error may name a field that is not at fault.
                    self.learned.lock().workarounds = workarounds;
                    return Ok(reply);
                }
                Err(failure) => failure,
            };
            let max_retries = self.settings.max_retries;
            let delay = match failure.remedy {
                Remedy::Apply(workaround) if !workarounds.has(workaround) => {
                    tracing::debug!(?workaround, "changing the request to suit the server");
                    workarounds.add(workaround);
                    continue;
                }
                Remedy::Retry(Some(delay)) if delay > LONGEST_RETRY_AFTER => {
                    failure.cause += &format!(" (try again in {} s)", delay.as_secs());
                    return Err(failure);
                }
                Remedy::Retry(delay) if retries < max_retries => {
                    delay.unwrap_or_else(|| backoff(retries))
                }
                Remedy::RetryAtMost(most) if retries < most.min(max_retries) => backoff(retries),
                _ => return Err(failure),
            };
            retries += 1;
            let cause = presentable(&self.settings.endpoint, &failure.cause);
            on_update(StreamUpdate::Retrying { attempt: retries, delay, cause });
            tokio::time::sleep(delay).await;
        }
    }

    async fn attempt(
        &self,
        request: Request<'_>,
        workarounds: Workarounds,
        on_update: OnUpdate<'_>,
    ) -> Result<Reply, Failure> {
        let thinking = self.known.and_then(|known| known.thinking).unwrap_or(self.dialect.thinking);
        let format = Format {
            model: &self.settings.model,
            dialect: self.dialect,
            thinking: thinking.at(self.settings.thinking),
            takes_images: self.profile.takes_images,
            workarounds,
        };
        let body = format.body(&request, least(request.max_output, self.profile.max_output));
        tracing::trace!(target: "deepreef::request", body = %String::from_utf8_lossy(&body));

        let post = self.transport.post(self.transport.api_url("chat/completions"), body);
        let mut patience = Patience::new(self.settings.idle_timeout);
        let response = patience.wait(self.transport.send(post, self.dialect), on_update).await??;
        let prompted = workarounds.has(Workaround::PromptedTools);
        if !prompted && !request.offered.is_empty() && self.dropped_tools(&response).await {
            self.learned.lock().workarounds.add(Workaround::PromptedTools);
            let remedy = Remedy::Apply(Workaround::PromptedTools);
            return Err(Failure { remedy, ..Failure::new(Kind::Rejected, "tools were dropped") });
        }
        let assembler = Assembler::new(request, self.dialect, self.profile.harness, prompted);
        let mut reply =
            read_reply(&self.transport, response, assembler, patience, on_update).await?;
        self.learned.lock().overflow.after(&request, &reply)?;
        if let Some(usage) = &mut reply.usage {
            usage.cost = self.cost(usage);
        }
        Ok(reply)
    }

    /// A configured window spares the probe at start-up, so llama.cpp, which drops `tools`
    /// without a word when the template has none, is first recognised by its response.
    async fn dropped_tools(&self, response: &Response) -> bool {
        let is_llama_cpp = response.headers().get(SERVER).is_some_and(|name| name == "llama.cpp");
        let ask = is_llama_cpp && !std::mem::replace(&mut self.learned.lock().probed, true);
        ask && discover(&self.transport, &self.settings.model).await.drops_tools
    }

    /// By the user's prices, else the server's own bill, else the preset's prices.
    fn cost(&self, usage: &Usage) -> Option<f64> {
        let listed = match self.known {
            Some(known) => known.prices.map(|it| it.at(SystemTime::now(), known.peak_hours)),
            None => self.dialect.software.map(|_| Prices::FREE),
        };
        let by = |prices: Option<Prices>| prices.map(|prices| prices.cost(usage));
        by(self.settings.prices).or(usage.cost).or(by(listed))
    }
}

impl Model for Client {
    fn profile(&self) -> &ModelProfile {
        &self.profile
    }

    fn complete<'a>(
        &'a self,
        request: Request<'a>,
        on_update: &'a mut (dyn FnMut(StreamUpdate) + Send),
    ) -> BoxFuture<'a, Result<Reply, ModelError>> {
        Box::pin(async move {
            self.complete_with_retries(request, on_update).await.map_err(|mut failure| {
                if let Kind::ContextOverflow { .. } = failure.kind {
                    failure.advice = self.dialect.software.map(Software::window_advice);
                }
                report(&self.settings.endpoint, failure)
            })
        })
    }
}

/// Doubles with each retry, less up to a quarter so that clients do not return in step.
fn backoff(retries: u32) -> Duration {
    let delay = FIRST_BACKOFF.saturating_mul(2u32.saturating_pow(retries)).min(LONGEST_BACKOFF);
    delay.mul_f64(1.0 - fastrand::f64() / 4.0)
}

fn least(a: Option<u32>, b: Option<u32>) -> Option<u32> {
    a.into_iter().chain(b).min()
}
