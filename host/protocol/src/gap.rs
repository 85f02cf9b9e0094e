//! The promises that a weaker jail cannot keep, in the user's words.

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Gap {
    #[error(
        "A command that can write to the workspace can change .git and .deepreef in it, \
         and one that may commit can change git's config and hooks."
    )]
    GitWritable,
    #[error("A command that can write to the workspace can read secret files in it.")]
    SecretsReadable,
    #[error(
        "Commands can change the modes and times of your files outside the workspace, \
         test whether a path exists, and list your processes."
    )]
    MetadataOpen,
    #[error("There is no private loopback: a command needs the network to run a server.")]
    ServersNeedNetwork,
    #[error("There is no private loopback: a server needs the network or an opened port.")]
    ServersNeedPort,
    #[error("Commands cannot open a pseudo-terminal, or use /tmp or shared memory.")]
    NoTerminalOrTmp,
    #[error("Single ports cannot be opened.")]
    NoPorts,
    #[error(
        "The workspace holds the state folder, so commands can list the names in it, and \
         cannot create files in the folders above it."
    )]
    StateListed,
    #[error("Commands can empty files of yours outside the workspace.")]
    FilesTruncatable,
    #[error("Commands can signal your other processes, the one that cleans up after them too.")]
    SignalsOpen,
    #[error("Commands can test whether a path exists.")]
    PathsVisible,
    #[error("A process that leaves its process group can outlive the agent.")]
    ProcessesOutlive,
    #[error("Commands can read and change every file that you can, keys and .git included.")]
    FilesOpen,
    #[error("Commands can use the network and your sockets, and install into your caches.")]
    NetworkOpen,
    #[error("Commands can inspect and signal your other processes, the agent included.")]
    ProcessesOpen,
}
