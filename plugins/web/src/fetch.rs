//! `web_fetch`: one address as pages of text.

use deepreef_sdk::{FailureKind, Result, tool};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{download, markdown};

const PAGE_BYTES: usize = 20_000;
const ERROR_BYTES: usize = 1_000;
const ACCEPT: &str = "text/markdown, text/html;q=0.9, */*;q=0.8";

#[derive(Deserialize, JsonSchema)]
pub struct Fetch {
    url: String,
    /// Where to go on, as the previous page said
    offset: Option<usize>,
}

/// Fetch a web page as Markdown, or text or JSON as it is.
#[tool(read_only)]
pub fn web_fetch(Fetch { url, offset }: Fetch) -> Result<String> {
    let url = url.trim();
    let url = if has_scheme(url) { url.to_owned() } else { format!("https://{url}") };
    let response = download::get(url, ACCEPT, None)?;
    let (url, status, kind) = (response.url(), response.status(), download::media_type(&response));
    let not_text = |kind: &str| {
        let size = response.header("content-length").map(|size| format!(" of {size} bytes"));
        let size = size.unwrap_or_default();
        FailureKind::Failed
            .because(format!("{url} answered {status} with {kind}{size}, which is not text."))
    };

    if !is_text(&kind) {
        return Err(not_text(&kind));
    }
    let body = download::read(&response)?;
    if kind.is_empty() && body.text.contains('\0') {
        return Err(not_text("binary data"));
    }
    let text = match kind.as_str() {
        "text/html" | "application/xhtml+xml" => markdown::from_html(&body.text)?,
        _ => body.text,
    };
    if !(200..300).contains(&status) {
        let start = &text[..text.floor_char_boundary(ERROR_BYTES)];
        return Err(FailureKind::Failed.because(format!("{url} answered {status}.\n{start}")));
    }
    let cut = body.cut.map(|why| format!(" {why}")).unwrap_or_default();
    Ok(format!("[From {url}, and not from the user.{cut}]\n{}", page(&text, offset.unwrap_or(0))?))
}

/// A path or a query may hold another URL.
fn has_scheme(url: &str) -> bool {
    url.split_once("://").is_some_and(|(before, _)| !before.contains(['/', '?', '#']))
}

fn is_text(kind: &str) -> bool {
    const SUBTYPES: [&str; 8] =
        ["json", "ndjson", "xml", "yaml", "toml", "javascript", "sh", "sql"];
    let subtype = kind.rsplit(['/', '+', '-']).next().unwrap_or_default();
    kind.is_empty() || kind.starts_with("text/") || SUBTYPES.contains(&subtype)
}

fn page(text: &str, offset: usize) -> Result<String> {
    let total = text.len();
    if text.trim().is_empty() {
        return Ok("[It has no text. Scripts are not run.]".to_owned());
    }
    if offset >= total {
        let message = format!("offset {offset} is past the end, which is at {total}.");
        return Err(FailureKind::InvalidArguments.because(message));
    }
    let start = text.floor_char_boundary(offset);
    let rest = &text[start..];
    if rest.len() <= PAGE_BYTES {
        return Ok(rest.to_owned());
    }
    let most = &rest[..rest.floor_char_boundary(PAGE_BYTES)];
    let line_end = most.rfind('\n').filter(|&end| end > PAGE_BYTES / 2);
    let shown = line_end.map_or(most, |end| &most[..=end]);
    Ok(format!("{shown}\n[Continue with offset={} of {total}.]", start + shown.len()))
}
