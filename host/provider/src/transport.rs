//! HTTP to one endpoint. The key is attached here, and taken out of every error here.

use std::error::Error;
use std::io::{self, ErrorKind};
use std::time::Duration;

use deepreef_protocol::{ModelError, ModelErrorKind as Kind, USER_AGENT, causes, root_cause};
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue, LOCATION, RETRY_AFTER};
use reqwest::{RequestBuilder, Response, redirect};
use url::{Host, Url};

use crate::failure::{Failure, Remedy};
use crate::{Dialect, Endpoint};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const ERROR_BODY_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_ERROR_BODY: usize = 64 << 10;
const MAX_CAUSE_CHARS: usize = 600;
const MAX_REDIRECTS: usize = 5;

pub struct Transport {
    http: reqwest::Client,
    pub endpoint: Endpoint,
}

impl Transport {
    pub fn new(endpoint: Endpoint) -> Result<Self, ModelError> {
        match http_client(&endpoint) {
            Ok(http) => Ok(Self { http, endpoint }),
            Err(failure) => Err(report(&endpoint, failure)),
        }
    }

    /// `path` under the base URL.
    pub fn api_url(&self, path: &str) -> Url {
        self.url_under(self.endpoint.base_url.path().trim_end_matches('/'), path)
    }

    /// `path` beside the base URL's `/v1`, where servers keep their own interfaces.
    pub fn native_url(&self, path: &str) -> Url {
        let base = self.endpoint.base_url.path().trim_end_matches('/');
        self.url_under(base.trim_end_matches("/v1"), path)
    }

    fn url_under(&self, base: &str, path: &str) -> Url {
        let mut url = self.endpoint.base_url.clone();
        url.set_path(&format!("{base}/{path}"));
        url
    }

    pub fn get(&self, url: Url) -> RequestBuilder {
        self.http.get(url)
    }

    pub fn post(&self, url: Url, json: Vec<u8>) -> RequestBuilder {
        self.http.post(url).header(CONTENT_TYPE, "application/json").body(json)
    }

    /// Gives a response only if its status is a success.
    pub async fn send(
        &self,
        request: RequestBuilder,
        dialect: &Dialect,
    ) -> Result<Response, Failure> {
        let mut response = request.send().await.map_err(|error| self.network_failure(error))?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let header = |name| Some(response.headers().get(name)?.to_str().ok()?.to_owned());
        if let Some(location) = header(LOCATION).filter(|_| status.is_redirection()) {
            return Err(Failure {
                advice: Some("If you trust that address, make it the base_url."),
                ..Failure::new(Kind::Rejected, format!("the server redirects to {location}"))
            });
        }
        let retry_after = header(RETRY_AFTER);
        let mut body = Vec::new();
        // The status is the news; a body that is slow or broken only explains it less.
        let reading = read_up_to(&mut response, MAX_ERROR_BODY, &mut body);
        let _ = tokio::time::timeout(ERROR_BODY_TIMEOUT, reading).await;
        let body = String::from_utf8_lossy(&body);
        Err(Failure::from_server(Some(status.as_u16()), retry_after.as_deref(), &body, dialect))
    }

    pub fn network_failure(&self, error: reqwest::Error) -> Failure {
        let origin = self.endpoint.base_url.origin().ascii_serialization();
        let is_connect = error.is_connect();
        let error = error.without_url();
        let root = root_cause(&error);
        if !is_connect {
            return Failure::passing(format!("the connection to {origin} failed: {root}"));
        }
        let failure = Failure::passing(format!("cannot connect to {origin}: {root}"));
        match causes(&error)
            .find_map(|error| error.downcast_ref::<io::Error>())
            .map(io::Error::kind)
        {
            Some(ErrorKind::ConnectionRefused) => Failure {
                advice: Some("Start the server, or check base_url and your proxy variables."),
                remedy: Remedy::RetryAtMost(2),
                ..failure
            },
            _ if root.contains("certificate") || root.contains("corrupt message") => Failure {
                advice: Some("Check base_url's scheme; SSL_CERT_FILE names a private authority."),
                ..Failure::new(Kind::Rejected, failure.cause)
            },
            _ => failure,
        }
    }
}

