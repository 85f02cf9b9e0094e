//! Between the workspace's paths and the server's URIs.

use deepreef_sdk::jailed_workspace;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The workspace, as a program in the jail finds it.
pub fn root() -> String {
    encode(&jailed_workspace())
}

pub fn from_path(path: &str) -> String {
    encode(&format!("{}/{path}", jailed_workspace()))
}

/// Relative inside the workspace, and absolute outside it. Servers differ in what they escape, so
/// it is paths that are compared, and never URIs.
pub fn to_path(uri: &str) -> String {
    let Some(path) = uri.strip_prefix("file:") else { return uri.to_owned() };
    let path = percent_decode_str(path.strip_prefix("//").unwrap_or(path)).decode_utf8_lossy();
    path.strip_prefix(&format!("{}/", jailed_workspace())).unwrap_or(&path).to_owned()
}

pub fn is_in_workspace(path: &str) -> bool {
    !path.starts_with('/') && !path.contains(":/")
}

fn encode(path: &str) -> String {
    format!("file://{}", utf8_percent_encode(path, ESCAPED))
}
