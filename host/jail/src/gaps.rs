//! The promises that a tier cannot keep, in the user's words.

use crate::{Layout, Tier};

/// The first Landlock version that governs truncation.
const LANDLOCK_TRUNCATE: u8 = 3;
/// The first that governs signals and abstract sockets.
pub(crate) const LANDLOCK_SCOPES: u8 = 6;

pub(crate) fn list(layout: &Layout, tier: Tier, landlock: u8) -> Vec<&'static str> {
    let real = !layout.is_locked();
    let has_ports = !(layout.host_ports.is_empty() && layout.published_ports.is_empty());
    let gaps: &[(bool, &str)] = match tier {
        Tier::Namespaces => &[],
        Tier::Landlock => &[
            (
                real,
                "A command that can write to the workspace can change .git and .deepreef in it, \
                 and one that may commit can change git's config and hooks.",
            ),
            (real, "A command that can write to the workspace can read secret files in it."),
            (
                true,
                "Commands can change the modes and times of your files outside the workspace, \
                 test whether a path exists, and list your processes.",
            ),
            (true, "There is no private loopback: a command needs the network to run a server."),
            (true, "Commands cannot open a pseudo-terminal, or use /tmp or shared memory."),
            (has_ports, "Single ports cannot be opened."),
            (
                real && layout.state.starts_with(&layout.workspace),
                "The workspace holds the state folder, so commands can list the names in it, and \
                 cannot create files in the folders above it.",
            ),
            (
                landlock < LANDLOCK_TRUNCATE,
                "Commands can empty files of yours outside the workspace.",
            ),
            (
                landlock < LANDLOCK_SCOPES,
                "Commands can signal your other processes, the one that cleans up after them too.",
            ),
        ],
        Tier::Seatbelt => &[
            (true, "There is no private loopback: a server needs the network or an opened port."),
            (true, "Commands can test whether a path exists."),
            (true, "A process that leaves its process group can outlive the agent."),
        ],
        Tier::None => &[
            (true, "Commands can read and change every file that you can, keys and .git included."),
            (true, "Commands can use the network and your sockets, and install into your caches."),
            (true, "Commands can inspect and signal your other processes, the agent included."),
        ],
    };
    gaps.iter().filter(|(applies, _)| *applies).map(|(_, gap)| *gap).collect()
}