/// Reads a body until it ends or passes `limit`.
pub async fn read_up_to(
    response: &mut Response,
    limit: usize,
    body: &mut Vec<u8>,
) -> reqwest::Result<()> {
    while body.len() <= limit
        && let Some(bytes) = response.chunk().await?
    {
        body.extend_from_slice(&bytes);
    }
    Ok(())
}

/// A cause that is fit to show: one short line without the key.
pub fn presentable(endpoint: &Endpoint, cause: &str) -> String {
    // Redacted before it is cut, or the cut could leave half a key that no longer matches.
    let cause = endpoint.key.as_ref().map_or(cause.into(), |key| key.redact(cause));
    let words = cause.split(|c: char| c.is_whitespace() || c.is_control());
    let mut line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    if let Some((cut, _)) = line.char_indices().nth(MAX_CAUSE_CHARS) {
        line.replace_range(cut.., "…");
    }
    line
}

pub fn report(endpoint: &Endpoint, failure: Failure) -> ModelError {
    let cause = presentable(endpoint, &failure.cause);
    let advice = match failure.kind {
        Kind::BadKey => {
            let state = if endpoint.key.is_some() { "Check the key" } else { "No key was given" };
            let hint = endpoint.key_hint.as_deref().unwrap_or("run `deepreef login`");
            format!(" {state}: {hint}.")
        }
        Kind::OutOfMoney => " The account is out of money: add credit, or change provider.".into(),
        _ => failure.advice.map(|advice| format!(" {advice}")).unwrap_or_default(),
    };
    let message = format!("{}: {}.{advice}", endpoint.id, cause.trim_end_matches('.'));
    ModelError { kind: failure.kind, message }
}

fn http_client(endpoint: &Endpoint) -> Result<reqwest::Client, Failure> {
    let url = &endpoint.base_url;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(Failure::new(Kind::Rejected, "base_url must begin with http:// or https://"));
    }
    let mut headers = HeaderMap::new();
    if let Some(key) = &endpoint.key {
        let mut value =
            HeaderValue::try_from(format!("Bearer {}", key.expose())).map_err(|_| {
                Failure::new(Kind::BadKey, "the key holds a character that is not printable ASCII")
            })?;
        value.set_sensitive(true);
        headers.insert(AUTHORIZATION, value);
    }
    let mut builder = reqwest::Client::builder()
        .user_agent(USER_AGENT)
        .default_headers(headers)
        .connect_timeout(CONNECT_TIMEOUT)
        .tcp_nodelay(true)
        .redirect(same_origin_redirects(url));
    if is_loopback(url) {
        builder = builder.no_proxy();
    }
    if url.scheme() == "http" && (is_loopback(url) || !has_tls_proxy()) {
        // Loading the system's roots takes longer than the rest of start-up.
        builder = builder.tls_certs_only([]);
    }
    builder.build().map_err(|error| {
        let cause = error.source().unwrap_or(&error);
        Failure::new(Kind::Rejected, format!("cannot set up HTTP: {cause}"))
    })
}

/// Neither the key nor the user's code may follow a redirect to another origin.
fn same_origin_redirects(base_url: &Url) -> redirect::Policy {
    let origin = base_url.origin();
    redirect::Policy::custom(move |attempt| {
        let keeps_body = matches!(attempt.status().as_u16(), 307 | 308);
        let is_ours = attempt.url().origin() == origin;
        if keeps_body && is_ours && attempt.previous().len() <= MAX_REDIRECTS {
            attempt.follow()
        } else {
            attempt.stop()
        }
    })
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_loopback() || address.is_unspecified(),
        None => false,
    }
}

fn has_tls_proxy() -> bool {
    ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"]
        .iter()
        .any(|name| std::env::var(name).is_ok_and(|proxy| proxy.starts_with("https:")))
}
