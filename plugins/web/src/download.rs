//! One GET, bounded in size and time.

use std::time::{Duration, Instant};

use deepreef_sdk::http::{self, Request, Response, SecretHeader};
use deepreef_sdk::{FailureKind, Result};
use encoding_rs::{Encoding, UTF_8};

const MAX_MIB: usize = 5;
/// For the headers, and then again for the body.
const TIME: Duration = Duration::from_secs(20);
const COMPRESSIONS: [&str; 6] = ["gzip", "x-gzip", "deflate", "br", "zstd", "compress"];

pub struct Body {
    pub text: String,
    /// Why it is not the whole body.
    pub cut: Option<String>,
}

pub fn get(url: String, accept: &str, secret: Option<SecretHeader>) -> Result<Response> {
    let request = Request::new("GET", url).header("accept", accept);
    http::send(&Request { secret, timeout_ms: TIME.as_millis() as u32, ..request })
}

/// In lower case and without parameters. Empty if the server names none.
pub fn media_type(response: &Response) -> String {
    content_type(response).split(';').next().unwrap_or_default().trim().to_owned()
}

pub fn read(response: &Response) -> Result<Body> {
    let codings = response.header("content-encoding").unwrap_or_default().to_ascii_lowercase();
    if let Some(coding) = codings.split([',', ' ']).find(|coding| COMPRESSIONS.contains(coding)) {
        return Err(FailureKind::Failed.because(format!(
            "The server answered {} with a body compressed as {coding}, which was not asked for \
             and cannot be read.",
            response.status()
        )));
    }
    let (mut bytes, deadline) = (Vec::new(), Instant::now() + TIME);
    let cut = loop {
        if bytes.len() > MAX_MIB << 20 {
            bytes.truncate(MAX_MIB << 20);
            break Some(format!("Only the first {MAX_MIB} MiB were downloaded."));
        }
        let Some(left) = deadline.checked_duration_since(Instant::now()) else {
            break Some(format!("The download was stopped after {} s.", TIME.as_secs()));
        };
        match response.read(left.as_millis() as u32 + 1) {
            Ok(Some(part)) => bytes.extend(part),
            Ok(None) => break None,
            Err(failure) if bytes.is_empty() => return Err(failure),
            Err(failure) => break Some(format!("The download broke off. {}", failure.message)),
        }
    };
    let encoding = content_type(response)
        .split(';')
        .find_map(|parameter| parameter.trim().strip_prefix("charset="))
        .and_then(|label| Encoding::for_label(label.trim_matches('"').as_bytes()));
    Ok(Body { text: encoding.unwrap_or(UTF_8).decode(&bytes).0.into_owned(), cut })
}

fn content_type(response: &Response) -> String {
    response.header("content-type").unwrap_or_default().to_ascii_lowercase()
}
