//! The user's side of a grant: how much less than it asks for a plugin is given.

use std::collections::BTreeMap;
use std::fmt;

use deepreef_permission::{path_contains, wildcard};
use serde::{Deserialize, Serialize};

use crate::Descriptor;

/// A kind of thing that a plugin can ask for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RightKind {
    Read,
    Write,
    Programs,
    Network,
    Hosts,
    Secrets,
    Hooks,
    Session,
    Memory,
    Data,
    Skills,
    Servers,
    Rules,
    /// Being a parser or a test runner.
    Languages,
}

/// The most that is allowed of each kind that it names. It outlasts updates.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Narrowing(pub BTreeMap<RightKind, Vec<String>>);

impl RightKind {
    /// Whether it is a list, of which a part can be granted.
    pub fn has_items(self) -> bool {
        use RightKind::{Hooks, Hosts, Programs, Read, Secrets, Write};
        matches!(self, Read | Write | Programs | Hosts | Secrets | Hooks)
    }

    /// Whether whoever may do `wide` may do `narrow`.
    pub fn covers(self, wide: &str, narrow: &str) -> bool {
        match self {
            Self::Read | Self::Write => path_contains(wide, narrow),
            Self::Programs => wide == "*" || wide == narrow,
            Self::Hosts => wildcard(wide, narrow),
            _ => wide == narrow,
        }
    }
}

impl fmt::Display for RightKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Narrowing {
    /// Leaves in `descriptor` what is both asked for and allowed.
    pub fn apply(&self, descriptor: &mut Descriptor) {
        descriptor.narrowed = self.0.keys().copied().collect();
        let manifest = &mut descriptor.manifest;
        for (&kind, allowed) in &self.0 {
            let narrow = |asked: Option<&mut Vec<String>>| {
                asked.into_iter().for_each(|asked| *asked = common(kind, asked, allowed));
            };
            match kind {
                RightKind::Read => narrow(manifest.workspace.as_mut().map(|it| &mut it.read)),
                RightKind::Write => narrow(manifest.workspace.as_mut().map(|it| &mut it.write)),
                RightKind::Programs => narrow(manifest.process.as_mut().map(|it| &mut it.programs)),
                RightKind::Network => manifest.process.iter_mut().for_each(|it| it.network = false),
                RightKind::Hosts => {
                    narrow(manifest.http.as_mut().map(|it| &mut it.hosts));
                    // These two name origins as well.
                    for http in manifest.http.iter_mut().filter(|_| allowed.is_empty()) {
                        http.origin_settings.clear();
                        http.secrets.clear();
                    }
                }
                RightKind::Secrets => narrow(manifest.http.as_mut().map(|it| &mut it.secrets)),
                RightKind::Hooks => manifest.hooks.retain(|at| allowed.contains(&at.to_string())),
                RightKind::Session => manifest.session = false,
                RightKind::Memory => manifest.memory = false,
                RightKind::Data => manifest.data = false,
                RightKind::Skills => manifest.skills = false,
                RightKind::Servers => (manifest.serves, descriptor.declarations) = (None, None),
                RightKind::Languages => {
                    (manifest.parses, descriptor.has_test_runner) = Default::default()
                }
                RightKind::Rules => {
                    manifest.discovers = false;
                    let catalog = &mut descriptor.catalog;
                    (catalog.rules, catalog.skills, catalog.profiles) = Default::default();
                }
            }
        }
    }
}

/// Of each pair in which one covers the other, the narrower.
fn common(kind: RightKind, asked: &[String], allowed: &[String]) -> Vec<String> {
    let mut common = Vec::new();
    for (asked, allowed) in asked.iter().flat_map(|a| allowed.iter().map(move |b| (a, b))) {
        let narrower = [(allowed, asked), (asked, allowed)]
            .into_iter()
            .find_map(|(wide, narrow)| kind.covers(wide, narrow).then_some(narrow));
        common.extend(narrower.filter(|narrower| !common.contains(*narrower)).cloned());
    }
    common
}
