//! Which tests run in a folder when a task has no check. Kept outside the workspace, like grants.

use std::path::{Path, PathBuf};

use deepreef_protocol::FolderTests;

use crate::{ConfigError, stored};

/// The file that holds one folder's [`FolderTests`].
#[derive(Debug, Clone)]
pub struct FolderTestsFile {
    path: PathBuf,
}

impl FolderTestsFile {
    /// `folder` is the project's, in the state folder.
    pub fn in_folder(folder: &Path) -> Self {
        Self { path: folder.join("tests.json") }
    }

    pub fn read(&self) -> Result<FolderTests, ConfigError> {
        stored::load(&self.path)
    }

    pub fn update(&self, change: impl FnOnce(&mut FolderTests)) -> Result<(), ConfigError> {
        stored::update(&self.path, change)
    }
}
