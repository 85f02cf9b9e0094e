//! The files of the project. Needs `[workspace]` in the manifest.
//!
//! A path is relative to the workspace, or absolute and inside it. `std::fs` does not reach these
//! files: only here can the host ask the user, hide secrets and record a change for undo.

use crate::{FailureKind, Result};

import!(workspace: File, apply, file_paths, last_seen, mark_seen, open, scan, scan_for, stat, walk);

/// All of a UTF-8 file, without its byte-order mark.
pub fn read_to_string(path: &str) -> Result<String> {
    let text = String::from_utf8(open(path)?.read(u32::MAX)?)
        .map_err(|_| FailureKind::InvalidArguments.because(format!("{path} is not UTF-8 text.")))?;
    Ok(text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text))
}

/// Makes a file, or replaces whatever it holds. The manifest must grant both reading and writing it.
///
/// To change a file only if it is still as it was read, give its digest to [`apply`].
pub fn write(path: &str, contents: impl Into<Vec<u8>>) -> Result<()> {
    let (existing, path, contents) = (open(path), path.to_owned(), contents.into());
    apply(&[match existing {
        Ok(file) => Change::Replace(Replacement { path, expected: file.digest()?, contents }),
        Err(failure) if failure.kind == FailureKind::NotFound => {
            Change::Create(Creation { path, contents })
        }
        Err(failure) => return Err(failure),
    }])
}
