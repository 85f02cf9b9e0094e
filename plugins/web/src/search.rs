//! `web_search`, through the service that the user chose.

use std::fmt;

use deepreef_sdk::http::SecretHeader;
use deepreef_sdk::{Failure, FailureKind, Result, tool};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::{download, markdown};

const RESULTS: usize = 8;
const TEXT_BYTES: usize = 400;
const URL_BYTES: usize = 2_000;
const BRAVE_URL: &str = "https://api.search.brave.com";

#[derive(Deserialize, JsonSchema)]
pub struct Search {
    query: String,
}

/// Search the web. Gives titles, addresses and excerpts.
#[tool(read_only)]
pub fn web_search(Search { query }: Search) -> Result<String> {
    if query.trim().is_empty() {
        return Err(FailureKind::InvalidArguments.because("query is empty."));
    }
    let service = Service::configured()?;
    let answer = service.ask(&query)?;
    let (results, excerpt) = match service.engine {
        Engine::Searxng => (&answer["results"], "content"),
        Engine::Brave => (&answer["web"]["results"], "description"),
    };
    let mut entries = Vec::new();
    for result in results.as_array().into_iter().flatten().take(RESULTS) {
        let field = |name: &str| result[name].as_str().unwrap_or_default();
        let (title, excerpt) = (service.line(field("title"))?, service.line(field(excerpt))?);
        let url = field("url");
        entries.push(format!("{title}\n{}\n{excerpt}", &url[..url.floor_char_boundary(URL_BYTES)]));
    }
    Ok(if entries.is_empty() { "No results.".to_owned() } else { entries.join("\n\n") })
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Engine {
    Searxng,
    Brave,
}

#[derive(Deserialize)]
struct Settings {
    search: Option<Engine>,
    search_url: Option<String>,
}

pub struct Service {
    engine: Engine,
    /// It may hold a password or a key, so no result or error quotes it.
    url: String,
}

impl Service {
    pub fn configured() -> Result<Self> {
        let Settings { search, search_url } = deepreef_sdk::settings()?;
        match (search, search_url) {
            (Some(engine), Some(url)) => Ok(Self { engine, url }),
            (Some(engine @ Engine::Brave), None) => Ok(Self { engine, url: BRAVE_URL.to_owned() }),
            _ => Err(FailureKind::Failed.because(
                "No search service is set up. Under [settings.web] in the config, the user can set \
                 search = \"searxng\" with a search_url, or search = \"brave\" with a key in \
                 [secrets.brave].",
            )),
        }
    }

    fn ask(&self, query: &str) -> Result<Value> {
        let (base, parameters) = self.url.split_once('?').unwrap_or((&self.url, ""));
        let (base, query) =
            (base.trim_end_matches('/'), utf8_percent_encode(query, NON_ALPHANUMERIC));
        let (mut url, secret) = match self.engine {
            Engine::Searxng => (format!("{base}/search?format=json&q={query}"), None),
            Engine::Brave => (
                format!("{base}/res/v1/web/search?text_decorations=false&q={query}"),
                Some(SecretHeader {
                    secret: "brave".to_owned(),
                    header: "x-subscription-token".to_owned(),
                    prefix: String::new(),
                }),
            ),
        };
        if !parameters.is_empty() {
            url.extend(["&", parameters]);
        }
        let response = download::get(url, "application/json", secret)?;
        if response.status() != 200 {
            return Err(self.refusal(response.status()));
        }
        serde_json::from_str(&download::read(&response)?.text).map_err(|error| {
            FailureKind::Failed
                .because(format!("The search service did not answer in JSON: {error}."))
        })
    }

    /// Without the body, which could repeat the key.
    fn refusal(&self, status: u16) -> Failure {
        let advice = match (self.engine, status) {
            (_, 429) => " Too many searches: wait before the next.",
            (Engine::Searxng, 403) => " Its settings.yml must list `json` under search.formats.",
            (Engine::Brave, 401 | 403 | 422) => {
                " It needs a valid key: [secrets.brave] in the config, with `env` and this `origin`."
            }
            _ => "",
        };
        FailureKind::Failed.because(format!("The search service answered {status}.{advice}"))
    }

    fn line(&self, text: &str) -> Result<String> {
        let text = match self.engine {
            Engine::Searxng => text.to_owned(),
            Engine::Brave => markdown::from_html(text)?,
        };
        let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
        Ok(line[..line.floor_char_boundary(TEXT_BYTES)].to_owned())
    }
}

impl fmt::Display for Service {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let url = match self.url.contains(['@', '?', '#']) {
            true => "your search_url (not shown, since it may hold a secret)",
            false => self.url.as_str(),
        };
        match self.engine {
            Engine::Searxng => write!(formatter, "SearXNG at {url}"),
            Engine::Brave => write!(formatter, "Brave at {url}, with [secrets.brave]"),
        }
    }
}
