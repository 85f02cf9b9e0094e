//! Which folders the user trusts, and as what they trusted them.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use deepreef_protocol::Trust;

use crate::error::{cannot, unusable};
use crate::home::{Home, PROJECT_FOLDER};
use crate::{ConfigError, stored};

/// The folders of a project, and the tables of its config, that can declare code to run.
const RUNNABLE: [&str; 4] = ["hooks", "lsp", "mcp", "plugins"];
const MAX_DEPTH: u32 = 16;

pub struct TrustStore {
    path: PathBuf,
    home: PathBuf,
}

/// Each folder, and a digest of what it declared when it was trusted.
type Entries = BTreeMap<PathBuf, String>;

impl TrustStore {
    pub fn new(home: &Home) -> Self {
        Self { path: home.path().join("trust.json"), home: home.path().to_owned() }
    }

    /// A folder inside a trusted repository is trusted with it, unless it declares code of its own.
    /// Nothing else is inherited: trusting `~` must not trust every clone below it.
    pub fn check(&self, workspace: &Path) -> Result<Trust, ConfigError> {
        let entries: Entries = stored::load(&self.path)?;
        let status = |folder: &Path| -> Result<_, ConfigError> {
            Ok(match entries.get(folder) {
                None => Trust::Unknown,
                Some(digest) if *digest == self.declared(folder)? => Trust::Trusted,
                Some(_) => Trust::Changed,
            })
        };
        match (status(workspace)?, repository_root(workspace).map(status).transpose()?) {
            (Trust::Unknown, Some(inherited)) if inherited != Trust::Unknown => {
                let declares_nothing =
                    self.declared(workspace)? == blake3::Hasher::new().finalize().to_string();
                Ok(if declares_nothing { inherited } else { Trust::Unknown })
            }
            (own, _) => Ok(own),
        }
    }

    pub fn add(&self, workspace: &Path) -> Result<(), ConfigError> {
        if workspace.to_str().is_none() {
            return Err(unusable(
                workspace,
                "has a name that is not UTF-8, so pass --trust each time",
            ));
        }
        let digest = self.declared(workspace)?;
        stored::update(&self.path, |entries: &mut Entries| {
            drop(entries.insert(workspace.to_owned(), digest))
        })
    }

    /// Whether it was there.
    pub fn remove(&self, workspace: &Path) -> Result<bool, ConfigError> {
        stored::update(&self.path, |entries: &mut Entries| entries.remove(workspace).is_some())
    }

    pub fn folders(&self) -> Result<Vec<PathBuf>, ConfigError> {
        Ok(stored::load::<Entries>(&self.path)?.into_keys().collect())
    }

    fn declared(&self, workspace: &Path) -> Result<String, ConfigError> {
        let mut hasher = blake3::Hasher::new();
        hash_files(&workspace.join(".mcp.json"), 0, &mut hasher)?;
        let folder = workspace.join(PROJECT_FOLDER);
        // In the home folder it is the user's own state.
        if folder != self.home {
            let text = stored::read_text(&Home::project_config(workspace))?.unwrap_or_default();
            let config: toml::Table = text.parse().unwrap_or_default();
            for name in RUNNABLE {
                hash_files(&folder.join(name), 0, &mut hasher)?;
                if let Some(table) = config.get(name) {
                    hasher.update(format!("{name}={table}").as_bytes());
                }
            }
        }
        Ok(hasher.finalize().to_string())
    }
}

/// An empty `.git` does not count: the jail puts one in a plain folder while a command runs.
pub fn repository_root(folder: &Path) -> Option<&Path> {
    folder
        .ancestors()
        .find(|ancestor| ancestor.join(".git").is_file() || ancestor.join(".git/HEAD").exists())
}

fn hash_files(path: &Path, depth: u32, hasher: &mut blake3::Hasher) -> Result<(), ConfigError> {
    if depth > MAX_DEPTH {
        return Err(unusable(path, "is nested too deeply"));
    }
    if path.is_file() {
        let mut contents = blake3::Hasher::new();
        fs::File::open(path)
            .and_then(|file| contents.update_reader(file))
            .map_err(cannot("read", path))?;
        hasher.update(path.as_os_str().as_bytes()).update(contents.finalize().as_bytes());
    } else if path.is_dir() {
        let entries =
            fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut entries: Vec<_> = entries.map_err(cannot("list", path))?;
        entries.sort();
        entries.iter().try_for_each(|entry| hash_files(entry, depth + 1, hasher))?;
    }
    Ok(())
}
