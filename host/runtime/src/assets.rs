//! The files that a component carries, and making a content pack out of a folder.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use deepreef_tree::{Ignores, Secrets, Tree};
use serde::{Deserialize, Serialize};

use crate::error::at;
use crate::manifest::{self, NAME_RULE, is_name};
use crate::{Manifest, PluginError};

pub const SECTION: &str = "deepreef-assets";
const MAX_MIB: u64 = 64;
const LEFT_OUT: [&str; 4] = [".git", ".venv", "node_modules", "__pycache__"];

#[derive(Serialize, Deserialize)]
struct Asset<'a> {
    path: &'a str,
    is_executable: bool,
    bytes: &'a [u8],
}

/// Writes the files of an assets section into `folder`, which must not exist.
pub fn unpack(section: &[u8], folder: &Path) -> Result<(), PluginError> {
    let assets: Vec<Asset> =
        postcard::from_bytes(section).map_err(|error| PluginError::BadAssets(error.to_string()))?;
    let parent = folder.parent().unwrap_or(folder);
    let staged = fs::create_dir_all(parent)
        .and_then(|()| tempfile::tempdir_in(parent))
        .map_err(at(parent))?;
    for Asset { path, is_executable, bytes } in assets {
        if !Path::new(path).components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(PluginError::BadAssets(format!("{path:?} leads outside them")));
        }
        let path = staged.path().join(path);
        let write = || {
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
            File::options()
                .write(true)
                .create_new(true)
                .mode(if is_executable { 0o755 } else { 0o644 })
                .open(&path)?
                .write_all(bytes)
        };
        write().map_err(at(&path))?;
    }
    // Another process may have got there first, with the same files.
    fs::rename(staged.path(), folder)
        .or_else(|error| if folder.is_dir() { Ok(()) } else { Err(error) })
        .map_err(at(folder))
}

/// One component: `reader`, which knows the layout of a pack, with the files of `folder` and a manifest.
pub fn pack(
    reader: &[u8],
    folder: &Path,
    name: &str,
    version: &str,
    notify: impl Fn(String),
) -> Result<Vec<u8>, PluginError> {
    if !is_name(name) {
        return Err(PluginError::BadManifest(format!("the name {name:?} {NAME_RULE}")));
    }
    let mut files = Vec::new();
    let tree =
        Tree::open(folder, &[]).map_err(|error| PluginError::BadAssets(error.to_string()))?;
    let (secrets, ignores) = (Secrets::new(&tree), Ignores::new(&tree));
    let objection = |path: &Path, metadata: &Metadata| {
        let path = path.strip_prefix(folder).unwrap_or(path);
        Some(match path.file_name().and_then(OsStr::to_str) {
            None => "its name is not UTF-8",
            _ if !metadata.is_dir() && !metadata.is_file() => "it is a link, or not a regular file",
            Some(name) if name.starts_with(".env") => "it may hold secrets",
            _ if metadata.is_file() && secrets.is_secret(path, &metadata.clone().into()) => {
                "it may hold secrets"
            }
            Some(name) if name.ends_with(".wasm") => "it may be an earlier pack",
            _ if ignores.is_ignored(path, metadata.is_dir()) => "an ignore file excludes it",
            _ => return None,
        })
    };
    let is_packed = |path: &Path, metadata: &Metadata| {
        objection(path, metadata)
            .inspect(|why| notify(format!("{} is left out: {why}.", path.display())))
            .is_none()
    };
    collect(folder, &mut files, &mut 0, &is_packed)?;
    Ignores::check_all_read(&tree).map_err(|error| PluginError::BadAssets(error.to_string()))?;
    let assets: Vec<_> = files
        .iter()
        .filter_map(|(path, is_executable, bytes)| {
            Some(Asset {
                path: path.strip_prefix(folder).ok()?.to_str()?,
                is_executable: *is_executable,
                bytes,
            })
        })
        .collect();

    let manifest =
        Manifest { name: name.to_owned(), version: version.to_owned(), ..Manifest::default() };
    let manifest =
        toml::to_string(&manifest).map_err(|error| PluginError::BadManifest(error.to_string()))?;
    let assets =
        postcard::to_stdvec(&assets).map_err(|error| PluginError::BadAssets(error.to_string()))?;
    let mut wasm = reader.to_vec();
    for (name, data) in [(manifest::SECTION, manifest.as_bytes()), (SECTION, &assets)] {
        wasm_encoder::ComponentSection::append_to_component(
            &wasm_encoder::CustomSection { name: name.into(), data: data.into() },
            &mut wasm,
        );
    }
    Ok(wasm)
}

/// Links are not followed, so nothing from outside the folder is packed.
fn collect(
    folder: &Path,
    files: &mut Vec<(PathBuf, bool, Vec<u8>)>,
    size: &mut u64,
    is_packed: &impl Fn(&Path, &Metadata) -> bool,
) -> Result<(), PluginError> {
    let mut entries = fs::read_dir(folder)
        .and_then(Iterator::collect::<io::Result<Vec<_>>>)
        .map_err(at(folder))?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let (path, name) = (entry.path(), entry.file_name());
        let metadata = entry.metadata().map_err(at(&path))?;
        if LEFT_OUT.iter().any(|left_out| name == *left_out) || !is_packed(&path, &metadata) {
            continue;
        }
        if metadata.is_dir() {
            collect(&path, files, size, is_packed)?;
        } else {
            *size += metadata.len();
            if *size > MAX_MIB << 20 {
                return Err(PluginError::TooLarge(MAX_MIB));
            }
            let bytes = fs::read(&path).map_err(at(&path))?;
            files.push((path, metadata.permissions().mode() & 0o100 != 0, bytes));
        }
    }
    Ok(())
}
