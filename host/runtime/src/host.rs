//! The plugins of one session, and what they share.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use deepreef_capability::World;
use deepreef_protocol::{CancellationToken, Declaration, Secret, SkillSummary};
use wasmtime::component::Linker;

use crate::instance::State;
use crate::plugin::Linked;
use crate::unit::Unit;
use crate::{Folders, Limits, Plugin, linker};

#[derive(Clone)]
pub struct Setup {
    pub limits: Limits,
    pub folders: Folders,
    pub workspace: PathBuf,
    pub session_folder: PathBuf,
    pub is_locked: bool,
    /// The folder is trusted and the mode is not locked, so its skills may be loaded.
    pub loads_project: bool,
    pub declarations: Vec<Declaration>,
    /// By plugin.
    pub settings: BTreeMap<String, serde_json::Value>,
    /// By name.
    pub secrets: BTreeMap<String, HeldSecret>,
    /// The plugin that `memory` imports lead to.
    pub memory_backend: String,
    /// Takes the keys that the host knows out of a text that is to be remembered.
    pub redact: fn(&str) -> String,
}

/// A key for plugins' requests, and the one place where it may go.
#[derive(Clone)]
pub struct HeldSecret {
    pub value: Option<Secret>,
    pub origin: String,
    pub header: String,
}

pub struct Host {
    pub setup: Setup,
    pub world: Arc<World>,
    pub plugins: Vec<Arc<Plugin>>,
    pub units: Vec<Arc<Unit>>,
    /// Each with the index of the unit that has it.
    pub skills: OnceLock<Vec<(SkillSummary, usize)>>,
    pub has_started: AtomicBool,
    /// A hook refused the last stop of this run.
    pub was_sent_back: AtomicBool,
    pub closing: CancellationToken,
    linker: OnceLock<Result<Linker<State>, String>>,
}

impl Host {
    pub fn new(plugins: Vec<Arc<Plugin>>, world: Arc<World>, setup: Setup) -> Self {
        let mut units: Vec<_> = plugins
            .iter()
            .filter(|plugin| plugin.descriptor.manifest.serves.is_none())
            .map(|plugin| Arc::new(Unit::new(Arc::clone(plugin), None)))
            .collect();
        for declaration in &setup.declarations {
            // The last, so that an installed plugin can take the place of a built-in one.
            let server =
                plugins.iter().rfind(|plugin| plugin.descriptor.manifest.can_serve(declaration));
            units.extend(server.map(|plugin| {
                Arc::new(Unit::new(Arc::clone(plugin), Some(Arc::new(declaration.clone()))))
            }));
        }
        Self {
            setup,
            world,
            plugins,
            units,
            skills: OnceLock::new(),
            has_started: AtomicBool::new(false),
            was_sent_back: AtomicBool::new(false),
            closing: CancellationToken::new(),
            linker: OnceLock::new(),
        }
    }

    /// The same session with other plugins. Whatever has not changed keeps running.
    pub fn succeeded_by(&self, plugins: Vec<Plugin>, declarations: Vec<Declaration>) -> Self {
        let kept = |new: Plugin| {
            let is_same =
                |old: &&Arc<Plugin>| old.name() == new.name() && old.terms() == new.terms();
            self.plugins.iter().find(is_same).cloned().unwrap_or_else(|| Arc::new(new))
        };
        let setup = Setup { declarations, ..self.setup.clone() };
        let mut next =
            Self::new(plugins.into_iter().map(kept).collect(), Arc::clone(&self.world), setup);
        for unit in &mut next.units {
            let is_same = |old: &&Arc<Unit>| {
                Arc::ptr_eq(&old.plugin, &unit.plugin) && old.declaration == unit.declaration
            };
            if let Some(old) = self.units.iter().find(is_same) {
                *unit = Arc::clone(old);
            }
        }
        next.has_started = self.has_started.load(Ordering::Relaxed).into();
        next.closing = self.closing.clone();
        next
    }

    /// Only the keys that its manifest lists, which the user was shown.
    pub fn settings_of(&self, plugin: &Plugin) -> BTreeMap<String, serde_json::Value> {
        let table = self.setup.settings.get(plugin.name());
        let keys = plugin.descriptor.manifest.settings.iter();
        keys.filter_map(|key| Some((key.clone(), table?.get(key)?.clone()))).collect()
    }

    /// A plugin's code and folders. The first time, this maps the one and makes the others.
    pub async fn link(self: &Arc<Self>, plugin: &Arc<Plugin>) -> Result<Linked, String> {
        if let Some(linked) = plugin.linked.get() {
            return linked.clone();
        }
        let (host, plugin) = (Arc::clone(self), Arc::clone(plugin));
        tokio::task::spawn_blocking(move || host.link_now(&plugin))
            .await
            .map_err(|error| error.to_string())?
    }

    pub fn link_now(&self, plugin: &Plugin) -> Result<Linked, String> {
        let make = || {
            linker::engine(None)
                .and_then(|engine| linker::linker(&engine))
                .map_err(|error| format!("{error:#}"))
        };
        let link = || {
            let pre = plugin
                .link(self.linker.get_or_init(make).as_ref()?)
                .map_err(|error| error.to_string())?;
            Ok((
                pre,
                self.setup
                    .folders
                    .mounts(plugin, self.setup.is_locked)
                    .map_err(|error| error.to_string())?
                    .into(),
            ))
        };
        plugin.linked.get_or_init(link).clone()
    }

    /// Whether there is anything for the plugin to find. If not, start-up does not wait for it.
    pub fn wakes(&self, plugin: &Plugin) -> bool {
        let Some(wake) = &plugin.descriptor.manifest.wake else { return true };
        let Setup { folders, workspace, loads_project, memory_backend, .. } = &self.setup;
        let backend = self.plugins.iter().find(|plugin| plugin.name() == memory_backend);
        (*loads_project && wake.paths.iter().any(|path| workspace.join(path).exists()))
            || (wake.skills && has_entries(&folders.skills()))
            || (wake.memories
                && backend.is_some_and(|it| has_entries(&folders.data(it.data_name()))))
    }
}

fn has_entries(folder: &Path) -> bool {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .any(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
}
