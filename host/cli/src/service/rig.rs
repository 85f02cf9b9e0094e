//! What lasts from job to job within a session: the jail with all that runs in it, and the plugins.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use deepreef_capability::{Setup, World};
use deepreef_config::{Config, Home, Loaded, WeakTier, declarations_from_json, key_from_env};
use deepreef_jail::{Layout, Tier};
use deepreef_permission::{Confinement, Policy};
use deepreef_protocol::{Declaration, DeclaredKind, Mode, Target};
use deepreef_runtime::{
    Descriptor, Folders, HeldSecret, Limits, Plugin, PluginToolbox, RightKind, Stamp,
};

use crate::failure::{Failure, Result};
use crate::logging;
use crate::place::Place;
use crate::roster::Roster;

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
        mode: Mode,
        id: &str,
        folder: &Path,
        notify: impl Fn(String),
    ) -> Result<Self> {
        let (config, roster) = (&loaded.config, Roster::new(place));
        let stamp = roster.stamp();
        let plugins = roster.enabled(config, &notify)?;
        check_settings(&place.home, config, &plugins, &notify)?;
        super::rules::check(place, loaded, &plugins)?;
        let rules = config.permissions.clone();
        let setup = Setup {
            layout: layout(&place.home, &place.workspace, config),
            accepted: accepted_tier(config),
            policy: Policy {
                allow: rules.allow,
                ask: rules.ask,
                deny: rules.deny,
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
            folders: roster.folders,
            workspace: place.workspace.clone(),
            session_folder: folder.to_owned(),
            is_locked: mode == Mode::Locked,
            loads_project: mode != Mode::Locked && place.trusted_workspace().is_some(),
            declarations: declarations(&place.home, loaded, &plugins, &notify),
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
        let declarations = declarations(&place.home, loaded, &plugins, &notify);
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

/// Those of the config, and then those of installed packs.
pub fn declarations(
    home: &Home,
    loaded: &Loaded,
    plugins: &[Plugin],
    notify: impl Fn(String),
) -> Vec<Declaration> {
    let mut all = Loaded { declarations: loaded.declarations.clone(), ..Loaded::default() };
    for plugin in plugins {
        match declared_by(home, &plugin.descriptor) {
            Ok(declarations) => all.declare(declarations),
            Err(failure) => notify(failure.message.into()),
        }
    }
    let is_served = |entry| plugins.iter().any(|it| it.descriptor.manifest.can_serve(entry));
    for Declaration { kind, name, .. } in all.declarations.iter().filter(|it| !is_served(it)) {
        notify(format!("{kind}.{name} is not used, since the plugin {kind} is disabled."));
    }
    all.declarations
}

pub fn declared_by(home: &Home, descriptor: &Descriptor) -> Result<Vec<Declaration>> {
    let Some(json) = &descriptor.declarations else { return Ok(Vec::new()) };
    let root = serde_json::json!(
        Folders::new(home.path()).assets(descriptor).unwrap_or_default().to_string_lossy()
    )
    .to_string();
    let json = json.replace("${CLAUDE_PLUGIN_ROOT}", root.trim_matches('"'));
    let name = &descriptor.manifest.name;
    let mut declarations = declarations_from_json(&json).map_err(|(_, why)| {
        Failure::failed(format!("The servers and hooks of {name} cannot be used: {why}."))
    })?;
    declarations.retain_mut(|entry| narrow(entry, &descriptor.narrowed));
    // Of two entries with one name only the first counts, and no pack's guard may be lost that way.
    for hook in declarations.iter_mut().filter(|entry| entry.kind == DeclaredKind::Hooks) {
        hook.name = format!("{name}-{}", hook.name);
    }
    Ok(declarations)
}

/// Holds a pack's entry to what the user has cut down, and says whether anything is left of it.
fn narrow(entry: &mut Declaration, narrowed: &[RightKind]) -> bool {
    let is_remote = matches!(entry.target, Target::Url(_));
    narrowed.iter().all(|kind| {
        entry.write &= *kind != RightKind::Write;
        entry.network &= !matches!(kind, RightKind::Network | RightKind::Hosts);
        match kind {
            RightKind::Read | RightKind::Programs => is_remote,
            RightKind::Network | RightKind::Hosts => !is_remote,
            RightKind::Hooks => entry.kind != DeclaredKind::Hooks,
            RightKind::Secrets => entry.references().next().is_none(),
            _ => true,
        }
    })
}

/// An installed plugin's unknown key is only a notice, since an update may have dropped it.
pub fn check_settings(
    home: &Home,
    config: &Config,
    plugins: &[Plugin],
    notify: impl Fn(String),
) -> Result {
    for plugin in plugins {
        let (name, known) = (plugin.name(), &plugin.descriptor.manifest.settings);
        let mut keys = config.settings.get(name).into_iter().flat_map(toml::Table::keys);
        let Some(key) = keys.find(|key| !known.contains(key)) else { continue };
        let place = Loaded::locate(home, &format!("settings.{name}.{key}"));
        let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
        let why = format!(
            "{place}: settings.{name} has an unknown key `{key}`; that plugin takes: {known}"
        );
        match plugin.terms() {
            Some(_) => notify(why),
            None => return Err(Failure::usage(why)),
        }
    }
    Ok(())
}

pub fn undo_bytes(config: &Config) -> u64 {
    u64::from(config.undo.max_size_mb.get()) << 20
}

pub fn layout(state: &Home, workspace: &Path, config: &Config) -> Layout {
    let home = std::env::home_dir().unwrap_or_else(|| state.path().to_owned());
    let jail = &config.jail;
    let usual = Layout::new(
        workspace.into(),
        state.path().into(),
        home.clone(),
        state.project(workspace).join("cache"),
    );
    Layout {
        read: jail
            .read
            .iter()
            .map(|root| root.under(&home))
            .chain([Folders::new(state.path()).skills()])
            .collect(),
        write: jail.write.iter().map(|root| root.under(&home)).collect(),
        pass_env: jail.env.iter().map(|name| name.0.clone()).collect(),
        host_ports: jail.host_ports.iter().map(|port| port.get()).collect(),
        published_ports: jail.published_ports.iter().map(|port| port.get()).collect(),
        strongest: jail.tier.map_or(usual.strongest, tier),
        ..usual
    }
}

pub fn accepted_tier(config: &Config) -> Tier {
    config.jail.accept.map_or(Tier::Namespaces, tier)
}

fn tier(weak: WeakTier) -> Tier {
    match weak {
        WeakTier::Landlock => Tier::Landlock,
        WeakTier::Seatbelt => Tier::Seatbelt,
        WeakTier::None => Tier::None,
    }
}
