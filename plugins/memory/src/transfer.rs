//! Export and import, as JSON lines that any backend takes.

use deepreef_sdk::memory::{self, Draft, Entry};
use deepreef_sdk::{FailureKind, Result};
use serde::{Deserialize, Serialize};

use crate::entries::{self, LAST_SECOND, ScopeName};

const VERSION: u32 = 1;
const SOURCE_BYTES: usize = 16;
/// Each save has the backend's whole time limit to itself.
const BATCH: usize = 20_000;

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Line {
    version: u32,
    /// For the reader. The backend gives an imported entry its id.
    id: Option<String>,
    #[serde(default)]
    scope: ScopeName,
    text: String,
    source: Option<String>,
    created: Option<u64>,
}

/// The oldest first, which is the order to save them in.
pub fn export() -> Result<String> {
    let line = |Entry { id, scope, text, source, created }| {
        let (id, scope, source, created) = (Some(id), scope.into(), Some(source), Some(created));
        serde_json::to_string(&Line { version: VERSION, id, scope, text, source, created })
            .map_err(|error| FailureKind::Failed.because(error.to_string()))
    };
    let lines = memory::timeline(None, 0, u32::MAX)?.into_iter().rev().map(line);
    Ok(lines.collect::<Result<Vec<_>>>()?.join("\n"))
}

/// Every line is checked before any is saved.
pub fn import(lines: &str) -> Result<String> {
    let check = |(number, line): (usize, &str)| {
        let refuse = |why| entries::invalid(format!("Nothing was imported. Line {number}: {why}."));
        parse(line).map_err(refuse)
    };
    let lines = (1..).zip(lines.lines()).filter(|(_, line)| !line.trim().is_empty());
    let drafts = lines.map(check).collect::<Result<Vec<_>>>()?;
    for batch in drafts.chunks(BATCH) {
        memory::save(batch)?;
    }
    Ok(format!("Entries imported: {}.", drafts.len()))
}

fn parse(line: &str) -> Result<Draft, String> {
    let bad = |error: serde_json::Error| error.to_string().replace("line 1 column", "column");
    let Versioned { version } = serde_json::from_str(line).map_err(bad)?;
    if version != VERSION {
        return Err(format!("its version is {version}, and this deepreef reads version {VERSION}"));
    }
    let Line { scope, text, source, created, .. } = serde_json::from_str(line).map_err(bad)?;
    let source = source.as_deref().unwrap_or("import");
    let is_word = source.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    if !is_word || !(1..=SOURCE_BYTES).contains(&source.len()) {
        return Err(format!("source is not one word of up to {SOURCE_BYTES} letters"));
    }
    if created.is_some_and(|created| created > LAST_SECOND) {
        return Err("created is not in seconds since 1970".to_owned());
    }
    Ok(Draft { created, ..entries::draft(scope.into(), &text, source)? })
}
