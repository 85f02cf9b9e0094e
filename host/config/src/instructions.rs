//! The AGENTS.md files that apply to a workspace.

use std::path::Path;

use crate::error::unusable;
use crate::trust::repository_root;
use crate::{ConfigError, Home, stored};

const DOCUMENT_ENDINGS: [&str; 4] = [".md", ".mdc", ".txt", "rules"];
const NAME: &str = "AGENTS.md";

/// The user's own, then a trusted project's from the root of its repository down, nearest last.
pub fn instructions(
    home: &Home,
    trusted_workspace: Option<&Path>,
) -> Result<Vec<String>, ConfigError> {
    let mut paths = vec![home.path().join(NAME)];
    if let Some(workspace) = trusted_workspace {
        let root = repository_root(workspace).unwrap_or(workspace);
        for folder in workspace.ancestors().take_while(|folder| folder.starts_with(root)) {
            let path = folder.join(NAME);
            // Its text goes to the model, so a link must not be a way to send some other file.
            let is_document = |real: &Path| {
                real.starts_with(root)
                    && DOCUMENT_ENDINGS
                        .iter()
                        .any(|ending| real.to_string_lossy().ends_with(ending))
            };
            if path.canonicalize().is_ok_and(|real| !is_document(&real)) {
                return Err(unusable(
                    &path,
                    "is a link to something other than a document in the project",
                ));
            }
            paths.insert(1, path);
        }
    }
    let texts: Vec<_> =
        paths.iter().map(|path| stored::read_text(path)).collect::<Result<_, _>>()?;
    let tidy = |text: String| text.trim().to_owned();
    Ok(texts.into_iter().flatten().map(tidy).filter(|text| !text.is_empty()).collect())
}
