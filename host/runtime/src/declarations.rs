//! The servers and hooks that a pack brings.

use deepreef_config::declarations_from_json;
use deepreef_protocol::{Declaration, DeclaredKind, Target};

use crate::content::PACK_ROOT;
use crate::{Descriptor, Folders, PluginError, RightKind};

impl Descriptor {
    /// Its servers and hooks, as far as the user has granted them.
    pub fn declared(&self, folders: &Folders) -> Result<Vec<Declaration>, PluginError> {
        let Some(json) = &self.declarations else { return Ok(Vec::new()) };
        let (plugin, root) = (&self.manifest.name, folders.assets(self).unwrap_or_default());
        let root = serde_json::json!(root.to_string_lossy()).to_string();
        let mut entries = declarations_from_json(&json.replace(PACK_ROOT, root.trim_matches('"')))
            .map_err(|(_, why)| PluginError::BadDeclarations { plugin: plugin.clone(), why })?;
        entries.retain_mut(|entry| narrow(entry, &self.narrowed));
        // Of two entries with one name only the first counts, and no pack's guard may be lost that way.
        for hook in entries.iter_mut().filter(|entry| entry.kind == DeclaredKind::Hooks) {
            hook.name = format!("{plugin}-{}", hook.name);
        }
        Ok(entries)
    }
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
