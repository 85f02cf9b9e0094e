//! What the user has typed in one folder, for the input's history.

use std::path::{Path, PathBuf};

use crate::{ConfigError, stored};

const KEPT: usize = 200;
/// The whole file is read and written at each prompt.
const KEPT_BYTES: usize = 128 << 10;

pub struct Prompts {
    path: PathBuf,
}

impl Prompts {
    pub fn in_folder(folder: &Path) -> Self {
        Self { path: folder.join("prompts.json") }
    }

    /// Oldest first.
    pub fn all(&self) -> Result<Vec<String>, ConfigError> {
        stored::load(&self.path)
    }

    pub fn add(&self, prompt: &str) -> Result<(), ConfigError> {
        if prompt.len() > KEPT_BYTES / 4 {
            return Ok(());
        }
        stored::update(&self.path, |prompts: &mut Vec<String>| {
            prompts.retain(|earlier| earlier != prompt);
            prompts.push(prompt.to_owned());
            while prompts.len() > KEPT
                || prompts.iter().map(String::len).sum::<usize>() > KEPT_BYTES
            {
                prompts.remove(0);
            }
        })
    }
}
