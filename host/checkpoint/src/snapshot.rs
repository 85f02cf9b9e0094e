//! What a path held at one moment, in a few bytes.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use deepreef_tree::{Content, Digest, Form, Stat, Tree, Version};
use serde::{Deserialize, Serialize};

use crate::Result;

/// Larger files are followed by their stat alone.
pub const MAX_FILE: u64 = 16 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Snapshot {
    #[default]
    Absent,
    Known(Version),
    /// Something that was not read, told apart by a digest of its stat.
    Unread(Digest),
}

impl Snapshot {
    /// Something that was never seen, and so equals nothing on disk.
    pub const UNSEEN: Self = Self::Unread(Digest([0; 32]));

    pub fn of(content: Option<&Content>) -> Self {
        content.map_or(Self::Absent, |content| Self::Known(content.version()))
    }

    pub fn unread(stat: &Stat) -> Self {
        let fields = [stat.size, stat.inode, stat.modified as u64, stat.changed as u64];
        Self::Unread(Digest::of(fields.map(u64::to_le_bytes).as_flattened()))
    }

    /// Reads `path` if it can be read and is no larger than [`MAX_FILE`].
    pub fn take(tree: &Tree, path: &Path, stat: &Stat) -> (Self, Option<Content>) {
        match (stat.size <= MAX_FILE).then(|| tree.content_of(path, stat)) {
            Some(Ok(content)) => (Self::Known(content.version()), Some(content)),
            _ => (Self::unread(stat), None),
        }
    }

    pub fn digest(self) -> Option<Digest> {
        if let Self::Known(version) = self { Some(version.digest) } else { None }
    }

    /// The start of its digest.
    pub fn mark(self) -> u64 {
        match self {
            Self::Absent => 0,
            Self::Known(Version { digest, .. }) | Self::Unread(digest) => {
                digest.0.first_chunk().copied().map_or(0, u64::from_le_bytes)
            }
        }
    }

    pub fn is_folder(self) -> bool {
        matches!(self, Self::Known(version) if version.form.is_folder())
    }

    /// Whether it is something other than a folder.
    pub fn is_leaf(self) -> bool {
        self != Self::Absent && !self.is_folder()
    }
}

/// What a path holds now, to compare with snapshots of either sort.
pub struct Present {
    pub stat: Option<Stat>,
    /// `None` also where something is there that cannot be read.
    pub version: Option<Version>,
}

impl Present {
    pub fn at(tree: &Tree, path: &Path) -> Result<Self> {
        let stat = tree.stat(path)?;
        Ok(Self { stat, version: stat.and_then(|stat| tree.version_of(path, &stat).ok()) })
    }

    pub fn is(&self, snapshot: Snapshot) -> bool {
        match snapshot {
            Snapshot::Absent => self.stat.is_none(),
            Snapshot::Known(version) => self.version == Some(version),
            Snapshot::Unread(_) => self.stat.as_ref().map(Snapshot::unread) == Some(snapshot),
        }
    }
}

/// A sum over all files that starts at 0, so that it needs only the changes and no first reading.
#[derive(Clone, Copy, Default)]
pub struct Fingerprint(pub u64);

impl Fingerprint {
    pub fn shift(&mut self, path: &Path, before: Snapshot, after: Snapshot) {
        self.0 ^= term(path, before) ^ term(path, after);
    }
}

fn term(path: &Path, snapshot: Snapshot) -> u64 {
    let (mode, digest) = match snapshot {
        Snapshot::Known(Version { form: Form::File { mode }, digest }) => (Some(mode), digest),
        Snapshot::Known(Version { form: Form::Link, digest }) | Snapshot::Unread(digest) => {
            (None, digest)
        }
        _ => return 0,
    };
    let mut hasher = DefaultHasher::new();
    (path, mode, digest).hash(&mut hasher);
    hasher.finish()
}
