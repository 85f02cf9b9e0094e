//! The results file: one line for each finished attempt, which is what lets a run resume.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::EvalError;
use crate::error::cannot;
use crate::story::Effort;

pub(crate) const FORMAT: u32 = 1;

/// Two attempts with the same key are the same experiment.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Key {
    pub task: String,
    pub digest: String,
    pub configuration: String,
    pub time_limit: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub token_budget: Option<NonZeroU64>,
    pub check_time_limit: u32,
    pub check_network: bool,
    /// From 1.
    pub repeat: u32,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Attempt {
    pub format: u32,
    #[serde(flatten)]
    pub key: Key,
    /// By the hidden check.
    pub passed: bool,
    #[serde(flatten)]
    pub effort: Effort,
}

#[derive(Deserialize)]
struct Versioned {
    format: u32,
}

pub(crate) struct Results {
    pub path: PathBuf,
    /// Locked for as long as it is open.
    file: File,
    attempts: BTreeMap<Key, Attempt>,
}

impl Results {
    pub fn open(folder: &Path) -> Result<Self, EvalError> {
        let folder = fs::create_dir_all(folder)
            .and_then(|()| folder.canonicalize())
            .map_err(cannot("create", folder))?;
        let path = folder.join("results.jsonl");
        let file = File::options().read(true).append(true).create(true).open(&path);
        let mut file = file.map_err(cannot("open", &path))?;
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => EvalError::unusable(&path, "another eval is using it"),
            TryLockError::Error(error) => cannot("lock", &path)(error),
        })?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(cannot("read", &path))?;

        let mut attempts = BTreeMap::new();
        for line in encoding_rs::UTF_8.decode(&bytes).0.lines() {
            if serde_json::from_str(line).is_ok_and(|Versioned { format }| format > FORMAT) {
                return Err(EvalError::unusable(&path, "a later version of deepreef wrote it"));
            }
            // A damaged line costs only itself: its attempt is made again.
            if let Ok(attempt) = serde_json::from_str::<Attempt>(line) {
                attempts.insert(attempt.key.clone(), attempt);
            }
        }
        if bytes.last().is_some_and(|byte| *byte != b'\n') {
            file.write_all(b"\n").map_err(cannot("write", &path))?;
        }
        Ok(Self { path, file, attempts })
    }

    pub fn get(&self, key: &Key) -> Option<&Attempt> {
        self.attempts.get(key)
    }

    pub fn add(&mut self, attempt: Attempt) -> Result<(), EvalError> {
        self.append(&attempt).map_err(cannot("write", &self.path))?;
        self.attempts.insert(attempt.key.clone(), attempt);
        Ok(())
    }

    fn append(&mut self, attempt: &Attempt) -> io::Result<()> {
        self.file.write_all((serde_json::to_string(attempt)? + "\n").as_bytes())?;
        self.file.sync_data()
    }
}
