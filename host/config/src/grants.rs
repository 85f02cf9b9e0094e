//! What the user allowed for longer than a run. Kept outside the workspace, where no tool can add to it.

use std::path::{Path, PathBuf};

use deepreef_permission::Rule;

use crate::{ConfigError, stored};

#[derive(Debug, Clone)]
pub struct Grants {
    path: PathBuf,
}

impl Grants {
    /// Those of a session's folder last for the session, and those of a project's folder always.
    pub fn in_folder(folder: &Path) -> Self {
        Self { path: folder.join("grants.json") }
    }

    pub fn rules(&self) -> Result<Vec<Rule>, ConfigError> {
        stored::load(&self.path)
    }

    pub fn add(&self, rules: &[Rule]) -> Result<(), ConfigError> {
        stored::update(&self.path, |held: &mut Vec<Rule>| {
            held.retain(|rule| !rules.contains(rule));
            held.extend_from_slice(rules);
        })
    }

    pub fn clear(&self) -> Result<(), ConfigError> {
        stored::update(&self.path, Vec::<Rule>::clear)
    }
}
