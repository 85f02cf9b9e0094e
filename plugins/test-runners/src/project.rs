//! The upper levels of the workspace, which are enough to tell how its tests are run.

use deepreef_sdk::Result;
use deepreef_sdk::test_runner::Suite;
use deepreef_sdk::workspace::{self, Selection};

/// Each has its own listing, so that one large folder cannot crowd out the levels above it. The
/// last reaches `src/package/tests/test_a.py`.
const DEPTHS: [u32; 3] = [1, 2, 4];
const MAX_FILES: u32 = 20_000;
/// Imports and the first tests are at the start of a file.
const MAX_BYTES_READ: u32 = 64 * 1024;

/// The files near the top of the workspace.
pub struct Project {
    /// The shallowest first, and then by path.
    files: Vec<String>,
}

impl Project {
    pub fn list() -> Result<Self> {
        let mut files = Vec::new();
        for depth in DEPTHS {
            files.extend(list_files(None, Some(depth))?);
        }
        files.sort_by_cached_key(|path| (path.matches('/').count(), path.clone()));
        files.dedup();
        Ok(Self { files })
    }

    /// Whether there is a file at `path`, which ignore files do not exclude.
    pub fn has(&self, path: &str) -> bool {
        self.files().any(|file| file == path)
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(String::as_str)
    }
}

/// The project's own files that match `glob`, in no order.
pub fn list_files(glob: Option<&str>, depth: Option<u32>) -> Result<Vec<String>> {
    const FOREIGN: [&str; 7] =
        ["node_modules", "site-packages", "vendor", "third_party", "venv", "fixtures", "testdata"];
    let selection =
        Selection { path: ".".into(), glob: glob.map(Into::into), depth, ignored: false };
    let mut files = workspace::file_paths(&selection, MAX_FILES)?;
    files.retain(|path| {
        !path.split('/').any(|name| name.starts_with(['.', '-', '@']) || FOREIGN.contains(&name))
    });
    Ok(files)
}

/// The start of a file, or nothing if it cannot be read.
pub fn read(path: &str) -> String {
    let bytes = workspace::open(path).and_then(|file| file.read(MAX_BYTES_READ));
    String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
}

pub fn suite(command: impl Into<String>, silence_limit: u32) -> Suite {
    Suite { command: command.into(), silence_limit }
}
