//! A new project, from a template.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::carried;
use crate::error::{AuthorError, Result, at};

/// Leaves room for a tool's name that starts with the plugin's.
pub const NAME_LENGTH: usize = 48;

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Rust,
    #[serde(rename = "js")]
    JavaScript,
    Python,
}

macro_rules! templates {
    ($folder:literal: $($name:literal),+) => {
        &[
            ("plugin.toml", include_str!("../templates/plugin.toml")),
            (".gitignore", include_str!(concat!("../templates/", $folder, "/gitignore"))),
            $(($name, include_str!(concat!("../templates/", $folder, "/", $name)))),+
        ]
    };
}

/// Makes the project `name` as a new folder in `parent`.
pub fn create(parent: &Path, name: &str, language: Language) -> Result<PathBuf> {
    if !is_name(name) {
        return Err(AuthorError::BadName(name.to_owned()));
    }
    let project = parent.join(name);
    fs::create_dir(&project).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => AuthorError::Exists(project.clone()),
        _ => at(&project)(error),
    })?;

    let files: &[(&str, &str)] = match language {
        Language::Rust => templates!("rust": "Cargo.toml", "src/lib.rs", "src/tests.rs"),
        Language::JavaScript => templates!("js": "package.json", "plugin.js"),
        Language::Python => templates!("python": "pyproject.toml", "plugin.py"),
    };
    // No two plugins may have a tool of one name.
    let tool = format!("{}_lines", name.replace('-', "_"));
    for (path, text) in files {
        write(&project.join(path), &text.replace("PLUGIN_NAME", name).replace("TOOL_NAME", &tool))?;
    }
    carried::refresh(&project, language)?;
    Ok(project)
}

/// What is also good as part of a package's, a function's and a tool's name.
fn is_name(name: &str) -> bool {
    let is_word = |word: &str| {
        !word.is_empty() && word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'))
    };
    name.len() <= NAME_LENGTH
        && name.starts_with(|first: char| first.is_ascii_lowercase())
        && name.split(['-', '_']).all(is_word)
}

pub fn write(path: &Path, text: &str) -> Result<()> {
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    // A link that the project put there must not be written through.
    fs::remove_file(path).ok();
    folder.and_then(|()| fs::write(path, text)).map_err(at(path))
}
