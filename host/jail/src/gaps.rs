//! The promises that a tier cannot keep.

use deepreef_protocol::Gap;

use crate::{Layout, Tier};

/// The first Landlock version that governs truncation.
const LANDLOCK_TRUNCATE: u8 = 3;
/// The first that governs signals and abstract sockets.
pub(crate) const LANDLOCK_SCOPES: u8 = 6;

pub(crate) fn list(layout: &Layout, tier: Tier, landlock: u8) -> Vec<Gap> {
    let real = !layout.is_locked();
    let has_ports = !(layout.host_ports.is_empty() && layout.published_ports.is_empty());
    let gaps: &[(bool, Gap)] = match tier {
        Tier::Namespaces => &[],
        Tier::Landlock => &[
            (real, Gap::GitWritable),
            (real, Gap::SecretsReadable),
            (true, Gap::MetadataOpen),
            (true, Gap::ServersNeedNetwork),
            (true, Gap::NoTerminalOrTmp),
            (has_ports, Gap::NoPorts),
            (real && layout.state.starts_with(&layout.workspace), Gap::StateListed),
            (landlock < LANDLOCK_TRUNCATE, Gap::FilesTruncatable),
            (landlock < LANDLOCK_SCOPES, Gap::SignalsOpen),
        ],
        Tier::Seatbelt => &[
            (true, Gap::ServersNeedPort),
            (true, Gap::PathsVisible),
            (true, Gap::ProcessesOutlive),
        ],
        Tier::None => {
            &[(true, Gap::FilesOpen), (true, Gap::NetworkOpen), (true, Gap::ProcessesOpen)]
        }
    };
    gaps.iter().filter(|(applies, _)| *applies).map(|(_, gap)| *gap).collect()
}
