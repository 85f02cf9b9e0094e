//! `deepreef plugin pack`.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::failure::{Failure, Result};
use crate::terminal::{note, say};

/// Relative paths start in `here`.
pub fn run(here: &Path, folder: &Path, name: Option<String>, output: Option<PathBuf>) -> Result {
    let failed = |why: String| Failure::failed(format!("cannot pack {}: {why}", folder.display()));
    let real = here.join(folder).canonicalize().map_err(|error| failed(error.to_string()))?;
    let described = fs::read(real.join(".claude-plugin/plugin.json")).unwrap_or_default();
    let described: Value =
        serde_json::from_str(&encoding_rs::UTF_8.decode(&described).0).unwrap_or_default();
    let own_name = || real.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let name = name.or(described["name"].as_str().map(str::to_owned)).unwrap_or_else(own_name);

    if deepreef_builtin::plugins().map_err(Failure::failed)?.iter().any(|it| it.name() == name) {
        return Err(failed(format!(
            "a built-in plugin is called {name}; choose another with --name"
        )));
    }
    let wasm = deepreef_runtime::pack(
        deepreef_builtin::PACK_READER,
        &real,
        &name,
        described["version"].as_str().unwrap_or("0.1.0"),
        note,
    );
    let output = output.unwrap_or_else(|| format!("{name}.wasm").into());
    fs::write(here.join(&output), wasm.map_err(|error| failed(error.to_string()))?)
        .map_err(|error| failed(format!("{}: {error}", output.display())))?;
    say(format_args!("Wrote {0}. `deepreef plugin install {0}` installs it.", output.display()));
    Ok(())
}
