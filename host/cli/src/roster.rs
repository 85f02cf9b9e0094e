//! Which plugins there are in a place: the built-in ones, the user's, and a trusted project's.

use deepreef_config::{Config, WantedPlugin};
use deepreef_runtime::{Folders, Index, Names, Plugin, Record, Shelf, Stamp};

use crate::failure::{Failure, Result};
use crate::place::Place;

pub struct Roster {
    pub user: Shelf,
    /// What the user installed because this folder's config wants it.
    pub project: Shelf,
    pub folders: Folders,
}

pub struct Entry {
    pub plugin: Plugin,
    pub is_enabled: bool,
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
        let enabled = self.entries(config, notify)?.into_iter().filter(|entry| entry.is_enabled);
        Ok(enabled.map(|entry| entry.plugin).collect())
    }

    /// One that cannot be used is a notice. One that is disabled keeps its names.
    pub fn entries(&self, config: &Config, notify: impl Fn(String)) -> Result<Vec<Entry>> {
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
        let entry =
            |plugin: Plugin| Entry { is_enabled: !disabled.contains(plugin.name()), plugin };
        Ok(plugins.into_iter().map(entry).collect())
    }
}

pub fn is_wanted(record: &Record, wanted: &WantedPlugin) -> bool {
    record.terms.digest == wanted.digest
}
