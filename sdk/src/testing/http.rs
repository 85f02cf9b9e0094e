//! `http` in a test: the manifest's checks, and then a scripted response.

use std::cell::RefCell;

use super::manifest::require;
use super::state::{State, failed, with};
use crate::http::Request;
use crate::{FailureKind, Result};

/// What a server answered. Dropping it closes the connection.
#[derive(Debug)]
pub struct Response {
    url: String,
    status: u16,
    headers: Vec<(String, String)>,
    body: RefCell<Vec<u8>>,
}

pub fn scripted(url: &str, status: u16, headers: &[(&str, &str)], body: Vec<u8>) -> Response {
    let headers = headers.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    Response { url: url.to_owned(), status, headers, body: body.into() }
}

impl Response {
    /// Such as 200. An error status is a response like any other.
    pub fn status(&self) -> u16 {
        self.status
    }

    /// After redirects.
    pub fn url(&self) -> String {
        self.url.clone()
    }

    /// The first header of that name, in any case.
    pub fn header(&self, name: &str) -> Option<String> {
        let found = self.headers.iter().find(|(other, _)| other.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.clone())
    }

    /// The next part of the body. Empty if the time runs out first, and `None` at the end.
    pub fn read(&self, _timeout_ms: u32) -> Result<Option<Vec<u8>>> {
        Ok(Some(self.body.take()).filter(|part| !part.is_empty()))
    }
}

/// Returns once the response's headers have come.
pub fn send(request: &Request) -> Result<Response> {
    exchange(with(|state| admit(state, request.clone()))?)
}

fn admit(state: &State, mut request: Request) -> Result<Request> {
    let needs = &state.manifest.http;
    let invalid =
        || FailureKind::InvalidArguments.because("Only http and https URLs can be fetched.");
    let target = origin(&request.url).ok_or_else(invalid)?;
    let is_target = |url: &str| origin(url).as_ref() == Some(&target);

    if let Some(name) = request.secret.as_ref().map(|header| &header.secret) {
        let line = format!("`secrets = [{name:?}]` under [http]");
        require(needs.secrets.contains(name), &format!("use the secret {name}"), &line)?;
        if !state.secrets.get(name).is_some_and(|origin| is_target(origin)) {
            request.secret = None;
        }
    }
    let mut configured =
        needs.origin_settings.iter().filter_map(|key| state.settings[key].as_str());
    if request.secret.is_none() && !configured.any(is_target) {
        state.manifest.check_host(&target.0)?;
    }
    Ok(request)
}

pub fn exchange(request: Request) -> Result<Response> {
    with(|state| {
        let found = state.responses.iter().position(|response| response.url == request.url);
        let response = found.map(|index| state.responses.remove(index));
        let response =
            response.ok_or_else(|| failed(format!("The test has no response for {}", request.url)));
        state.requests.push(request);
        response
    })
}

/// The host, the port, and whether it is HTTPS.
fn origin(url: &str) -> Option<(String, u16, bool)> {
    let url = url.to_lowercase();
    let (scheme, rest) = url.split_once("://")?;
    let usual_port = match scheme {
        "http" => 80,
        "https" => 443,
        _ => return None,
    };
    let authority = rest.split(['/', '\\', '?', '#']).next()?.rsplit('@').next()?;
    let with_port =
        authority.rsplit_once(':').and_then(|(host, port)| Some((host, port.parse().ok()?)));
    let (host, port) = with_port.unwrap_or((authority, usual_port));
    Some((host.to_owned(), port, scheme == "https"))
}
