//! Keeps a copy of every file that undo covers, so that after a command its old contents are still
//! at hand.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use deepreef_tree::{Kind, Sighting, Stat, Tree, Watcher, in_parallel};
use parking_lot::Mutex;

use super::coverage::Coverage;
use super::rescue::Known;
use crate::Result;
use crate::edits::Edit;
use crate::log::{Log, remove_if_present};
use crate::snapshot::{Fingerprint, MAX_FILE, Snapshot};
use crate::store::Store;

/// What earlier processes read: path, stat and snapshot, in order of the paths' bytes.
type Cache = Vec<(OsString, Stat, Snapshot)>;

pub struct Tracker {
    tree: Tree,
    cache: PathBuf,
    /// The most that copies of the present files may take up in the store.
    budget: u64,
    held: u64,
    /// The part of `held` that ignored files have.
    held_ignored: u64,
    watcher: Option<Watcher<Coverage>>,
    files: HashMap<OsString, File>,
    /// The paths in `files` that have changed since the trail was written. `None` is all of them.
    news: Option<HashSet<OsString>>,
    pub fingerprint: Fingerprint,
}

#[derive(Clone, Copy, Default)]
struct File {
    snapshot: Snapshot,
    stat: Option<Stat>,
    /// Whether an equal stat means equal contents.
    is_settled: bool,
    /// Its share of the budget, if it has one.
    held: Option<u64>,
    /// As [`Edit::is_ignored`]. Such a file is left out of the fingerprint.
    is_ignored: bool,
}

/// When the run began and when its command started.
#[derive(Clone, Copy)]
pub struct Window {
    pub run: SystemTime,
    pub command: SystemTime,
}

impl Tracker {
    pub fn new(tree: &Tree, folder: &Path, budget: u64) -> Self {
        let (tree, cache) = (tree.clone(), folder.join("stats"));
        let (held, held_ignored, watcher, files, news, fingerprint) = Default::default();
        Self { tree, cache, budget, held, held_ignored, watcher, files, news, fingerprint }
    }

    pub fn is_started(&self) -> bool {
        self.watcher.is_some()
    }

    /// Notes a tool's edit, and follows its path from now on even if it is ignored.
    pub fn note(&mut self, edit: &Edit) {
        let file = self
            .files
            .entry(edit.path.clone().into())
            .or_insert_with(|| File { snapshot: edit.before, ..File::default() });
        self.fingerprint.shift(&edit.path, file.snapshot, edit.after);
        self.held_ignored -= file.held_if_ignored();
        (file.snapshot, file.is_settled, file.is_ignored) = (edit.after, false, false);
        self.add_news(&edit.path);
        if let Some(watcher) = self.watcher.as_mut().filter(|_| !edit.after.is_folder()) {
            watcher.pin(&edit.path);
        }
    }

    /// Takes in what has changed. Gives the edits if a command is going.
    pub fn look(&mut self, store: &mut Store, window: Option<Window>) -> Result<Vec<Edit>> {
        let Some(watcher) = &mut self.watcher else { return self.start(store).map(|()| vec![]) };
        let now = SystemTime::now();
        let mut sightings = watcher.changes();
        sightings
            .retain(|it| !self.file(&it.path).is_settled || self.file(&it.path).stat != it.stat);
        let (files, outcome) = self.read(&sightings, store, now, |_| None, true);
        let edits = window.map(|window| self.edits(&sightings, &files, store, window));
        for (sighting, file) in sightings.into_iter().zip(files) {
            self.replace(sighting.path, file);
        }
        outcome.map(|()| edits.unwrap_or_default())
    }

    /// What the store has to keep for the next command.
    pub fn snapshots(&self) -> Vec<Snapshot> {
        let own = self.files.values().map(|file| file.snapshot);
        let cached = if self.is_started() { Vec::new() } else { self.read_cache() };
        own.chain(cached.into_iter().map(|(.., snapshot)| snapshot)).collect()
    }

    pub fn news(&self) -> Vec<(OsString, Known)> {
        let known = |path: &OsString| {
            let File { snapshot, stat, is_settled, is_ignored, .. } = self.file(path.as_ref());
            (path.clone(), Known { snapshot, stat: stat.filter(|_| is_settled), is_ignored })
        };
        match &self.news {
            Some(paths) => paths.iter().map(known).collect(),
            None => self.files.keys().map(known).collect(),
        }
    }

    pub fn clear_news(&mut self) {
        self.news = Some(HashSet::new());
    }

    pub fn repeat_news(&mut self) {
        self.news = None;
    }

    fn add_news(&mut self, path: &Path) {
        if let Some(news) = &mut self.news {
            news.insert(path.into());
        }
    }

