//! The user's OpenAI-compatible embeddings endpoint.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use deepreef_memory_kit::hash;
use deepreef_sdk::http::{self, Request, SecretHeader};
use deepreef_sdk::{Failure, FailureKind, Result};
use serde::Deserialize;
use serde_json::json;

use crate::vectors::{Space, Vector};

/// Within the 512 tokens that small models take.
const INPUT_BYTES: usize = 1000;
/// How long an endpoint that could not be reached is left alone, so that not every call waits for it.
const REST: Duration = Duration::from_secs(60);

thread_local! {
    static UNREACHED: RefCell<Option<(Instant, Failure)>> = const { RefCell::new(None) };
}

#[derive(Deserialize)]
struct Settings {
    embeddings_url: Option<String>,
    embeddings_model: Option<String>,
}

#[derive(Deserialize)]
struct Answer {
    data: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

pub struct Endpoint {
    url: String,
    pub model: String,
}

impl Endpoint {
    pub fn configured() -> Result<Option<Self>> {
        let Settings { embeddings_url, embeddings_model } = deepreef_sdk::settings()?;
        match (embeddings_url, embeddings_model) {
            (Some(url), Some(model)) => Ok(Some(Self { url, model })),
            (None, None) => Ok(None),
            _ => Err(FailureKind::Failed.because(
                "[settings.memory-index] needs both embeddings_url and embeddings_model, or neither.",
            )),
        }
    }

    /// One vector for each text.
    pub fn embed(&self, texts: &[&str], patience: Duration) -> Result<(Space, Vec<Vector>)> {
        if let Some((_, failure)) =
            UNREACHED.with_borrow(Clone::clone).filter(|(since, _)| since.elapsed() < REST)
        {
            return Err(failure);
        }
        let (status, body) = self
            .post(texts, patience)
            .inspect_err(|failure| UNREACHED.set(Some((Instant::now(), failure.clone()))))?;
        let wrong = |what| FailureKind::Failed.because(format!("The endpoint answered {what}."));
        if status != 200 {
            return Err(wrong(format!("with status {status}")));
        }
        // The parser's error quotes the body, which could repeat a key from the URL.
        let Answer { mut data } = serde_json::from_slice(&body)
            .map_err(|_| wrong("with something other than embeddings".to_owned()))?;
        data.sort_by_key(|item| item.index);
        let dimensions = data.first().map_or(0, |item| item.embedding.len());
        let is_even = data.iter().all(|item| item.embedding.len() == dimensions);
        if data.len() != texts.len() || dimensions == 0 || !is_even {
            return Err(wrong("without one vector of the same length for each text".to_owned()));
        }
        let space = Space { model: hash(&self.model), dimensions: dimensions as u32 };
        Ok((space, data.iter().map(|item| Vector::new(&item.embedding)).collect()))
    }

    fn post(&self, texts: &[&str], patience: Duration) -> Result<(u16, Vec<u8>)> {
        let input: Vec<_> =
            texts.iter().map(|text| &text[..text.floor_char_boundary(INPUT_BYTES)]).collect();
        let started = Instant::now();
        let left_ms = || patience.saturating_sub(started.elapsed()).as_millis() as u32;
        let response = http::send(&Request {
            method: "POST".to_owned(),
            url: self.url.clone(),
            headers: vec![("content-type".to_owned(), "application/json".to_owned())],
            body: Some(json!({ "model": self.model, "input": input }).to_string().into_bytes()),
            secret: Some(SecretHeader {
                secret: "embeddings".to_owned(),
                header: "authorization".to_owned(),
                prefix: "Bearer ".to_owned(),
            }),
            timeout_ms: left_ms(),
        })?;
        let mut body = Vec::new();
        while let Some(part) = response.read(left_ms())? {
            if left_ms() == 0 {
                return Err(FailureKind::TimedOut.because("The endpoint did not answer in time."));
            }
            body.extend(part);
        }
        Ok((response.status(), body))
    }
}
