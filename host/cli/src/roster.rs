//! Which plugins there are in a place: the built-in ones, the user's, and a trusted project's.

use std::collections::BTreeSet;

use deepreef_config::{Config, Loaded, WantedPlugin};
use deepreef_protocol::Declaration;
use deepreef_runtime::{Folders, Index, Names, Plugin, Record, Shelf, Stamp};

use crate::failure::{Failure, Result};
use crate::place::Place;

pub struct Roster {
    pub user: Shelf,
    /// What the user installed because this folder's config wants it.
    pub project: Shelf,
    pub folders: Folders,
}

/// The roster as it was read at one moment.
pub struct Roll {
    /// The disabled ones too, which keep their names.
    pub plugins: Vec<Plugin>,
    pub stamp: [Stamp; 2],
    disabled: BTreeSet<String>,
}

impl Roll {
    pub fn named(&self, name: &str) -> Option<&Plugin> {
        self.plugins.iter().find(|plugin| plugin.name() == name)
    }

    pub fn has_enabled(&self, name: &str) -> bool {
        self.named(name).is_some_and(|plugin| self.is_enabled(plugin))
    }

    pub fn is_enabled(&self, plugin: &Plugin) -> bool {
        !self.disabled.contains(plugin.name())
    }

    pub fn into_enabled(mut self) -> Vec<Plugin> {
        self.plugins.retain(|plugin| !self.disabled.contains(plugin.name()));
        self.plugins
    }
}

impl Roster {
    pub fn new(place: &Place) -> Self {
        Self {
            user: Shelf::in_folder(place.home.path()),
            project: Shelf::in_folder(&place.project_state()),
            folders: Folders::new(place.home.path()),
        }
    }

    pub fn stamp(&self) -> [Stamp; 2] {
        [self.user.stamp(), self.project.stamp()]
    }

    /// The installed plugin of that name, and where it is.
    pub fn find(&self, name: &str) -> Result<Option<(&Shelf, Record)>> {
        for shelf in [&self.user, &self.project] {
            if let Some(record) = shelf.index().map_err(Failure::failed)?.plugins.remove(name) {
                return Ok(Some((shelf, record)));
            }
        }
        Ok(None)
    }

    pub fn enabled(&self, config: &Config, notify: impl Fn(String)) -> Result<Vec<Plugin>> {
        Ok(self.read(config, notify)?.into_enabled())
    }

    /// A plugin that cannot be used is a notice.
    pub fn read(&self, config: &Config, notify: impl Fn(String)) -> Result<Roll> {
        // First, so that a change made meanwhile shows at the next look.
        let stamp = self.stamp();
        let index = |shelf: &Shelf| {
            shelf.index().unwrap_or_else(|error| {
                notify(format!("Installed plugins are not loaded: {error}."));
                Index::default()
            })
        };
        let Index { plugins: mut records, disabled } = index(&self.user);
        let mut wanted = config.plugins.wanted.iter().collect::<Vec<_>>();
        wanted.retain(|(name, wanted)| !records.get(*name).is_some_and(|it| is_wanted(it, wanted)));
        let mut installed: Vec<_> = records.into_values().map(|it| (&self.user, it)).collect();
        records = if wanted.is_empty() { Index::default() } else { index(&self.project) }.plugins;
        for (name, wanted) in wanted {
            match records.remove(name).filter(|record| is_wanted(record, wanted)) {
                Some(record) => installed.push((&self.project, record)),
                None => notify(format!(
                    "This project wants the plugin {name}: `deepreef plugin install` shows it and installs it."
                )),
            }
        }

        let mut plugins = deepreef_builtin::plugins().map_err(Failure::failed)?;
        let mut names = Names::default();
        if !installed.is_empty() {
            let mut own = plugins.iter().map(|plugin| names.claim(&plugin.descriptor));
            own.try_for_each(|claimed| claimed.map_err(Failure::failed))?;
        }
        for (shelf, record) in installed {
            let mut plugin = Plugin::installed(shelf, record);
            // A newer deepreef may have taken a name since the plugin was installed.
            plugin.descriptor.yield_commands(&plugins);
            // Its hooks and servers need their files without the plugin ever being called.
            match names.claim(&plugin.descriptor).and_then(|()| self.folders.unpacked(&plugin)) {
                Ok(_) => plugins.push(plugin),
                Err(error) => {
                    notify(format!("The plugin {} is not loaded: {error}.", plugin.name()))
                }
            }
        }
        Ok(Roll { plugins, stamp, disabled })
    }

    /// The servers and hooks of the config, and then those of installed packs.
    pub fn declarations(
        &self,
        loaded: &Loaded,
        plugins: &[Plugin],
        notify: impl Fn(String),
    ) -> Vec<Declaration> {
        let mut all = Loaded { declarations: loaded.declarations.clone(), ..Loaded::default() };
        for plugin in plugins {
            match plugin.descriptor.declared(&self.folders) {
                Ok(declarations) => all.declare(declarations),
                Err(error) => notify(error.to_string()),
            }
        }
        let is_served = |entry| plugins.iter().any(|it| it.descriptor.manifest.can_serve(entry));
        for Declaration { kind, name, .. } in all.declarations.iter().filter(|it| !is_served(it)) {
            notify(format!("{kind}.{name} is not used, since the plugin {kind} is disabled."));
        }
        all.declarations
    }
}

pub fn is_wanted(record: &Record, wanted: &WantedPlugin) -> bool {
    record.terms.digest == wanted.digest
}
