//! A project's own copy of the SDK and the WIT, with which it needs nothing else of deepreef's.

use std::fs;
use std::path::Path;

use crate::error::{Result, at, invalid};
use crate::program::announce;
use crate::scaffold::{Language, write};

pub const FOLDER: &str = "deepreef-sdk";
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/carried.rs"));
/// Only a folder with this file is ever replaced.
const MARKER: (&str, &str) = (
    "GENERATED",
    "`deepreef plugin build` replaces this folder when it differs from the SDK in the binary.\n\
     Commit it, and do not edit it.\n",
);

/// Makes the copy match this binary. One that does is not touched, so nothing is compiled again.
pub fn refresh(project: &Path, language: Language) -> Result<()> {
    let folder = project.join(FOLDER);
    let is_needed =
        |(name, _): &&(&str, &str)| language == Language::Rust || !name.starts_with("rust/");
    let files = || [&MARKER].into_iter().chain(FILES.iter().filter(is_needed));
    if files().all(|(name, text)| fs::read(folder.join(name)).is_ok_and(|it| it == text.as_bytes()))
    {
        return Ok(());
    }
    if folder.symlink_metadata().is_ok() {
        if !folder.join(MARKER.0).exists() {
            return Err(invalid(&folder, "the SDK goes there, and deepreef did not make it"));
        }
        announce(format_args!("Updating {} to this deepreef's SDK", folder.display()));
        fs::remove_dir_all(&folder).map_err(at(&folder))?;
    }
    files().try_for_each(|(name, text)| write(&folder.join(name), text))
}
