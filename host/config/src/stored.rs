//! Reading text as people save it, and keeping small versioned JSON files whole.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::ConfigError;
use crate::error::{cannot, unusable};

pub(crate) const FORMAT: u32 = 1;
const MAX_SIZE: u64 = 1 << 20;

/// `None` when there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>, ConfigError> {
    // Checked first, since opening a FIFO would wait for ever.
    match fs::metadata(path) {
        Err(error)
            if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
        {
            return Ok(None);
        }
        Ok(metadata) if !metadata.is_file() => return Err(unusable(path, "is not a regular file")),
        _ => {}
    }
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_SIZE + 1).read_to_end(&mut bytes));
    if read.map_err(cannot("read", path))? as u64 > MAX_SIZE {
        return Err(unusable(path, "is larger than the limit of 1 MiB"));
    }
    // A rule whose letters were lost would match nothing. UTF-16 without its mark is full of NULs.
    let (text, _, is_lossy) = encoding_rs::UTF_8.decode(&bytes);
    let is_wrong = |c| c == '\0' || (is_lossy && c == char::REPLACEMENT_CHARACTER);
    match text.lines().position(|line| line.contains(is_wrong)) {
        Some(index) => Err(ConfigError::Invalid {
            path: path.to_owned(),
            line: index + 1,
            message: "this is not UTF-8 text; save the file as UTF-8".to_owned(),
        }),
        None => Ok(Some(text.replace("\r\n", "\n"))),
    }
}

pub(crate) fn newer(path: &Path, found: u32) -> ConfigError {
    unusable(
        path,
        format!("has format {found}, and this deepreef reads up to {FORMAT}: upgrade it"),
    )
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    entries: T,
}

/// What [`update`] stored. Without the file it is the default.
pub fn load<T: DeserializeOwned + Default>(path: &Path) -> Result<T, ConfigError> {
    let text = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(T::default()),
        read => read.map_err(cannot("read", path))?,
    };
    let text = encoding_rs::UTF_8.decode(&text).0;
    let damaged =
        |error: serde_json::Error| unusable(path, format!("is damaged at line {}", error.line()));
    let stored: Versioned<&serde_json::value::RawValue> =
        serde_json::from_str(&text).map_err(damaged)?;
    if stored.format > FORMAT {
        return Err(newer(path, stored.format));
    }
    serde_json::from_str(stored.entries.get()).map_err(damaged)
}

/// Changes the file under a lock, so that two processes lose nothing of each other's. It is mode 0600.
pub fn update<T: Serialize + DeserializeOwned + Default, R>(
    path: &Path,
    change: impl FnOnce(&mut T) -> R,
) -> Result<R, ConfigError> {
    let folder = path.parent().unwrap_or(path);
    let lock = fs::create_dir_all(folder).and_then(|()| File::open(folder));
    let lock = lock.and_then(|lock| lock.lock().map(|()| lock)).map_err(cannot("lock", folder))?;

    let mut entries = load(path)?;
    let result = change(&mut entries);
    let write =
        || replace(path, &serde_json::to_vec_pretty(&Versioned { format: FORMAT, entries })?);
    write().and_then(|()| lock.sync_all()).map_err(cannot("write", path))?;
    Ok(result)
}

/// A crash leaves the old file or the new one.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    file.as_file().sync_data()?;
    file.persist(path)?;
    Ok(())
}
