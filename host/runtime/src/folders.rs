//! The folders that a plugin may have behind WASI, and where they are in the state folder.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::at;
use crate::instance::Mount;
use crate::{Descriptor, Plugin, PluginError, assets};

#[derive(Clone)]
pub struct Folders {
    state: PathBuf,
}

impl Folders {
    pub fn new(state: &Path) -> Self {
        Self { state: state.to_owned() }
    }

    /// The one part of the state folder that commands can read, so that skills' scripts can run.
    pub fn skills(&self) -> PathBuf {
        self.state.join("skills")
    }

    pub fn data(&self, name: &str) -> PathBuf {
        self.state.join("data").join(name)
    }

    pub(crate) fn extism_cache(&self) -> PathBuf {
        self.state.join("cache/extism")
    }

    /// Where the files that a plugin carries are unpacked. The folder has the plugin's name, since
    /// scripts import it by that.
    pub fn assets(&self, descriptor: &Descriptor) -> Option<PathBuf> {
        let (name, version) = (&descriptor.manifest.name, descriptor.assets.as_ref()?);
        Some(self.skills().join(".packs").join(name).join(version).join(name))
    }

    /// Any plugin that still carries them unpacks them again.
    pub fn discard_assets(&self, descriptor: &Descriptor) {
        if let Some(version) = self.assets(descriptor).as_deref().and_then(Path::parent) {
            fs::remove_dir_all(version).ok();
            // This fails while another version is there.
            version.parent().map(fs::remove_dir);
        }
    }

    pub(crate) fn mounts(
        &self,
        plugin: &Plugin,
        is_locked: bool,
    ) -> Result<Vec<Mount>, PluginError> {
        let (manifest, mut mounts) = (&plugin.descriptor.manifest, Vec::new());
        if manifest.data {
            let host = self.data(plugin.data_name());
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
    pub fn unpacked(&self, plugin: &Plugin) -> Result<Option<PathBuf>, PluginError> {
        let folder = self.assets(&plugin.descriptor);
        if let Some(missing) = folder.as_ref().filter(|folder| !folder.is_dir()) {
            assets::unpack(&plugin.assets()?, missing)?;
        }
        Ok(folder)
    }
}
