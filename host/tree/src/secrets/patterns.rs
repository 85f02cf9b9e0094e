//! Which names and contents mark a secret file, and which folders are not searched for them.
//! docs/undo.md lists the same patterns.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::tree::name_of;
use crate::{Scope, Stat, Tree};

/// A key is a few kilobytes, and a bundle of certificates that ends in one not much more.
pub(super) const MAX_KEY_FILE: u64 = 1 << 20;

const NAMES: &[&str] = &[
    ".env",
    ".netrc",
    "_netrc",
    ".git-credentials",
    ".pgpass",
    ".pypirc",
    ".vault-token",
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ecdsa_sk",
    "id_ed25519",
    "id_ed25519_sk",
];
const ENDINGS: &[&str] = &[".p12", ".pfx", ".ppk", ".jks"];
const KEY_ENDINGS: &[&str] = &[".pem", ".key", ".p8"];
const TEMPLATE_WORDS: &[&str] = &["example", "sample", "template", "dist"];
const PATHS: &[&str] = &[".aws/credentials", ".cargo/credentials.toml"];

const DEPENDENCY_FOLDERS: &[&str] = &["node_modules", "site-packages", "__pycache__"];
const DEPENDENCY_MARKERS: &[&str] = &["CACHEDIR.TAG", "pyvenv.cfg"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Suspicion {
    Always,
    IfPrivateKey,
    IfToken,
}

impl Suspicion {
    /// Case is ignored, as some file systems do. This runs for every file of a search.
    pub fn of(path: &Path) -> Option<Self> {
        let name = name_of(path).as_encoded_bytes();
        let is = |text: &&str| name.eq_ignore_ascii_case(text.as_bytes());
        let ends_with = |end: &&str| {
            let start = name.len().checked_sub(end.len());
            start.is_some_and(|start| name[start..].eq_ignore_ascii_case(end.as_bytes()))
        };
        if name.get(..5).is_some_and(|start| start.eq_ignore_ascii_case(b".env.")) {
            (!is_template(path)).then_some(Self::Always)
        } else if NAMES.iter().any(is)
            || ENDINGS.iter().any(ends_with)
            || PATHS.iter().any(|tail| path.ends_with(tail))
        {
            Some(Self::Always)
        } else if KEY_ENDINGS.iter().any(ends_with)
            || name.starts_with(b"id_") && !name.contains(&b'.')
        {
            Some(Self::IfPrivateKey)
        } else {
            is(&".npmrc").then_some(Self::IfToken)
        }
    }

    pub fn is_borne_out_by(self, contents: &[u8]) -> bool {
        let marks: &[&str] = match self {
            Self::Always => return true,
            Self::IfPrivateKey => &["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"],
            Self::IfToken => &["_auth", "_password"],
        };
        let text = encoding_rs::UTF_8.decode(contents).0;
        marks.iter().any(|mark| text.contains(mark))
    }
}

pub(super) fn is_template(path: &Path) -> bool {
    let mut words = name_of(path).as_encoded_bytes().split(|byte| *byte == b'.');
    words.any(|word| TEMPLATE_WORDS.iter().any(|it| word.eq_ignore_ascii_case(it.as_bytes())))
}

/// Suspect files, and the folders that may hold them.
#[derive(Clone)]
pub(super) struct Suspects {
    pub tree: Tree,
    pub since: SystemTime,
}

impl Suspects {
    pub fn is_dependency_folder(&self, folder: &Path) -> bool {
        let Some(name) = folder.file_name() else { return false };
        let location = self.tree.location().join(folder);
        let stat = |path: &Path| path.symlink_metadata().ok().map(Stat::from);
        // A marker that was dropped into an older folder must not uncover what is in it.
        let is_genuine = |marker: Stat| {
            marker.is_settled_at(self.since)
                || stat(&location).is_some_and(|it| it.born.is_some() && !it.existed_at(self.since))
        };
        DEPENDENCY_FOLDERS.iter().any(|known| name == OsStr::new(known))
            || DEPENDENCY_MARKERS.iter().filter_map(|it| stat(&location.join(it))).any(is_genuine)
    }
}

impl Scope for Suspects {
    const RULE_FILES: &[&str] = &[];

    fn includes(&self, path: &Path, is_folder: bool) -> bool {
        if is_folder { !self.is_dependency_folder(path) } else { Suspicion::of(path).is_some() }
    }

    fn reloaded(&self, _: &[PathBuf]) -> Self {
        self.clone()
    }
}
