//! The workspace as a plugin sees it.

mod read;
mod scan;
mod walk;
mod write;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use deepreef_protocol::ToolErrorKind;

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
        self.outside_state(path, self.world.tree.resolve(path).map_err(from_tree)?)
    }

    /// A link in the last place stands for itself.
    fn resolve_name(&self, path: &str) -> Result<PathBuf> {
        self.outside_state(path, self.world.tree.resolve_name(path).map_err(from_tree)?)
    }

    fn outside_state(&self, path: &str, real: PathBuf) -> Result<PathBuf> {
        if self.world.tree.is_excluded(&real) {
            return Err(ToolErrorKind::Denied
                .because(format!("{path} is deepreef's own state, which no tool may use.")));
        }
        Ok(real)
    }
}
