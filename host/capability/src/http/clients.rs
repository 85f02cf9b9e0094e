//! Connections that go only where they were allowed to.

use std::sync::{Arc, OnceLock};

use deepreef_protocol::ToolErrorKind;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{Client, ClientBuilder, Url, redirect};
use url::Host;

use super::address::is_public;
use crate::error::{Result, failed};

const PROXY_VARIABLES: [&str; 6] =
    ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"];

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
            // Behind a proxy a name need not resolve here.
            Some(Host::Domain(name)) => tokio::net::lookup_host((name, 0))
                .await
                .into_iter()
                .flatten()
                .map(|found| found.ip())
                .collect(),
            None => Vec::new(),
        };
        let is_private = !addresses.iter().copied().all(is_public);
        if is_private && !may_be_private {
            let host = url.host_str().unwrap_or_default();
            let advice = format!(
                "The user can allow it by name, with `host({host})` under permissions.allow."
            );
            return Err(ToolErrorKind::Denied
                .because(format!("{host} is a private or link-local address. {advice}")));
        }

        let has_proxy = PROXY_VARIABLES
            .iter()
            .any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()));
        let client = match (has_proxy && !is_private, may_be_private) {
            (true, _) => self.proxied.get_or_init(|| build(Client::builder())),
            (false, true) => self.direct.get_or_init(|| build(Client::builder().no_proxy())),
            (false, false) => self.guarded.get_or_init(|| {
                build(Client::builder().no_proxy().dns_resolver(Arc::new(PublicOnly)))
            }),
        };
        client.clone().map_err(failed)
    }
}

fn build(builder: ClientBuilder) -> Result<Client, String> {
    #[expect(deprecated, reason = "the other provider needs a C build that takes minutes")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let agent = concat!("deepreef/", env!("CARGO_PKG_VERSION"));
    builder
        .redirect(redirect::Policy::none())
        .user_agent(agent)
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
