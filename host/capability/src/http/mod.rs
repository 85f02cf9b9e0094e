//! HTTP for plugins. Each hop of a request passes the gate, and secrets are attached here.

mod address;
mod clients;
mod route;

use std::time::{Duration, Instant};

use deepreef_permission::Effect;
use deepreef_protocol::{Action, Secret, Subject, ToolError, ToolErrorKind, root_cause};
use reqwest::header::LOCATION;
use reqwest::{Method, StatusCode, Url};
use url::Origin;

pub(crate) use clients::Clients;

use crate::Call;
use crate::error::{Result, failed};
use crate::gate::Permit;

const REDIRECTS: usize = 10;

pub struct HttpRequest {
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Option<Vec<u8>>,
    pub timeout: Duration,
}

/// An origin that the user's own config names, which needs no asking.
#[derive(Clone)]
pub struct NamedOrigin {
    pub origin: Origin,
    /// Headers for this origin alone.
    pub secrets: Vec<(String, Secret)>,
}

impl NamedOrigin {
    /// `None` if `url` is not one.
    pub fn new(url: &str, secrets: Vec<(String, Secret)>) -> Option<Self> {
        Some(Self { origin: Url::parse(url).ok()?.origin(), secrets })
    }
}

pub struct Response(reqwest::Response);

impl Call {
    pub async fn send(&self, request: HttpRequest, named: &[NamedOrigin]) -> Result<Response> {
        self.follow(request, named, None).await
    }

    /// With `permit`, the named origins have passed the gate already, and no other may be reached.
    pub(crate) async fn follow(
        &self,
        request: HttpRequest,
        mut named: &[NamedOrigin],
        permit: Option<&Permit>,
    ) -> Result<Response> {
        let HttpRequest { method, url, mut headers, mut body, mut timeout } = request;
        let mut method: Method =
            method.parse().map_err(|_| invalid(format!("{method:?} is not an HTTP method.")))?;
        let mut url =
            Url::parse(&url).map_err(|error| invalid(format!("That is not a URL: {error}.")))?;
        // The gate judged the URL's host, so no header may name another.
        headers.retain(|(name, _)| !name.eq_ignore_ascii_case("host"));
        let _paused = self.pause();

        for _ in 0..=REDIRECTS {
            let own: Vec<_> = named.iter().filter(|named| named.origin == url.origin()).collect();
            let may_be_private = self.admit(&url, !own.is_empty(), permit).await?;
            let hop = async {
                let client = self.world.clients.for_url(&url, may_be_private).await?;
                let mut hop = client.request(method.clone(), url.clone());
                for (name, value) in &headers {
                    hop = hop.header(name, value);
                }
                for (name, value) in own.iter().flat_map(|named| &named.secrets) {
                    hop = hop.header(name, value.expose());
                }
                hop.body(body.clone().unwrap_or_default()).send().await.map_err(broken)
            };
            // Lookups and redirects share the one limit. The user's time to answer is not counted.
            let started = Instant::now();
            let response = self.within(timeout, hop).await.ok_or_else(|| {
                ToolErrorKind::TimedOut.because("The server did not answer in time.")
            })??;
            timeout = timeout.saturating_sub(started.elapsed());

            let location =
                response.headers().get(LOCATION).filter(|_| response.status().is_redirection());
            let location = location.map(|location| String::from_utf8_lossy(location.as_bytes()));
            let Some(next) = location.and_then(|location| url.join(&location).ok()) else {
                return Ok(Response(response));
            };
            if ![StatusCode::TEMPORARY_REDIRECT, StatusCode::PERMANENT_REDIRECT]
                .contains(&response.status())
            {
                (method, body) = (Method::GET, None);
            }
            if next.origin() != url.origin() {
                // Another origin chooses the path from here on, so it may not borrow a name or a secret.
                named = &[];
                headers.retain(|(name, _)| {
                    !["authorization", "cookie"].contains(&name.to_lowercase().as_str())
                });
            }
            url = next;
        }
        Err(failed(format!("It redirects more than {REDIRECTS} times.")))
    }

    /// Passes one hop through the gate, and says whether its address may be a private one.
    async fn admit(&self, url: &Url, is_named: bool, permit: Option<&Permit>) -> Result<bool> {
        let host = url.host_str().filter(|_| matches!(url.scheme(), "http" | "https"));
        let host =
            host.ok_or_else(|| invalid("Only http and https URLs can be fetched.".to_owned()))?;
        let port = url.port_or_known_default().unwrap_or_default();
        match permit {
            Some(_) if is_named => {}
            Some(_) => {
                return Err(ToolErrorKind::Denied
                    .because(format!("It redirects to {host}, which was not declared.")));
            }
            // Before the name is looked up, since a lookup can carry data out too.
            None => {
                let plain = url.origin().ascii_serialization() + url.path();
                // An approval is logged, and a URL from the user's settings may hold their key.
                let subject =
                    || Subject::Url { url: if is_named { plain.clone() } else { url.to_string() } };
                let permit =
                    self.permit(Effect::Host { name: host, port, is_named }, subject).await?;
                self.record(&permit, Action::Fetched { url: plain });
            }
        }
        Ok(is_named || self.world.gate.policy().names_host(host, port))
    }

    /// The next part of the body. Empty if the time runs out first, and `None` at the end.
    pub async fn read_body(
        &self,
        response: &mut Response,
        timeout: Duration,
    ) -> Result<Option<Vec<u8>>> {
        match self.within(timeout, response.0.chunk()).await {
            Some(chunk) => Ok(chunk.map_err(broken)?.map(Into::into)),
            None => Ok(Some(Vec::new())),
        }
    }
}

impl Response {
    pub fn status(&self) -> u16 {
        self.0.status().as_u16()
    }

    pub fn url(&self) -> String {
        self.0.url().to_string()
    }

    pub fn headers(&self) -> impl Iterator<Item = (String, String)> {
        let names = self.0.headers().keys();
        names.filter_map(|name| Some((name.to_string(), self.header(name.as_str())?)))
    }

    pub fn header(&self, name: &str) -> Option<String> {
        Some(String::from_utf8_lossy(self.0.headers().get(name)?.as_bytes()).into_owned())
    }
}

fn invalid(message: String) -> ToolError {
    ToolErrorKind::InvalidArguments.because(message)
}

/// Without the URL, which may hold a secret.
fn broken(error: reqwest::Error) -> ToolError {
    failed(format!("The request failed: {}.", root_cause(&error.without_url())))
}
