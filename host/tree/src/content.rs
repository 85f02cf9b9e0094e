//! What a path holds, in full ([`Content`]) and in brief ([`Version`]).

use serde::{Deserialize, Serialize, Serializer};

/// Identifies a run of bytes (BLAKE3).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Digest(pub [u8; 32]);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        blake3::hash(bytes).into()
    }
}

impl From<blake3::Hash> for Digest {
    fn from(hash: blake3::Hash) -> Self {
        Self(hash.into())
    }
}

/// The kinds of thing that can be written and restored.
#[derive(Clone, Copy, Debug, Eq, Serialize, Deserialize)]
pub enum Form {
    File {
        mode: u32,
    },
    Link,
    /// The mode is only for making the folder again: all folders compare equal.
    Folder {
        mode: u32,
    },
}

impl Form {
    pub fn is_file(self) -> bool {
        matches!(self, Self::File { .. })
    }

    pub fn is_folder(self) -> bool {
        matches!(self, Self::Folder { .. })
    }
}

impl PartialEq for Form {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File { mode }, Self::File { mode: other }) => mode == other,
            (Self::Link, Self::Link) | (Self::Folder { .. }, Self::Folder { .. }) => true,
            _ => false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Content {
    pub form: Form,
    /// A file's contents or a link's target. Empty for a folder.
    #[serde(serialize_with = "in_one_piece")]
    pub bytes: Vec<u8>,
}

/// By itself, serde writes a byte at a time.
fn in_one_piece<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}

impl Content {
    pub fn version(&self) -> Version {
        Version { form: self.form, digest: Digest::of(&self.bytes) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    pub form: Form,
    pub digest: Digest,
}
