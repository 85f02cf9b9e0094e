//! The address rule: how a request may travel, given where its host is.
//!
//! A name can resolve to one address when it is checked and to another when it is used. Without a
//! proxy, the connection's own lookup is checked. A proxy's cannot be, so there the rule rests on
//! TLS: a private server has no certificate for a stranger's name, and is sent no request.

use std::net::IpAddr;

use reqwest::Url;

use super::address::is_public;

#[derive(Debug, PartialEq)]
pub enum Route {
    /// Straight there, and to public addresses alone.
    Guarded,
    Direct,
    Proxied,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("is a private or link-local address")]
    Private,
    #[error("is a name that only the proxy can resolve, so it may be a private address")]
    Unresolved,
    #[error("could be a private address to the proxy, which only https would show")]
    Unencrypted,
}

/// `addresses` are the host's as seen from here. `is_named` when the user's config names it.
pub fn choose(
    url: &Url,
    addresses: &[IpAddr],
    is_named: bool,
    has_proxy: bool,
) -> Result<Route, Refusal> {
    let is_private = !addresses.iter().copied().all(is_public);
    match (is_named, has_proxy) {
        (true, true) if !is_private => Ok(Route::Proxied),
        (true, _) => Ok(Route::Direct),
        (false, _) if is_private => Err(Refusal::Private),
        (false, false) => Ok(Route::Guarded),
        (false, true) if addresses.is_empty() => Err(Refusal::Unresolved),
        (false, true) if url.scheme() != "https" && url.domain().is_some() => {
            Err(Refusal::Unencrypted)
        }
        (false, true) => Ok(Route::Proxied),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_that_is_not_named_goes_no_way_that_could_end_at_a_private_address() {
        use {Refusal::*, Route::*};
        for (url, addresses, unnamed, named) in [
            ("https://a.test", "1.2.3.4", [Ok(Guarded), Ok(Proxied)], [Direct, Proxied]),
            ("http://a.test", "1.2.3.4", [Ok(Guarded), Err(Unencrypted)], [Direct, Proxied]),
            ("http://1.2.3.4", "1.2.3.4", [Ok(Guarded), Ok(Proxied)], [Direct, Proxied]),
            ("https://a.test", "", [Ok(Guarded), Err(Unresolved)], [Direct, Proxied]),
            ("https://a.test", "1.2.3.4 10.0.0.1", [Err(Private), Err(Private)], [Direct, Direct]),
        ] {
            let addresses = addresses.split_whitespace().map(|it| it.parse().unwrap());
            let (url, addresses) = (url.parse().unwrap(), Vec::from_iter(addresses));
            let routes = |is_named| [false, true].map(|it| choose(&url, &addresses, is_named, it));
            assert_eq!([routes(false), routes(true)], [unnamed, named.map(Ok)], "{url}");
        }
    }
}
