//! The untracked secret files of a workspace, under all their names.
//!
//! A verdict of "secret" is never taken back, and it follows the file as well as the path. So
//! neither `git add` nor a rename uncovers a file that was listed before the command that did it.

mod memory;
mod patterns;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::SystemTime;

use parking_lot::Mutex;

use self::memory::Memory;
use self::patterns::{MAX_KEY_FILE, Suspects, Suspicion};
use crate::{Error, Kind, Result, Stat, Tree, Watcher};

/// Make one for the real folder. Its answers also hold for a private copy.
pub struct Secrets {
    suspects: Suspects,
    first_use: Once,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    watcher: Option<Watcher<Suspects>>,
    refreshed: Option<SystemTime>,
    memory: Option<Memory>,
    /// Every path that has held a secret.
    paths: BTreeSet<PathBuf>,
    files: Vec<SecretFile>,
}

struct SecretFile {
    stat: Stat,
    names: Vec<PathBuf>,
}

impl Secrets {
    /// Reads nothing.
    pub fn new(tree: &Tree) -> Self {
        let suspects = Suspects { tree: tree.clone(), since: SystemTime::now() };
        Self { suspects, first_use: Once::new(), state: Mutex::default() }
    }

    /// As [`Self::new`], with verdicts that last in `file` for when the session is continued.
    pub fn remembering(tree: &Tree, file: &Path) -> Result<Self> {
        let (memory, paths) = Memory::open(file)?;
        let state = State { memory: Some(memory), paths, ..State::default() };
        Ok(Self { state: state.into(), ..Self::new(tree) })
    }

    /// Makes no system call for a file with an ordinary name and one link.
    pub fn is_secret(&self, path: &Path, stat: &Stat) -> bool {
        if stat.kind != Kind::File {
            return false;
        }
        // A search of the workspace can wait, unless `.env` or the like is a link to some file.
        self.first_use.call_once(|| {
            if self.has_suspect_link_at_top() {
                self.refresh(&mut self.state.lock());
            }
        });
        let is_guilty = self.is_guilty(path, || self.read(path));
        let mut state = self.state.lock();
        // Making a hard link changes the file's ctime.
        if stat.links > 1 && !state.refreshed.is_some_and(|moment| stat.is_settled_at(moment)) {
            self.refresh(&mut state);
        }
        if is_guilty {
            state.paths.insert(path.into());
        }
        state.paths.contains(path) || state.files.iter().any(|file| file.stat.is_same_file(stat))
    }

    /// Whether a file with these contents would be a secret at `path`.
    pub fn would_be_secret(&self, path: &Path, contents: &[u8]) -> bool {
        self.state.lock().paths.contains(path) || self.is_guilty(path, || Some(contents.into()))
    }

    /// The real paths of the secret files, in order. Call it before every command.
    pub fn list(&self) -> Vec<PathBuf> {
        let mut state = self.state.lock();
        self.refresh(&mut state);
        if let State { memory: Some(memory), paths, .. } = &mut *state
            && let Err(error) = memory.save(paths)
        {
            tracing::warn!(%error, "could not write down which files are secret");
        }
        state.paths.iter().filter(|path| self.file_at(path).is_some()).cloned().collect()
    }

    fn refresh(&self, state: &mut State) {
        let tree = &self.suspects.tree;
        state.refreshed = Some(SystemTime::now());
        let watcher =
            state.watcher.get_or_insert_with(|| Watcher::new(tree, self.suspects.clone()));
        for sighting in watcher.changes() {
            let name = sighting.path;
            let real = match sighting.stat.map(|stat| stat.kind) {
                Some(Kind::File) => name.clone(),
                Some(Kind::Link) => tree.resolve(&name).unwrap_or_default(),
                _ => continue,
            };
            if self.is_guilty(&name, || self.read(&real))
                && (real == name || !self.is_public(&real))
            {
                state.paths.insert(real);
            }
        }

        for path in &state.paths {
            if let Some(stat) = self.file_at(path)
                && !state.files.iter().any(|file| file.stat.is_same_file(&stat))
            {
                let stat = Stat { links: 1, ..stat };
                state.files.push(SecretFile { stat, names: vec![path.clone()] });
            }
        }
        state.files.retain_mut(|file| self.find_names(file));
        state.paths.extend(state.files.iter().flat_map(|file| file.names.clone()));
    }

    /// Walks the workspace if the file has gained or lost a name. False if it has none left.
    fn find_names(&self, file: &mut SecretFile) -> bool {
        let known = file.stat;
        let stat_of = |name: &PathBuf| self.file_at(name).filter(|it| it.is_same_file(&known));
        let stats: Vec<_> = file.names.iter().map(stat_of).collect();
        if stats.iter().any(|stat| stat.is_none_or(|stat| stat.links != known.links)) {
            file.stat = stats.into_iter().flatten().next().unwrap_or(known);
            file.names = self.suspects.tree.names_of(&file.stat);
        }
        !file.names.is_empty()
    }

    /// `contents` gives `None` for a file that cannot be cleared by reading it.
    fn is_guilty(&self, path: &Path, contents: impl FnOnce() -> Option<Vec<u8>>) -> bool {
        Suspicion::of(path).is_some_and(|suspicion| {
            !path.ancestors().skip(1).any(|folder| self.suspects.is_dependency_folder(folder))
                && (suspicion == Suspicion::Always
                    || contents().is_none_or(|contents| suspicion.is_borne_out_by(&contents)))
                && !self.is_tracked(path)
        })
    }

    /// Whether a link named like a secret leads to a file that is plainly none.
    fn is_public(&self, path: &Path) -> bool {
        patterns::is_template(path) || self.is_tracked(path)
    }

    fn is_tracked(&self, path: &Path) -> bool {
        let tree = &self.suspects.tree;
        tree.indexes.have_contents_of(&tree.path().join(path))
    }

    fn read(&self, path: &Path) -> Option<Vec<u8>> {
        match self.suspects.tree.read(path, MAX_KEY_FILE) {
            Err(Error::NotFound(_) | Error::TooLarge { .. }) => Some(Vec::new()),
            contents => contents.ok(),
        }
    }

    fn has_suspect_link_at_top(&self) -> bool {
        let mut entries = self.suspects.tree.location().read_dir().into_iter().flatten().flatten();
        entries.any(|entry| {
            entry.file_type().is_ok_and(|kind| kind.is_symlink())
                && Suspicion::of(entry.file_name().as_ref()).is_some()
        })
    }

    fn file_at(&self, path: &Path) -> Option<Stat> {
        self.suspects.tree.stat(path).ok().flatten().filter(|stat| stat.kind == Kind::File)
    }
}
