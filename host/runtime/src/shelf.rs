//! Installed plugins: one folder each under the state folder, which no tool or command can reach.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use wasmtime::Engine;
use wasmtime::component::Component;

use crate::error::at;
use crate::instance::Mount;
use crate::manifest::{is_name, section};
use crate::{Compiled, Descriptor, Plugin, PluginError, assets};

const WASM: &str = "plugin.wasm";
const CODE: &str = "plugin.cwasm";
const DESCRIPTOR: &str = "plugin.json";
const MAX_MIB: u64 = 128;

#[derive(Clone)]
pub struct Shelf {
    state: PathBuf,
    folder: PathBuf,
}

impl Shelf {
    pub fn new(state: &Path) -> Self {
        Self { state: state.to_owned(), folder: state.join("plugins") }
    }

    /// The one part of the state folder that commands can read, so that skills' scripts can run.
    pub fn skills(&self) -> PathBuf {
        self.state.join("skills")
    }

    pub(crate) fn data(&self, plugin: &str) -> PathBuf {
        self.state.join("data").join(plugin)
    }

    /// Where the files that a plugin carries are unpacked. The folder has the plugin's name, since
    /// scripts import it by that.
    pub fn assets(&self, descriptor: &Descriptor) -> Option<PathBuf> {
        let name = &descriptor.manifest.name;
        Some(self.packs(name).join(descriptor.assets.as_ref()?).join(name))
    }

    fn packs(&self, plugin: &str) -> PathBuf {
        self.skills().join(".packs").join(plugin)
    }

    pub(crate) fn mounts(
        &self,
        plugin: &Plugin,
        is_locked: bool,
    ) -> Result<Vec<Mount>, PluginError> {
        let (manifest, mut mounts) = (&plugin.descriptor.manifest, Vec::new());
        if manifest.data {
            let host = self.data(&manifest.name);
            fs::create_dir_all(&host).map_err(at(&host))?;
            mounts.push(Mount { host, guest: "/data", is_writable: !is_locked });
        }
        mounts.extend(manifest.skills.then(|| Mount {
            host: self.skills(),
            guest: "/skills",
            is_writable: false,
        }));
        if let Some(host) = self.unpacked(plugin)? {
            mounts.push(Mount { host, guest: "/assets", is_writable: false });
        }
        Ok(mounts)
    }

    /// The folder with the files that a plugin carries, made anew if it is gone.
    fn unpacked(&self, plugin: &Plugin) -> Result<Option<PathBuf>, PluginError> {
        let folder = self.assets(&plugin.descriptor);
        if let Some(missing) = folder.as_ref().filter(|folder| !folder.is_dir()) {
            assets::unpack(&plugin.assets()?, missing)?;
        }
        Ok(folder)
    }

    /// A `.wasm` file's bytes, unless there are too many.
    pub fn read_wasm(path: &Path) -> Result<Vec<u8>, PluginError> {
        match fs::metadata(path).map_err(at(path))? {
            file if !file.is_file() => {
                Err(PluginError::NotAComponent("it is not a file".to_owned()))
            }
            file if file.len() > MAX_MIB << 20 => Err(PluginError::TooLarge(MAX_MIB)),
            _ => fs::read(path).map_err(at(path)),
        }
    }

    /// Adds the installed plugins to `plugins`, in name order, and returns those that cannot be used.
    pub fn load_into(&self, plugins: &mut Vec<Plugin>) -> Vec<(String, PluginError)> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut names: Vec<_> =
            entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.retain(|name| !name.starts_with('.'));
        names.sort();

        let mut failures = Vec::new();
        for name in names {
            let (folder, path) =
                (self.folder.join(&name), self.folder.join(&name).join(DESCRIPTOR));
            let descriptor =
                fs::read(&path).map_err(|error| PluginError::BadRecord(error.to_string()));
            let plugin = descriptor.and_then(|descriptor| {
                let mut plugin = Plugin::installed(&descriptor, folder)?;
                plugin.descriptor.check_against(plugins)?;
                // A newer deepreef may have taken a name since the plugin was installed.
                plugin.descriptor.yield_commands(plugins);
                // Its hooks and servers need their files without the plugin ever being called.
                self.unpacked(&plugin)?;
                Ok(plugin)
            });
            match plugin {
                Ok(plugin) => plugins.push(plugin),
                Err(error) => failures.push((name, error)),
            }
        }
        failures
    }

    /// Replaces any plugin of the same name.
    pub fn install(&self, wasm: &[u8], compiled: &Compiled) -> Result<(), PluginError> {
        let name = &compiled.descriptor.manifest.name;
        let stage = || {
            fs::create_dir_all(&self.folder)?;
            let staged = tempfile::tempdir_in(&self.folder)?;
            let descriptor = serde_json::to_vec_pretty(&compiled.descriptor)?;
            for (file, bytes) in [(WASM, wasm), (CODE, &compiled.code), (DESCRIPTOR, &descriptor)] {
                write_whole(staged.path(), file, bytes)?;
            }
            Ok(staged)
        };
        let staged = stage().map_err(at(&self.folder))?;
        self.remove(name)?;
        self.assets(&compiled.descriptor)
            .map_or(Ok(()), |folder| assets::unpack(&compiled.assets, &folder))?;
        fs::rename(staged.keep(), self.folder.join(name)).map_err(at(&self.folder))
    }

    /// Whether it was there. Its data folder stays.
    pub fn remove(&self, name: &str) -> Result<bool, PluginError> {
        let folder = self.folder.join(name);
        if !is_name(name) || !folder.exists() {
            return Ok(false);
        }
        fs::remove_dir_all(self.packs(name)).ok();
        fs::remove_dir_all(&folder).map(|()| true).map_err(at(&folder))
    }
}

/// The plugin's native code. Code from another version of wasmtime, or another CPU, is made anew.
pub fn component(engine: &Engine, folder: &Path) -> Result<Component, PluginError> {
    // SAFETY: the file was written by `install` or below, into a folder that only the user can
    // reach, and it is replaced by renaming and never changed in place.
    if let Ok(component) = unsafe { Component::deserialize_file(engine, folder.join(CODE)) } {
        return Ok(component);
    }
    let component = Component::from_binary(engine, &Shelf::read_wasm(&folder.join(WASM))?)?;
    write_whole(folder, CODE, &component.serialize()?).map_err(at(folder))?;
    Ok(component)
}

pub fn assets_of(folder: &Path) -> Result<Vec<u8>, PluginError> {
    Ok(section(&Shelf::read_wasm(&folder.join(WASM))?, assets::SECTION)?
        .unwrap_or_default()
        .to_vec())
}

fn write_whole(folder: &Path, name: &str, bytes: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().sync_data()?;
    file.persist(folder.join(name))?;
    Ok(())
}
