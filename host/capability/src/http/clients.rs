//! Connections that go only where they were allowed to.

use std::fmt::Display;
use std::sync::{Arc, OnceLock};

use deepreef_protocol::{ToolError, ToolErrorKind, USER_AGENT};
use hyper_util::client::proxy::matcher::Matcher;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{Client, ClientBuilder, Url, redirect};
use url::Host;

use super::address::is_public;
use super::route::{self, Route};
use crate::error::{Result, failed};

/// Each is made when first needed, since loading the TLS roots takes a while.
#[derive(Default)]
pub struct Clients {
    /// Checks the very addresses that it connects to, so a name cannot change its answer in between.
    guarded: OnceLock<Result<Client, String>>,
    direct: OnceLock<Result<Client, String>>,
    proxied: OnceLock<Result<Client, String>>,
}

impl Clients {
    /// `may_be_private` when the user's config names the host.
    pub async fn for_url(&self, url: &Url, may_be_private: bool) -> Result<Client> {
        let addresses: Vec<_> = match url.host() {
            Some(Host::Ipv4(address)) => vec![address.into()],
            Some(Host::Ipv6(address)) => vec![address.into()],
            Some(Host::Domain(name)) => tokio::net::lookup_host((name, 0))
                .await
                .into_iter()
                .flatten()
                .map(|found| found.ip())
                .collect(),
            None => Vec::new(),
        };
        // The same reading of the environment as the client's own, `NO_PROXY` included.
        let origin = url.origin().ascii_serialization().parse::<http::Uri>().map_err(failed)?;
        let has_proxy = Matcher::from_env().intercept(&origin).is_some();
        let route = route::choose(url, &addresses, may_be_private, has_proxy)
            .map_err(|why| refusal(url, why))?;
        let client = match route {
            Route::Proxied => self.proxied.get_or_init(|| build(Client::builder())),
            Route::Direct => self.direct.get_or_init(|| build(Client::builder().no_proxy())),
            Route::Guarded => self.guarded.get_or_init(|| {
                build(Client::builder().no_proxy().dns_resolver(Arc::new(PublicOnly)))
            }),
        };
        client.clone().map_err(failed)
    }
}

fn refusal(url: &Url, why: impl Display) -> ToolError {
    let host = url.host_str().unwrap_or_default();
    let port = url.port_or_known_default().unwrap_or_default();
    ToolErrorKind::Denied.because(format!(
        "{host} {why}. The user can allow it by name, with `host({host}:{port})` under \
         permissions.allow."
    ))
}

fn build(builder: ClientBuilder) -> Result<Client, String> {
    builder
        .redirect(redirect::Policy::none())
        .user_agent(USER_AGENT)
        .build()
        .map_err(|error| error.to_string())
}

struct PublicOnly;

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str().to_owned(), 0)).await?;
            Ok(Box::new(found.filter(|address| is_public(address.ip()))) as Addrs)
        })
    }
}
