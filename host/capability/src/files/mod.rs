//! The workspace as a plugin sees it.

mod index;
mod read;
mod scan;
mod sketch;
mod walk;
mod write;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use deepreef_protocol::ToolErrorKind;

pub(crate) use index::Index;
pub use read::{Entry, OpenFile};
pub use scan::{Finding, Hit, Piece, ScanReport, Scanner};
pub use walk::Selection;
pub use write::Edit;

use crate::Call;
use crate::error::{Result, from_tree};

/// A real path as rules, plugins and people write it.
pub(crate) fn name(path: &Path) -> Cow<'_, str> {
    if path.as_os_str().is_empty() { ".".into() } else { path.to_string_lossy() }
}

impl Call {
    fn resolve(&self, path: &str) -> Result<PathBuf> {
        self.usable(path, self.world.tree.resolve(path).map_err(from_tree)?)
    }

    /// A link in the last place stands for itself.
    fn resolve_name(&self, path: &str) -> Result<PathBuf> {
        self.usable(path, self.world.tree.resolve_name(path).map_err(from_tree)?)
    }

    /// For a file that is to be written.
    fn resolve_file(&self, path: &str) -> Result<PathBuf> {
        if path.ends_with('/') || path.ends_with("/.") {
            return Err(ToolErrorKind::InvalidArguments.because(format!(
                "{path} names a folder. Name a file: the folders above it are made as needed."
            )));
        }
        self.resolve(path)
    }

    fn usable(&self, path: &str, real: PathBuf) -> Result<PathBuf> {
        if path == "~" || path.starts_with("~/") {
            return Err(ToolErrorKind::InvalidArguments.because(format!(
                "{path}: `~` is not expanded, and tools stay in the workspace. Give a path from \
                 its top, such as ./~ for something that really has that name."
            )));
        }
        if self.world.tree.is_excluded(&real) {
            return Err(ToolErrorKind::Denied.because(format!(
                "No tool may use {path}: it is deepreef's own state, or the user's credentials or \
                 shell history."
            )));
        }
        Ok(real)
    }
}
