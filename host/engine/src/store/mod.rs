//! Sessions on disk: one folder each, with the event log, the goal and the mailbox.

mod goal;
mod journal;
mod lines;
mod mailbox;
mod replay;

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use deepreef_protocol::{Event, Mode, Way};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use goal::GoalRecord;
pub use journal::Journal;
pub use mailbox::Mailbox;

/// The version of everything in a session's folder.
pub const FORMAT: u32 = 1;

const INFO: &str = "session.json";
const LOG: &str = "events.jsonl";

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot {action} {}: {source}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error("{} is damaged: {source}", path.display())]
    Damaged { path: PathBuf, source: serde_json::Error },
    #[error("{} has format {found}, and this deepreef reads up to {FORMAT}: upgrade it", path.display())]
    Newer { path: PathBuf, found: u32 },
    #[error("no session has the id {0:?}; `deepreef session list` shows them")]
    Unknown(String),
    #[error("more than one session starts with {0:?}; give more of the id")]
    Ambiguous(String),
    #[error("session {0} is in use by another deepreef; `deepreef session fork {0}` makes a copy")]
    Busy(String),
}

fn cannot(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> StoreError {
    move |source| StoreError::Io { action, path: path.to_owned(), source }
}

/// Empty when the file does not exist.
fn read_if_present(path: &Path) -> Result<Vec<u8>, StoreError> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        result => result.map_err(cannot("read", path)),
    }
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    contents: T,
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, StoreError> {
    let bytes = read_if_present(path)?;
    if bytes.is_empty() {
        return Ok(None);
    }
    let damaged = |source| StoreError::Damaged { path: path.to_owned(), source };
    let Versioned { format, contents } = serde_json::from_slice(&bytes).map_err(damaged)?;
    if format > FORMAT {
        return Err(StoreError::Newer { path: path.to_owned(), found: format });
    }
    serde_json::from_value(contents).map(Some).map_err(damaged)
}

fn to_json(contents: impl Serialize) -> io::Result<Vec<u8>> {
    Ok(serde_json::to_vec_pretty(&Versioned { format: FORMAT, contents })?)
}

/// What a list of sessions needs, kept apart from the log so that listing reads no logs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SessionInfo {
    pub workspace: String,
    pub title: String,
    /// The models, mode and way that were chosen for it, which the session keeps when it goes on.
    pub worker: Option<String>,
    pub supervisor: Option<String>,
    pub mode: Option<Mode>,
    pub way: Option<Way>,
}

pub struct SessionStore {
    folder: PathBuf,
}

/// A session on disk.
#[derive(Debug, Clone)]
pub struct Stored {
    pub id: String,
    pub folder: PathBuf,
    pub info: SessionInfo,
    pub updated: SystemTime,
}

/// A session that this process alone may write to.
pub struct OpenSession {
    pub stored: Stored,
    log: Arc<File>,
}

impl SessionStore {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub fn new_id() -> String {
        let now = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S");
        format!("{now}-{:06x}", fastrand::u32(..1 << 24))
    }

    pub fn create(&self, id: Option<String>, info: SessionInfo) -> Result<OpenSession, StoreError> {
        let id = id.unwrap_or_else(Self::new_id);
        let folder = self.folder.join(&id);
        fs::create_dir_all(&folder).map_err(cannot("create", &folder))?;
        let open = Stored { id, folder, info, updated: SystemTime::now() }.open()?;
        let path = open.stored.folder.join(INFO);
        let written = to_json(&open.stored.info).and_then(|json| fs::write(&path, json));
        // Nothing would ever list or delete a folder that lacks this file.
        let tidy = |_: &_| _ = fs::remove_dir_all(&open.stored.folder);
        written.inspect_err(tidy).map_err(cannot("write", &path))?;
        Ok(open)
    }

    /// Every session or why it cannot be read, the last used first. Each is read when it is reached.
    pub fn into_recent(
        self,
    ) -> Result<impl Iterator<Item = Result<Stored, StoreError>>, StoreError> {
        let mut ids: Vec<_> = self.ids()?.into_iter().map(|id| (self.updated(&id), id)).collect();
        ids.sort_unstable_by(|a, b| b.cmp(a));
        let loaded = ids.into_iter().map(move |(_, id)| self.load(id));
        Ok(loaded.filter(|loaded| !matches!(loaded, Err(StoreError::Unknown(_)))))
    }

    /// The session with this id, or with the only id that starts so.
    pub fn find(&self, prefix: &str) -> Result<Stored, StoreError> {
        self.load(self.complete(prefix)?)
    }

