//! Sorts what went wrong by what can be done about it.
//!
//! A status code alone misleads: providers report an empty account as 400, 401, 402 and 429, and
//! a template's refusal as 500. So the words of the body come first.

use std::time::{Duration, SystemTime};

use deepreef_protocol::ModelErrorKind as Kind;
use serde_json::Value;

use crate::Dialect;
use crate::workaround::Workaround;

const OUT_OF_MONEY: &[&str] = &[
    "creditserror",
    "monthlylimiterror",
    "arrearage",
    "exceeded_current_quota_error",
    "insufficient balance",
    "insufficient credits",
    "quota exhausted",
];
const RATE_LIMIT: &[&str] = &["rate limit", "rate_limit", "too many requests", "overloaded"];
const OVERFLOW: &[&str] = &[
    "maximum context length is",
    "exceeds the context window",
    "context_length_exceeded",
    "exceeds the model's context window",
    "range of input length should be",
    "exceeded model token limit",
    "input token length too long",
    "prompt too long",
    "prompt exceeds max length",
    "exceed_context_size_error",
    "exceeds the available context size",
    "prompt is longer than the context length",
    "greater than the context length",
    "trying to keep the first",
    "context size has been exceeded",
];
/// What an overflow message says just before the size of the window.
const BEFORE_WINDOW: &[&str] = &[
    "\"n_ctx\":",
    "maximum context length is",
    "input length should be [1,",
    "model token limit:",
    "context length of only",
];
/// Refusals that come with a status that would suggest a retry or another key.
const FINAL: &[&str] = &[
    "system message must be at the beginning",
    "no user query found",
    "jinja exception",
    "freetiererror",
    "modelerror",
];
const ZAI_OUT_OF_MONEY: u64 = 1113;
const ZAI_OVERFLOW: u64 = 1261;

/// One attempt that gave no reply.
#[derive(Debug)]
pub struct Failure {
    pub kind: Kind,
    /// May hold anything that the server said, the key included.
    pub cause: String,
    pub advice: Option<&'static str>,
    pub remedy: Remedy,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Remedy {
    None,
    /// Try again, after the server's own delay if it named one.
    Retry(Option<Duration>),
    /// Try again, but no more often than this: waiting seldom helps.
    RetryAtMost(u32),
    Apply(Workaround),
}

impl Failure {
    pub fn new(kind: Kind, cause: impl Into<String>) -> Self {
        Self { kind, cause: cause.into(), advice: None, remedy: Remedy::None }
    }

    pub fn passing(cause: impl Into<String>) -> Self {
        Self { remedy: Remedy::Retry(None), ..Self::new(Kind::Unavailable, cause) }
    }

    /// The same fault after part of the reply arrived, when it is too late to ask again.
    pub fn midway(self) -> Self {
        match self.kind {
            Kind::Unavailable => {
                Self::new(Kind::Interrupted, format!("the reply broke off: {}", self.cause))
            }
            _ => Self { remedy: Remedy::None, ..self },
        }
    }

    /// Reads an error body. `status` is `None` for an error inside a stream that began well.
    pub fn from_server(
        status: Option<u16>,
        retry_after: Option<&str>,
        body: &str,
        dialect: &Dialect,
    ) -> Self {
        let body = body.trim().trim_start_matches("data:");
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let error = json.get("error").unwrap_or(&json);
        let code = error["code"].as_u64().or_else(|| error["code"].as_str()?.parse().ok());
        let said = explanation(error).unwrap_or_else(|| body.to_owned());
        // The explanation is searched as well, since the body may spell it with escapes.
        let text = format!("{said} {body}").to_lowercase();
        let has = |signs: &[&str]| signs.iter().any(|sign| text.contains(sign));
        let cause = match status {
            Some(status) if said.is_empty() => format!("HTTP {status}"),
            Some(status) => format!("HTTP {status}: {said}"),
            None => said,
        };
        let status = status.map(u64::from).or(code.filter(|code| (400..600).contains(code)));
        let delay = retry_after.and_then(parse_retry_after);

        let out_of_money = has(OUT_OF_MONEY)
            || code == Some(ZAI_OUT_OF_MONEY)
            || (has(&["insufficient_quota"]) && !dialect.quota_is_throttle);
        let retry = |cause| Self { remedy: Remedy::Retry(delay), ..Self::passing(cause) };
        match status {
            Some(402) if delay.is_some() => retry(cause),
            _ if out_of_money || status == Some(402) => Self::new(Kind::OutOfMoney, cause),
            _ if has(RATE_LIMIT) || status == Some(429) => retry(cause),
            _ if has(OVERFLOW) || code == Some(ZAI_OVERFLOW) => {
                Self::new(Kind::ContextOverflow { window: stated_window(&text) }, cause)
            }
            _ if let Some(workaround) = Workaround::answering(&text) => {
                Self { remedy: Remedy::Apply(workaround), ..Self::new(Kind::Rejected, cause) }
            }
            _ if has(FINAL) => Self::new(Kind::Rejected, cause),
            Some(401) => Self::new(Kind::BadKey, cause),
            Some(403) if has(&["key", "auth", "token"]) => Self::new(Kind::BadKey, cause),
            Some(404 | 410) => Self {
                advice: Some("Check base_url and the model's name; `deepreef models` lists them."),
                ..Self::new(Kind::Rejected, cause)
            },
            Some(408 | 500 | 502..) | None => retry(cause),
            Some(_) => Self::new(Kind::Rejected, cause),
        }
    }
}

/// The readable parts of an error object, wherever this provider keeps them.
fn explanation(error: &Value) -> Option<String> {
    let parts: Vec<&str> = ["", "/message", "/title", "/detail", "/param", "/metadata/raw"]
        .iter()
        .filter_map(|place| error.pointer(place)?.as_str())
        .filter(|part| !part.is_empty())
        .collect();
    (!parts.is_empty()).then(|| parts.join(": "))
}

fn stated_window(text: &str) -> Option<u32> {
    BEFORE_WINDOW.iter().find_map(|lead| {
        let after = text.split_once(lead)?.1.trim_start();
        let number = after.split(|c: char| !c.is_ascii_digit() && c != ',').next()?;
        number.replace(',', "").parse().ok().filter(|window| *window > 0)
    })
}

fn parse_retry_after(value: &str) -> Option<Duration> {
    match value.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => {
            let time = httpdate::parse_http_date(value).ok()?;
            Some(time.duration_since(SystemTime::now()).unwrap_or_default())
        }
    }
}
