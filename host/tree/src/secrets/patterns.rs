//! Which names and contents mark a secret file, and which folders are not searched for them.
//! docs/undo.md lists the same patterns.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::tree::{name_of, parent_of};
use crate::{Scope, Stat, Tree};

/// A key is a few kilobytes, and a bundle of certificates that ends in one not much more.
pub(super) const MAX_KEY_FILE: u64 = 1 << 20;

/// How a name starts, how it ends, and whether anything may come between.
struct Pattern(&'static str, &'static str, bool);

const fn name(name: &'static str) -> Pattern {
    Pattern(name, "", false)
}

const fn around(start: &'static str, end: &'static str) -> Pattern {
    Pattern(start, end, true)
}

#[rustfmt::skip]
const KEYS: &[Pattern] = &[
    name(".netrc"), name("_netrc"), name(".git-credentials"), name(".pgpass"), name(".pypirc"),
    name(".vault-token"), name(".htpasswd"), name("master.key"), name("kubeconfig"),
    name("id_rsa"), name("id_dsa"), name("id_ecdsa"), name("id_ecdsa_sk"), name("id_ed25519"),
    name("id_ed25519_sk"), around("", ".p12"), around("", ".pfx"), around("", ".ppk"),
    around("", ".jks"),
];
/// Unless the name marks a template.
#[rustfmt::skip]
const SETTINGS: &[Pattern] = &[
    around("", ".env"), around(".env.", ""), around(".env-", ""), around(".env_", ""),
    around(".env~", ""), around(".envrc", ""), around(".dev.vars", ""),
    around("", ".tfstate"), around("", ".tfstate.backup"), around("", ".tfvars"),
    around("", ".tfvars.json"), name("credentials.json"), name(".credentials.json"),
    around("service-account", ".json"), around("service_account", ".json"),
    around("client_secret", ".json"), name("secrets.yml"), name("secrets.yaml"),
    name("secrets.json"), name("secrets.toml"),
];
#[rustfmt::skip]
const MAYBE_KEYS: &[Pattern] = &[
    around("", "key"), around("", ".pem"), around("", ".p8"), around("", ".asc"),
    around("", "_rsa"), around("", "_ecdsa"), around("", "_ed25519"),
];
const IN_FOLDERS: &[(&str, &str)] = &[
    (".aws", "credentials"),
    (".cargo", "credentials.toml"),
    (".docker", "config.json"),
    (".kube", "config"),
];
const TEMPLATE_WORDS: &[&str] = &["example", "sample", "template", "dist"];

const DEPENDENCY_FOLDERS: &[&str] = &["node_modules", "site-packages", "__pycache__"];
const DEPENDENCY_MARKERS: &[&str] = &["CACHEDIR.TAG", "pyvenv.cfg"];

impl Pattern {
    fn matches(&self, name: &[u8]) -> bool {
        let &Self(start, end, is_open) = self;
        name.len().checked_sub(start.len() + end.len()).is_some_and(|between| {
            (is_open || between == 0)
                && name[..start.len()].eq_ignore_ascii_case(start.as_bytes())
                && name[start.len() + between..].eq_ignore_ascii_case(end.as_bytes())
        })
    }
}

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
        let is = |text: &str| name.eq_ignore_ascii_case(text.as_bytes());
        let is_among = |patterns: &[Pattern]| patterns.iter().any(|it| it.matches(name));
        if is_among(KEYS)
            || (is_among(SETTINGS) && !is_template(path))
            || IN_FOLDERS.iter().any(|(folder, file)| is(file) && parent_of(path).ends_with(folder))
        {
            Some(Self::Always)
        } else if is_among(MAYBE_KEYS) || (name.starts_with(b"id_") && !name.contains(&b'.')) {
            Some(Self::IfPrivateKey)
        } else {
            is(".npmrc").then_some(Self::IfToken)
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
    let mut words = name_of(path).as_encoded_bytes().split(|byte| b".-_".contains(byte));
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
