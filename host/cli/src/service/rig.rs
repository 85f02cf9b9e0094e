//! What lasts from job to job within a session: the jail with all that runs in it, and the plugins.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use deepreef_capability::{Setup, World};
use deepreef_config::{Config, Loaded, key_from_env};
use deepreef_permission::{Confinement, Policy, Rule};
use deepreef_protocol::Mode;
use deepreef_runtime::{HeldSecret, Limits, PluginToolbox, Stamp};

use crate::failure::{Failure, Result};
use crate::jail::{accepted_tier, layout};
use crate::place::Place;
use crate::roster::{Roll, Roster};
use crate::{logging, typos};

#[derive(Clone)]
pub struct Rig {
    pub world: Arc<World>,
    pub toolbox: Arc<PluginToolbox>,
    /// Of the installed plugins, as the toolbox has them.
    stamp: [Stamp; 2],
}

impl Rig {
    /// `folder` is the session's.
    pub async fn new(
        place: &Place,
        loaded: &Loaded,
        roll: Roll,
        mode: Mode,
        id: &str,
        folder: &Path,
        notify: impl Fn(String),
    ) -> Result<Self> {
        typos::check(place, loaded, &roll, &notify)?;
        let (config, roster) = (&loaded.config, Roster::new(place));
        let (stamp, plugins) = (roll.stamp.clone(), roll.into_enabled());
        let rules = config.permissions.clone();
        let workspace = place.workspace.to_string_lossy();
        let by_either_path = |rules: Vec<Rule>| {
            rules
                .into_iter()
                .flat_map(|rule| [rule.within(&workspace), Some(rule)])
                .flatten()
                .collect()
        };
        let setup = Setup {
            layout: layout(&place.home, &place.workspace, config),
            accepted: accepted_tier(config),
            policy: Policy {
                allow: rules.allow,
                ask: by_either_path(rules.ask),
                deny: by_either_path(rules.deny),
                ..Policy::new(mode, Confinement::Full)
            },
            session_id: id.to_owned(),
            session_folder: folder.to_owned(),
            project_folder: place.project_state(),
            undo_bytes: undo_bytes(config),
        };
        // A private copy can take a while to make.
        let world = tokio::task::spawn_blocking(|| World::new(setup))
            .await
            .map_err(Failure::failed)?
            .map_err(Failure::failed)?;

        let secret = |(name, secret): (&String, &deepreef_config::PluginSecret)| {
            let value = key_from_env(&secret.env.0).inspect(logging::keep_secret);
            let header = secret.header.as_deref().unwrap_or("Authorization").to_owned();
            (name.clone(), HeldSecret { value, origin: secret.origin.0.to_string(), header })
        };
        let setup = deepreef_runtime::Setup {
            limits: Limits {
                time: Duration::from_secs(config.plugins.time_limit.get().into()),
                memory: (config.plugins.memory_limit_mb.get() as usize) << 20,
            },
            folders: roster.folders.clone(),
            workspace: place.workspace.clone(),
            session_folder: folder.to_owned(),
            is_locked: mode == Mode::Locked,
            loads_project: mode != Mode::Locked && place.trusted_workspace().is_some(),
            declarations: roster.declarations(loaded, &plugins, &notify),
            settings: config
                .settings
                .iter()
                .map(|(name, table)| (name.clone(), serde_json::json!(table)))
                .collect(),
            secrets: config.secrets.iter().map(secret).collect(),
            memory_backend: config.memory.backend.clone(),
            redact: logging::redact,
        };
        let toolbox = PluginToolbox::new(plugins, Arc::clone(&world), setup, notify).await;
        require(config, &toolbox)?;
        Ok(Self { world, toolbox: Arc::new(toolbox), stamp })
    }

    /// Takes up plugins that were installed, changed or removed since, and says whether any were.
    pub async fn reload(
        &mut self,
        place: &Place,
        loaded: &Loaded,
        notify: impl Fn(String),
    ) -> Result<bool> {
        let roster = Roster::new(place);
        let stamp = roster.stamp();
        if stamp == self.stamp {
            return Ok(false);
        }
        let plugins = roster.enabled(&loaded.config, &notify)?;
        let declarations = roster.declarations(loaded, &plugins, &notify);
        let toolbox = self.toolbox.reloaded(plugins, declarations, notify).await;
        require(&loaded.config, &toolbox)?;
        (self.toolbox, self.stamp) = (Arc::new(toolbox), stamp);
        Ok(true)
    }
}

fn require(config: &Config, toolbox: &PluginToolbox) -> Result {
    config.plugins.required.iter().try_for_each(|name| {
        let missing = |why| Failure::usage(format!("the plugin {name} is required, and {why}"));
        toolbox.require(name).map_err(missing)
    })
}

pub fn undo_bytes(config: &Config) -> u64 {
    u64::from(config.undo.max_size_mb.get()) << 20
}