    fn start(&mut self, store: &mut Store) -> Result<()> {
        let now = SystemTime::now();
        let mut watcher = Watcher::new(&self.tree, Coverage::new(&self.tree));
        for (path, _) in self.files.iter().filter(|(_, file)| !file.snapshot.is_folder()) {
            watcher.pin(path.as_ref());
        }
        let sightings = watcher.changes();
        let mut cache = self.read_cache();
        cache.retain(|(.., snapshot)| store.has(*snapshot));
        let cached = |sighting: &Sighting| {
            let place = cache.binary_search_by_key(&sighting.path.as_os_str(), |(path, ..)| path);
            let (_, stat, snapshot) = &cache[place.ok()?];
            (sighting.stat == Some(*stat)).then_some(*snapshot)
        };
        self.watcher = Some(watcher);
        let (files, outcome) = self.read(&sightings, store, now, cached, false);
        outcome.inspect_err(|_| self.watcher = None)?;

        let is_news =
            |(sighting, file): (_, &File)| file.is_cacheable() && cached(sighting).is_none();
        let is_cache_stale = sightings.iter().zip(&files).any(is_news);
        drop(cache);
        self.files.reserve(files.len());
        for (sighting, file) in sightings.into_iter().zip(files) {
            // Coming to know a file is not a change to it.
            if !file.is_ignored && !self.files.contains_key(sighting.path.as_os_str()) {
                self.fingerprint.shift(&sighting.path, file.snapshot, Snapshot::Absent);
            }
            self.replace(sighting.path, file);
        }
        if is_cache_stale { self.write_cache() } else { Ok(()) }
    }

    /// Reads the sighted files on every core. Those beyond the budget are not kept, and unless
    /// `hash_all` is set and they are not ignored, they are not read either.
    fn read(
        &self,
        sightings: &[Sighting],
        store: &mut Store,
        now: SystemTime,
        cached: impl Fn(&Sighting) -> Option<Snapshot> + Sync,
        hash_all: bool,
    ) -> (Vec<File>, Result<()>) {
        let ignored = in_parallel(sightings, |sighting| self.is_ignored(sighting));
        let shares = self.shares(sightings, &ignored);
        let shared = Mutex::new((store, Ok(())));
        let work: Vec<_> = sightings.iter().zip(shares).zip(ignored).collect();
        let files = in_parallel(&work, |&((sighting, held), is_ignored)| {
            let Some(stat) = sighting.stat else { return File { is_ignored, ..File::default() } };
            let known = self.file(&sighting.path);
            let is_unread = match known.snapshot {
                Snapshot::Unread(_) if known.stat == Some(stat) => true,
                snapshot => {
                    snapshot == Snapshot::Absent && held.is_none() && (is_ignored || !hash_all)
                }
            };
            let snapshot = cached(sighting).unwrap_or_else(|| {
                if is_unread {
                    return Snapshot::unread(&stat);
                }
                let (snapshot, content) = Snapshot::take(&self.tree, &sighting.path, &stat);
                let (store, outcome) = &mut *shared.lock();
                if held.is_some() && outcome.is_ok() {
                    *outcome = store.offer(snapshot, content.as_ref());
                }
                snapshot
            });
            File {
                snapshot,
                stat: Some(stat),
                is_settled: stat.is_settled_at(now),
                held,
                is_ignored,
            }
        });
        let (store, outcome) = shared.into_inner();
        (files, outcome.and_then(|()| store.flush()).map_err(Into::into))
    }

    /// A file that has counted as work stays so, and one that has gone is what it was.
    fn is_ignored(&self, Sighting { path, stat, .. }: &Sighting) -> bool {
        let was = self.files.get(path.as_os_str()).map(|file| file.is_ignored);
        match (stat, &self.watcher) {
            (Some(stat), Some(watcher)) if was != Some(false) => {
                watcher.scope().ignores.is_ignored(path, stat.kind == Kind::Folder)
            }
            _ => was == Some(true),
        }
    }

    /// Shares out the budget, smallest file first. Ignored files come last, and get at most a quarter.
    fn shares(&self, sightings: &[Sighting], ignored: &[bool]) -> Vec<Option<u64>> {
        let size = |stat: Stat| if stat.kind == Kind::Folder { 0 } else { stat.size };
        let mut shares: Vec<_> = sightings.iter().map(|it| it.stat.map(size)).collect();
        let old = || sightings.iter().map(|it| self.file(&it.path));
        let freed: u64 = old().filter_map(|file| file.held).sum();
        let freed_ignored: u64 = old().map(File::held_if_ignored).sum();
        let mut left = self.budget.saturating_sub(self.held - freed);
        let left_for_ignored = (self.budget / 4).saturating_sub(self.held_ignored - freed_ignored);
        let mut in_turn: Vec<_> = ignored.iter().zip(&mut shares).collect();
        in_turn.sort_unstable();
        for (is_ignored, share) in in_turn {
            left = if *is_ignored { left.min(left_for_ignored) } else { left };
            *share = share.filter(|size| *size <= left.min(MAX_FILE));
            left -= share.unwrap_or(0);
        }
        shares
    }

