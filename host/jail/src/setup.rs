//! From the caller's layout to the helper's first message.

use std::path::PathBuf;

use crate::roots::Roots;
use crate::rules::Access;
use crate::temp::{self, SessionFolder};
use crate::wire::{CargoLayers, Setup, Source, WirePath};
use crate::{JailError, Layout, Tier, View, cargo, environment};

/// Makes the agent's own folders, and resolves links, since rules are about real paths.
pub(crate) fn resolve(mut layout: Layout) -> Result<Layout, JailError> {
    let caches = environment::caches(&layout);
    temp::create_private(&caches).map_err(JailError::folder(&caches))?;
    let mut folders =
        vec![(&mut layout.workspace, false), (&mut layout.state, true), (&mut layout.cache, true)];
    match &mut layout.view {
        View::Real => {}
        View::Overlay { upper, work } => folders.extend([(upper, true), (work, true)]),
        View::Copy(copy) => folders.push((copy, false)),
    }
    for (folder, create) in folders {
        if create {
            temp::create_private(folder).map_err(JailError::folder(folder))?;
        }
        *folder = folder.canonicalize().map_err(JailError::folder(folder))?;
    }
    if layout.read.iter().chain(&layout.write).any(|root| root.parent().is_none()) {
        return Err(JailError::Refused(
            "jail.read and jail.write take folders below /, not / itself".into(),
        ));
    }
    layout.home = layout.home.canonicalize().unwrap_or(layout.home);
    Ok(layout)
}

pub(crate) fn describe(
    layout: &Layout,
    tier: Tier,
    roots: &Roots,
    folder: &SessionFolder,
) -> Setup {
    let wire = |path: &PathBuf| WirePath(path.clone());
    let view = match &layout.view {
        View::Real => None,
        View::Overlay { upper, work } => {
            Some(Source::Overlay { upper: wire(upper), work: wire(work) })
        }
        View::Copy(copy) => Some(Source::Folder(wire(copy))),
    };
    // A cargo home that is visible as a whole is in the workspace or in a configured root.
    let cargo_home = cargo::user_home(layout).canonicalize().ok();
    let cargo_home = cargo_home.filter(|home| roots.rules.access(home) == Access::Hide);
    Setup {
        tier,
        newest_landlock: layout.newest_landlock,
        workspace: wire(&roots.workspace),
        listable: roots.enclosing().unwrap_or(&roots.workspace).into(),
        temp: wire(&folder.path),
        owns_temp: true,
        rules: roots.rules.clone(),
        links: roots.links.clone(),
        view,
        cargo: cargo_home.map(|home| CargoLayers {
            home: WirePath(home),
            layers: WirePath(layout.cache.join("cargo-layers")),
        }),
        host_ports: layout.host_ports.clone(),
        published_ports: layout.published_ports.clone(),
    }
}
