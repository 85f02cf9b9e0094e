//! One task, and our own format for it.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::files::{self, Files};
use crate::need::Need;

pub(crate) const MANIFEST: &str = "task.toml";
const FORMAT: u32 = 1;
/// The prompt is one argument, which Linux holds to 128 KiB.
const MAX_PROMPT_BYTES: usize = 100_000;

pub(crate) struct Task {
    pub name: String,
    pub prompt: String,
    /// What the agent starts with.
    pub files: Files,
    /// Put over the agent's work once it has ended.
    pub hidden: Files,
    /// Put over `files`, it passes the check. It may be empty.
    pub solution: Files,
    /// A line for `sh`.
    pub check: String,
    /// A line for `sh` that runs the tests in `files`. Only `--verify` runs it.
    pub tests: Option<String>,
    pub needs: Vec<Need>,
    pub needs_network: bool,
    /// A file among the originals, by which to tell whether the jail hides them.
    pub origin: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    #[serde(rename = "format")]
    _format: Option<u32>,
    prompt: String,
    check: String,
    tests: Option<String>,
    #[serde(default)]
    needs: Vec<Need>,
}

impl Task {
    pub fn parse(name: String, all: &Files) -> Result<Self, String> {
        let text = all.get(Path::new(MANIFEST)).ok_or(format!("it has no {MANIFEST}"))?.text();
        let malformed = |error: toml::de::Error| format!("{MANIFEST}: {error}");
        let table: toml::Table = text.parse().map_err(malformed)?;
        let format = table.get("format").and_then(toml::Value::as_integer);
        if let Some(later) = format.filter(|format| *format > FORMAT.into()) {
            return Err(format!("it has format {later}, and this deepreef reads {FORMAT}"));
        }
        let Manifest { prompt, check, tests, needs, .. } =
            toml::from_str(&text).map_err(malformed)?;
        Self {
            name,
            prompt: prompt.trim().to_owned(),
            files: files::under(all, "files"),
            hidden: files::under(all, "hidden"),
            solution: files::under(all, "solution"),
            check,
            tests,
            needs,
            needs_network: false,
            origin: None,
        }
        .checked()
    }

    pub fn checked(self) -> Result<Self, String> {
        let tests = self.tests.iter().map(|tests| ("tests", tests));
        for (what, text) in
            [("prompt", &self.prompt), ("check", &self.check)].into_iter().chain(tests)
        {
            if text.trim().is_empty() || text.len() > MAX_PROMPT_BYTES || text.contains('\0') {
                return Err(format!("its {what} must be 1 to {MAX_PROMPT_BYTES} bytes of text"));
            }
        }
        Ok(self)
    }

    /// Changes with anything that bears on a result, so that an edited task is attempted anew.
    pub fn digest(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        let mut add = |bytes: &[u8]| {
            hasher.update(&(bytes.len() as u64).to_le_bytes()).update(bytes);
        };
        for (text, files) in [(&self.prompt, &self.files), (&self.check, &self.hidden)] {
            add(text.as_bytes());
            for (path, file) in files {
                add(path.as_os_str().as_bytes());
                add(&[file.is_executable.into()]);
                add(&file.bytes);
            }
        }
        hasher.finalize().to_hex()[..16].to_owned()
    }
}