    fn edits(&self, seen: &[Sighting], files: &[File], store: &Store, when: Window) -> Vec<Edit> {
        let mut kept: Option<HashMap<_, _>> = None;
        // Undo may have to leave an ignored file's old place alone, so that copy is no sure one.
        let mut is_kept = |stat: &Stat, is_ignored: bool| {
            let files = self.files.values().filter(|file| store.has(file.snapshot));
            let entry = |file: &File| Some((file.stat?.identity(), file.is_ignored));
            let kept = kept.get_or_insert_with(|| files.filter_map(entry).collect());
            kept.get(&stat.identity()).is_some_and(|was_ignored| is_ignored || !was_ignored)
        };
        let mut edits = self.lost_folders(when);
        for (sighting, new) in seen.iter().zip(files) {
            let old = self.file(&sighting.path);
            let mut before = old.snapshot;
            // A file that is new to the tracker need not be new. To delete it could lose it.
            if let Some(stat) = new.stat.filter(|_| before == Snapshot::Absent) {
                let is_untouched = stat.changed < Stat::time(when.command);
                if sighting.is_revealed && (is_untouched || stat.kind == Kind::Folder) {
                    continue;
                }
                let is_moved_in = stat.kind != Kind::Folder
                    && stat.existed_at(when.run)
                    && !is_kept(&stat, new.is_ignored);
                if sighting.is_revealed || is_moved_in {
                    before = Snapshot::UNSEEN;
                }
            }
            let all_names = (old.stat.zip(new.stat))
                .is_some_and(|(old, new)| new.links > 1 && new.is_same_file(&old));
            if before != new.snapshot {
                let path = sighting.path.clone();
                edits.push(Edit {
                    path,
                    before,
                    after: new.snapshot,
                    all_names,
                    is_ignored: new.is_ignored,
                });
            }
        }
        edits.sort_by(|a, b| a.path.cmp(&b.path));
        edits
    }

    /// The folders from before the run that were not followed and have gone. They can only be named.
    fn lost_folders(&self, when: Window) -> Vec<Edit> {
        let gone = self.watcher.iter().flat_map(|watcher| watcher.gone_out_of_scope());
        let lost = gone.filter(|(path, stat)| {
            stat.born.is_none_or(|born| born < Stat::time(when.run))
                && !path.ends_with("__pycache__")
                && !self.files.contains_key(path.as_os_str())
        });
        let (before, after) = (Snapshot::UNSEEN, Snapshot::Absent);
        lost.map(|(path, _)| Edit {
            path: path.clone(),
            before,
            after,
            all_names: false,
            is_ignored: true,
        })
        .collect()
    }

    fn file(&self, path: &Path) -> File {
        self.files.get(path.as_os_str()).copied().unwrap_or_default()
    }

    fn replace(&mut self, path: PathBuf, new: File) {
        let old = self.file(&path);
        self.add_news(&path);
        if !new.is_ignored {
            self.fingerprint.shift(&path, old.snapshot, new.snapshot);
        }
        self.held_ignored = self.held_ignored - old.held_if_ignored() + new.held_if_ignored();
        self.held = self.held - old.held.unwrap_or(0) + new.held.unwrap_or(0);
        match new.snapshot {
            Snapshot::Absent => self.files.remove(path.as_os_str()),
            _ => self.files.insert(path.into(), new),
        };
    }

    /// A cache that cannot be read only costs time.
    fn read_cache(&self) -> Cache {
        Log::new(self.cache.clone()).read().unwrap_or_default().pop().unwrap_or_default()
    }

    fn write_cache(&self) -> Result<()> {
        let mut cache: Cache = (self.files.iter().filter(|(_, file)| file.is_cacheable()))
            .filter_map(|(path, file)| Some((path.clone(), file.stat?, file.snapshot)))
            .collect();
        cache.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        remove_if_present(&self.cache)?;
        Ok(Log::new(self.cache.clone()).append(&cache)?)
    }
}

impl File {
    fn held_if_ignored(self) -> u64 {
        self.held.filter(|_| self.is_ignored).unwrap_or(0)
    }

    fn is_cacheable(&self) -> bool {
        self.is_settled && self.snapshot.digest().is_some() && self.snapshot.is_leaf()
    }
}
