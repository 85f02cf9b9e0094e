//! The jail that the config asks for: the same for a run, a build, an evaluation and `doctor`.

use std::path::Path;

use deepreef_config::{Config, Home, WeakTier};
use deepreef_jail::{Layout, Tier};
use deepreef_runtime::Folders;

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