    /// As [`Self::find`], with nothing read. It serves to delete a session that is damaged.
    pub fn find_unread(&self, prefix: &str) -> Result<Stored, StoreError> {
        let id = self.complete(prefix)?;
        let (folder, updated) = (self.folder.join(&id), self.updated(&id));
        Ok(Stored { id, folder, updated, info: SessionInfo::default() })
    }

    fn complete(&self, prefix: &str) -> Result<String, StoreError> {
        let fits = |id: &String| !prefix.is_empty() && id.starts_with(prefix);
        let mut matches = self.ids()?.into_iter().filter(fits);
        match (matches.next(), matches.next()) {
            (Some(id), None) => Ok(id),
            (Some(_), Some(_)) => Err(StoreError::Ambiguous(prefix.to_owned())),
            (None, _) => Err(StoreError::Unknown(prefix.to_owned())),
        }
    }

    /// A new session with the same past. The original may be running meanwhile.
    pub fn fork(&self, original: &Stored) -> Result<Stored, StoreError> {
        let fork = self.create(None, original.info.clone())?;
        for name in [LOG, goal::FILE, mailbox::FILE] {
            let source = original.folder.join(name);
            if source.exists() {
                fs::copy(&source, fork.stored.folder.join(name))
                    .map_err(cannot("copy", &source))?;
            }
        }
        Ok(fork.stored)
    }

    fn ids(&self) -> Result<Vec<String>, StoreError> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(cannot("list", &self.folder))?,
        };
        Ok(entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect())
    }

    fn updated(&self, id: &str) -> SystemTime {
        let log = fs::metadata(self.folder.join(id).join(LOG));
        log.and_then(|log| log.modified()).unwrap_or(SystemTime::UNIX_EPOCH)
    }

    fn load(&self, id: String) -> Result<Stored, StoreError> {
        let folder = self.folder.join(&id);
        match read_json(&folder.join(INFO))? {
            Some(info) => Ok(Stored { updated: self.updated(&id), id, folder, info }),
            None => Err(StoreError::Unknown(id)),
        }
    }
}

impl Stored {
    /// Takes the session's lock, which the system releases however the process ends.
    pub fn open(self) -> Result<OpenSession, StoreError> {
        let path = self.folder.join(LOG);
        let log = lines::open_for_append(&path).map_err(cannot("open", &path))?;
        match log.try_lock() {
            Ok(()) => Ok(OpenSession { stored: self, log: Arc::new(log) }),
            Err(TryLockError::WouldBlock) => Err(StoreError::Busy(self.id)),
            Err(TryLockError::Error(error)) => Err(cannot("lock", &path)(error)),
        }
    }

    /// Every logged event that can be read.
    pub fn events(&self) -> Result<Vec<Event>, StoreError> {
        let mut events = Vec::new();
        self.read_events(|_| true, |event| events.push(event))?;
        Ok(events)
    }

    /// Gives `visit` the events whose `type` is wanted, in order, and parses no others.
    /// Returns how many lines were damaged.
    pub fn read_events(
        &self,
        is_wanted: impl Fn(&[u8]) -> bool,
        mut visit: impl FnMut(Event),
    ) -> Result<usize, StoreError> {
        let (path, mut damaged) = (self.folder.join(LOG), 0);
        let read = lines::for_each(&path, |line| {
            if replay::split_type(line).is_none_or(|(kind, _)| is_wanted(kind)) {
                match str::from_utf8(line).ok().and_then(|line| serde_json::from_str(line).ok()) {
                    Some(event) => visit(event),
                    None => damaged += 1,
                }
            }
        });
        read.map_err(cannot("read", &path))?;
        Ok(damaged)
    }
}

impl OpenSession {
    pub fn update(&mut self, info: SessionInfo) -> Result<(), StoreError> {
        if info != self.stored.info {
            replace(&self.stored.folder, INFO, &info)?;
            self.stored.info = info;
        }
        Ok(())
    }

    pub fn delete(self) -> Result<(), StoreError> {
        fs::remove_dir_all(&self.stored.folder).map_err(cannot("delete", &self.stored.folder))
    }
}

/// Replaces a file whole, so that a crash leaves the old one or the new one.
fn replace(folder: &Path, name: &str, contents: impl Serialize) -> Result<(), StoreError> {
    let path = folder.join(name);
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        io::Write::write_all(&mut file, &to_json(contents)?)?;
        file.as_file().sync_data()?;
        file.persist(&path).map(drop).map_err(io::Error::from)
    };
    write().map_err(cannot("write", &path))
}
