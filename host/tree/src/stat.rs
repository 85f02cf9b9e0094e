//! File metadata in one plain, storable shape, whichever call it came from.

use std::time::{SystemTime, UNIX_EPOCH};

use cap_std::fs::{Metadata, MetadataExt};
use serde::{Deserialize, Serialize};

use crate::Form;

const SECOND: i64 = 1_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    File,
    Folder,
    Link,
    /// A FIFO, socket or device.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stat {
    pub kind: Kind,
    /// The permission bits.
    pub mode: u32,
    pub size: u64,
    pub device: u64,
    pub inode: u64,
    /// The number of hard links.
    pub links: u64,
    /// The mtime and the ctime, in nanoseconds since the epoch.
    pub modified: i64,
    pub changed: i64,
    /// When the file was made, where the file system says.
    pub born: Option<i64>,
}

impl Stat {
    pub fn form(&self) -> Option<Form> {
        match self.kind {
            Kind::File => Some(Form::File { mode: self.mode }),
            Kind::Folder => Some(Form::Folder { mode: self.mode }),
            Kind::Link => Some(Form::Link),
            Kind::Other => None,
        }
    }

    /// The same for every name of one file. The birth time tells apart files that reuse an inode.
    pub fn identity(&self) -> (u64, u64, Option<i64>) {
        (self.device, self.inode, self.born)
    }

    pub fn is_same_file(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }

    /// Whether any change after `moment` is sure to give a different `Stat`. A file that was
    /// written within one tick of the file system's clock can change again and look the same.
    pub fn is_settled_at(&self, moment: SystemTime) -> bool {
        is_surely_before(self.changed, moment)
    }

    /// Whether the file is known to have existed at `moment`, under whatever name.
    pub fn existed_at(&self, moment: SystemTime) -> bool {
        self.born.is_some_and(|born| is_surely_before(born, moment))
    }

    /// `moment` on the scale of the times here.
    pub fn time(moment: SystemTime) -> i64 {
        moment.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as i64
    }
}

fn is_surely_before(time: i64, moment: SystemTime) -> bool {
    let tick = if time % SECOND == 0 { 2 * SECOND } else { SECOND / 50 };
    time.saturating_add(tick) < Stat::time(moment)
}

impl From<Metadata> for Stat {
    fn from(metadata: Metadata) -> Self {
        let nanoseconds = |whole: i64, part| whole.saturating_mul(SECOND).saturating_add(part);
        Self {
            kind: match metadata.file_type() {
                kind if kind.is_file() => Kind::File,
                kind if kind.is_dir() => Kind::Folder,
                kind if kind.is_symlink() => Kind::Link,
                _ => Kind::Other,
            },
            mode: metadata.mode() & 0o7777,
            size: metadata.len(),
            device: metadata.dev(),
            inode: metadata.ino(),
            links: metadata.nlink(),
            modified: nanoseconds(metadata.mtime(), metadata.mtime_nsec()),
            changed: nanoseconds(metadata.ctime(), metadata.ctime_nsec()),
            born: metadata.created().ok().map(|born| Self::time(born.into_std())),
        }
    }
}

impl From<std::fs::Metadata> for Stat {
    fn from(metadata: std::fs::Metadata) -> Self {
        Metadata::from_just_metadata(metadata).into()
    }
}
