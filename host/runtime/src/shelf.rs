//! Installed plugins, in the state folder, which no tool or command can reach.
//!
//! One index holds every record, so start-up reads one file and an install is one rename. Code is
//! in a folder named by its digest, so a grant can never meet other code than it was given for.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use deepreef_config::{Digest, stored};
use serde::{Deserialize, Serialize};
use wasmtime::Engine;
use wasmtime::component::Component;

use crate::error::at;
use crate::{Compiled, Descriptor, Narrowing, PluginError};

pub const MAX_WASM_BYTES: u64 = 128 << 20;
const WASM: &str = "plugin.wasm";
const CODE: &str = "plugin.cwasm";

/// The user's plugins, or those that they installed for one project.
#[derive(Clone)]
pub struct Shelf {
    folder: PathBuf,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Index {
    pub plugins: BTreeMap<String, Record>,
    /// Of any shelf, or built in. Only the user's shelf has these.
    pub disabled: BTreeSet<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub terms: Terms,
    /// As the plugin gave it, before any narrowing.
    pub descriptor: Descriptor,
}

/// What the user agreed to.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub digest: Digest,
    pub source: String,
    /// The name of its data folder. It comes from where the plugin was first installed from, so that
    /// a stranger's plugin with the same name finds none.
    pub data: String,
    pub narrowing: Narrowing,
}

/// Changes whenever the index does.
#[derive(Clone, PartialEq)]
pub struct Stamp(Option<(u64, i64, i64)>);

impl Shelf {
    pub fn in_folder(state: &Path) -> Self {
        Self { folder: state.join("plugins") }
    }

    fn index_file(&self) -> PathBuf {
        self.folder.join("index.json")
    }

    pub fn index(&self) -> Result<Index, PluginError> {
        Ok(stored::load(&self.index_file())?)
    }

    pub fn change<R>(&self, change: impl FnOnce(&mut Index) -> R) -> Result<R, PluginError> {
        Ok(stored::update(&self.index_file(), change)?)
    }

    pub fn stamp(&self) -> Stamp {
        let file = fs::metadata(self.index_file()).ok();
        Stamp(file.map(|file| (file.ino(), file.mtime(), file.mtime_nsec())))
    }

    pub(crate) fn files(&self, record: &Record) -> Files {
        let digest = record.terms.digest.clone();
        Files { folder: self.folder.join(record.name()).join(digest.hex()), digest }
    }

    /// Takes the place of any plugin of the same name, and returns that one's record.
    pub fn install(
        &self,
        wasm: &[u8],
        compiled: &Compiled,
        terms: Terms,
    ) -> Result<Option<Record>, PluginError> {
        let record = Record { terms, descriptor: compiled.descriptor.clone() };
        let Files { folder, digest } = self.files(&record);
        let write = || {
            fs::create_dir_all(&folder)?;
            stored::replace(&folder.join(WASM), wasm)?;
            stored::replace(&folder.join(CODE), &compiled.code)
        };
        write().map_err(at(&folder))?;
        let earlier = self.change(|index| index.plugins.insert(record.name().into(), record))?;
        for earlier in earlier.iter().filter(|earlier| earlier.terms.digest != digest) {
            fs::remove_dir_all(self.files(earlier).folder).ok();
        }
        Ok(earlier)
    }

    pub fn remove(&self, name: &str) -> Result<Option<Record>, PluginError> {
        let record = self.change(|index| index.plugins.remove(name))?;
        if record.is_some() {
            fs::remove_dir_all(self.folder.join(name)).ok();
        }
        Ok(record)
    }
}

impl Record {
    pub fn name(&self) -> &str {
        &self.descriptor.manifest.name
    }

    /// What it asks for, as far as the user has granted that.
    pub fn granted(&self) -> Descriptor {
        let mut descriptor = self.descriptor.clone();
        self.terms.narrowing.apply(&mut descriptor);
        descriptor
    }
}

/// One version of one installed plugin.
pub struct Files {
    folder: PathBuf,
    digest: Digest,
}

impl Files {
    pub fn wasm_file(&self) -> Result<PathBuf, PluginError> {
        Some(self.folder.join(WASM)).filter(|file| file.exists()).ok_or(PluginError::Replaced)
    }

    pub fn wasm(&self) -> Result<Vec<u8>, PluginError> {
        let wasm = read_wasm(&self.wasm_file()?)?;
        if Digest::of(&wasm) == self.digest { Ok(wasm) } else { Err(PluginError::Altered) }
    }

    /// Native code from another version of wasmtime, or another CPU, is made anew.
    pub fn component(&self, engine: &Engine) -> Result<Component, PluginError> {
        let code = self.folder.join(CODE);
        // SAFETY: the file was written by `install` or below, into a folder that only the user can
        // reach, and it is replaced by renaming and never changed in place.
        if let Ok(component) = unsafe { Component::deserialize_file(engine, &code) } {
            return Ok(component);
        }
        let component = Component::from_binary(engine, &self.wasm()?)?;
        stored::replace(&code, &component.serialize()?).map_err(at(&code))?;
        Ok(component)
    }
}

/// A `.wasm` file's bytes, unless there are too many.
pub fn read_wasm(path: &Path) -> Result<Vec<u8>, PluginError> {
    match fs::metadata(path).map_err(at(path))? {
        file if !file.is_file() => Err(PluginError::NotAComponent("it is not a file".to_owned())),
        file if file.len() > MAX_WASM_BYTES => Err(PluginError::TooLarge(MAX_WASM_BYTES >> 20)),
        _ => fs::read(path).map_err(at(path)),
    }
}
