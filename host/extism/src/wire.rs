//! What passes between the agent and the process that runs a module: a length, then postcard.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub const RUNNER_FLAG: &str = "--deepreef-extism-guest";
pub const MAX_FRAME: u32 = 64 << 20;

/// One call of one export.
#[derive(Serialize, Deserialize)]
pub struct Job {
    pub wasm: PathBuf,
    /// A folder for native code, so that a module is compiled once.
    pub cache: PathBuf,
    /// In bytes.
    pub memory: usize,
    pub config: BTreeMap<String, String>,
    /// The folder behind `/data`, and whether it can be written. There is no other.
    pub data: Option<(PathBuf, bool)>,
    pub export: String,
    pub input: String,
}

#[derive(Serialize, Deserialize)]
pub enum Message {
    Compiled,
    Log(String),
    /// The agent answers with a [`Response`], or ends the process.
    Http(Request),
    Done(String),
    Failed(String),
}

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Option<Vec<u8>>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Response {
    pub status: u16,
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

pub fn frame(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let bytes = postcard::to_stdvec(value).map_err(io::Error::other)?;
    let length = u32::try_from(bytes.len()).ok().filter(|length| *length <= MAX_FRAME);
    let length = length.ok_or_else(|| io::Error::other("it sent more than the limit of 64 MiB"))?;
    Ok([&length.to_be_bytes()[..], &bytes].concat())
}
