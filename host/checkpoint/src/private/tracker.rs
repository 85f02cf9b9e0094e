//! Follows the paths at which the copy has parted from the real folder, and no others.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use deepreef_tree::{Content, Kind, Scope, Stat, Watcher};

use super::bases::{Base, Bases};
use super::view::{Patchable, View};
use crate::Result;
use crate::edits::Edit;
use crate::snapshot::{Fingerprint, Snapshot};
use crate::store::Store;

pub struct Tracker {
    view: View,
    pub watcher: Watcher<Patchable>,
    pub bases: Bases,
    /// What the copy held at the last look.
    pub latest: HashMap<PathBuf, Snapshot>,
    looked: Option<SystemTime>,
    pub fingerprint: Fingerprint,
}

impl Tracker {
    pub fn new(view: &View, folder: &Path) -> Self {
        // Not every kernel reports writes through an overlay on its upper layer, which is small.
        let watch = if view.is_overlay { Watcher::walking } else { Watcher::new };
        let (watcher, bases) = (watch(&view.own, Patchable::new(view)), Bases::new(folder));
        let (latest, looked, fingerprint) = Default::default();
        Self { view: view.clone(), watcher, bases, latest, looked, fingerprint }
    }

    /// Has the next look take in a tool's edit, even if its path is ignored.
    pub fn note(&mut self, edit: &Edit) {
        self.latest.entry(edit.path.clone()).or_insert(edit.before);
        if !edit.after.is_folder() {
            self.watcher.pin(&edit.path);
        }
    }

    /// Takes in what has changed, and remembers the real file behind each first change. The
    /// store serves only for diffs, so a disk too full for it fails nothing.
    pub fn look(&mut self, store: &mut Store) -> Result<Vec<Edit>> {
        let now = SystemTime::now();
        self.bases.catch_up()?;
        let (mut edits, mut bases) = (Vec::new(), Vec::new());
        for path in self.suspects() {
            let Ok(found) = self.view.find(&path) else { continue };
            let (base, latest) = (self.bases.last(&path), self.latest.get(&path).copied());
            let copied = base.and_then(|base| base.copied).filter(|_| latest.is_none());
            if copied.is_some() && copied == found.map(|(_, stat)| stat) {
                continue;
            }
            let real = match base {
                Some(base) => base.real,
                None => {
                    let Some(real) = self.first_base(&path, found.is_some()) else { continue };
                    bases.push(Base::new(&path, real));
                    real
                }
            };
            let (after, content) =
                found.map(|(tree, stat)| Snapshot::take(tree, &path, &stat)).unwrap_or_default();
            let before = latest.unwrap_or(real);
            if before != after {
                if before.digest().is_some() && !store.has(before) {
                    let (snapshot, content) = self.take_real(&path);
                    store.offer(snapshot, content.as_ref()).ok();
                }
                store.offer(after, content.as_ref()).ok();
                self.fingerprint.shift(&path, before, after);
                let path = path.clone();
                edits.push(Edit { path, before, after, all_names: false, is_ignored: false });
            }
            self.latest.insert(path, after);
        }
        self.looked = Some(now);
        self.bases.add(bases)?;
        store.flush().ok();
        Ok(edits)
    }

    fn suspects(&mut self) -> BTreeSet<PathBuf> {
        let mut paths: BTreeSet<_> = self.watcher.changes().into_iter().map(|it| it.path).collect();
        let View { real, is_overlay, .. } = &self.view;
        let is_real_folder =
            |path| matches!(real.stat(path), Ok(Some(it)) if it.kind == Kind::Folder);
        let covered = |path: &&PathBuf| *is_overlay && self.view.hides_real(path);
        let hidden: Vec<PathBuf> = (paths.iter().filter(covered))
            .filter(|path| is_real_folder(path))
            .flat_map(|folder| real.walk(folder, false).build().flatten())
            .filter(|entry| {
                let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
                self.watcher.scope().includes(real.relative(entry.path()), is_folder)
            })
            .map(|entry| real.relative(entry.path()).into())
            .collect();
        paths.extend(hidden);
        if self.looked.is_none() {
            paths.extend(self.bases.paths.keys().cloned());
        }
        paths
    }

    /// What the real `path` was when the copy parted from it. `None` if the copy never had it.
    fn first_base(&self, path: &Path, is_in_copy: bool) -> Option<Snapshot> {
        if !self.view.is_overlay {
            return Some(Snapshot::Absent);
        }
        let Some(stat) = self.view.real.stat(path).ok()? else { return Some(Snapshot::Absent) };
        let parted = self.view.hidden_since(path).max(self.looked.map_or(0, Stat::time));
        if !is_in_copy && stat.born.is_some_and(|born| born > parted) {
            None
        } else if stat.kind != Kind::Folder && stat.changed > parted {
            // The user saved it after the copy parted from it, and before this look.
            Some(Snapshot::UNSEEN)
        } else {
            Some(Snapshot::take(&self.view.real, path, &stat).0)
        }
    }

    fn take_real(&self, path: &Path) -> (Snapshot, Option<Content>) {
        let stat = self.view.real.stat(path).ok().flatten();
        stat.map(|stat| Snapshot::take(&self.view.real, path, &stat)).unwrap_or_default()
    }
}
