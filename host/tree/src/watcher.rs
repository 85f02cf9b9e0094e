//! Which paths changed since the last look. Events only say where to look, and the answer always
//! comes from comparing stats, so it is the same with events and without.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cap_std::fs::FileType;
use parking_lot::Mutex;

use crate::events::Events;
use crate::tree::{name_of, parent_of};
use crate::{Kind, Stat, Tree, in_parallel};

/// Which paths a [`Watcher`] takes up. Once taken up, a path is followed until it is removed.
pub trait Scope: Sync + Sized {
    /// The names of files that decide the scope in their folder and below.
    const RULE_FILES: &[&str];

    fn includes(&self, path: &Path, is_folder: bool) -> bool;

    /// The scope after rule files changed in these folders.
    fn reloaded(&self, folders: &[PathBuf]) -> Self;
}

#[derive(Clone, Debug)]
pub struct Sighting {
    pub path: PathBuf,
    /// `None` if it is gone.
    pub stat: Option<Stat>,
    /// It has only now come into scope, so it may have been there all along.
    pub is_revealed: bool,
}

pub struct Watcher<S> {
    tree: Tree,
    scope: S,
    events: Option<Events>,
    known: BTreeMap<PathBuf, Seen>,
    /// Looked at every time, because no event need announce a change to them.
    unannounced: BTreeSet<PathBuf>,
    pinned: HashSet<PathBuf>,
    /// The folders at which the scope ends. Nothing in them is looked at.
    edges: Mutex<BTreeMap<PathBuf, Stat>>,
    gone_edges: Vec<(PathBuf, Stat)>,
}

struct Seen {
    stat: Stat,
    is_settled: bool,
    /// False for a rule file that is itself out of scope.
    is_reported: bool,
}

type Found = BTreeMap<PathBuf, Option<Stat>>;

impl<S: Scope> Watcher<S> {
    /// Uses inotify where it can. Nothing is read until the first look.
    pub fn new(tree: &Tree, scope: S) -> Self {
        Self { events: Events::new(tree.location()), ..Self::walking(tree, scope) }
    }

    /// Walks the whole scope at every look.
    pub fn walking(tree: &Tree, scope: S) -> Self {
        let (known, unannounced, pinned, edges, gone_edges) = Default::default();
        let tree = tree.clone();
        Self { tree, scope, events: None, known, unannounced, pinned, edges, gone_edges }
    }

    pub fn scope(&self) -> &S {
        &self.scope
    }

    /// The folders out of scope that the last look found gone, each as it was first seen.
    pub fn gone_out_of_scope(&self) -> &[(PathBuf, Stat)] {
        &self.gone_edges
    }

    /// Reports on the file at `path` at the next look, and follows it even out of scope.
    pub fn pin(&mut self, path: &Path) {
        self.pinned.insert(path.into());
        self.unannounced.insert(path.into());
    }

    /// What changed since the last call, in path order; at first, everything. A folder is reported
    /// when it comes, goes or is replaced. A file written just before a look may be reported once more,
    /// because a second write in the same clock tick would not show in its stat.
    pub fn changes(&mut self) -> Vec<Sighting> {
        let now = SystemTime::now();
        let is_first = self.known.is_empty();
        let mut suspects = self.suspects();
        let mut found = self.examine(&suspects);

        let ruled: Vec<PathBuf> = (found.iter())
            .filter(|(path, stat)| !is_first && is_rule_file::<S>(path) && self.differs(path, stat))
            .map(|(path, _)| parent_of(path).into())
            .collect();
        let mut old_scope = None;
        if !ruled.is_empty() {
            let scope = self.scope.reloaded(&ruled);
            old_scope = Some(std::mem::replace(&mut self.scope, scope));
            suspects.extend(ruled);
            found = self.examine(&suspects);
        }
        if !is_first {
            found.extend(self.examine(&self.other_names(&found)));
        }
        self.gone_edges = if is_first { Vec::new() } else { self.take_gone_edges(&suspects) };
        self.events.take_if(|events| events.is_exhausted());
        let mut seen = Vec::new();
        let absorb = |(path, stat)| self.absorb(path, stat, now, old_scope.as_ref(), &mut seen);
        let sightings = found.into_iter().filter_map(absorb).collect();
        // Made at once from paths in order, a map takes half the room and few comparisons.
        if is_first {
            self.known = seen.into_iter().collect();
        } else {
            self.known.extend(seen);
        }
        sightings
    }

    fn suspects(&mut self) -> BTreeSet<PathBuf> {
        let events = self.events.as_mut().filter(|_| !self.known.is_empty());
        let named = events.and_then(|it| it.drain(|folder| self.known.contains_key(folder)));
        let named = named.unwrap_or_else(|| vec![PathBuf::new()]);
        named.into_iter().chain(self.unannounced.iter().cloned()).collect()
    }

    fn take_gone_edges(&mut self, suspects: &BTreeSet<PathBuf>) -> Vec<(PathBuf, Stat)> {
        let (edges, mut gone) = (self.edges.get_mut(), BTreeSet::new());
        for top in suspects {
            let after = edges.range::<Path, _>((Bound::Included(top.as_path()), Bound::Unbounded));
            let below = after.map(|(path, _)| path).take_while(|path| path.starts_with(top));
            gone.extend(below.filter(|path| matches!(self.tree.stat(path), Ok(None))).cloned());
        }
        gone.iter().filter_map(|path| edges.remove_entry(path)).collect()
    }

    /// An event names only the hard link that was written through.
    fn other_names(&self, found: &Found) -> BTreeSet<PathBuf> {
        let linked: HashSet<_> = (found.iter())
            .filter(|(path, stat)| self.differs(path, stat))
            .filter_map(|(_, stat)| stat.filter(is_linked).map(|stat| stat.identity()))
            .collect();
        if linked.is_empty() {
            return BTreeSet::new();
        }
        let same = self.known.iter().filter(|(_, seen)| linked.contains(&seen.stat.identity()));
        same.map(|(path, _)| path.clone()).collect()
    }

    /// The present state of everything at or below `suspects`. What cannot be read is left out.
    fn examine(&self, suspects: &BTreeSet<PathBuf>) -> Found {
        let is_top = |path: &&PathBuf| !path.ancestors().skip(1).any(|up| suspects.contains(up));
        let tops: Vec<_> = suspects.iter().filter(is_top).collect();
        let look = |path: &&PathBuf| Some(((*path).clone(), self.tree.stat(path).ok()?));
        let is_followed = |(path, stat): &(PathBuf, Option<Stat>)| {
            self.follows(path, stat.is_some_and(|stat| stat.kind == Kind::Folder))
        };

        let mut found: Vec<_> =
            in_parallel(&tops, look).into_iter().flatten().filter(is_followed).collect();
        let mut listed = 0;
        while listed < found.len() {
            let folders: Vec<_> = (found[listed..].iter())
                .filter(|(_, stat)| stat.is_some_and(|stat| stat.kind == Kind::Folder))
                .collect();
            let entries = in_parallel(&folders, |(folder, _)| self.list(folder));
            listed = found.len();
            found.extend(entries.into_iter().flatten());
        }

        let mut found: Found = found.into_iter().collect();
        let expected = tops.iter().flat_map(|top| self.known_below(top));
        let pinned = suspects.iter().filter(|path| self.pinned.contains(*path));
        let missed: Vec<_> = expected.chain(pinned).filter(|it| !found.contains_key(*it)).collect();
        found.extend(in_parallel(&missed, look).into_iter().flatten());
        found
    }

    fn list(&self, folder: &Path) -> Vec<(PathBuf, Option<Stat>)> {
        if let Some(events) = &self.events {
            events.watch(folder);
        }
        let entries = self.tree.folder(folder).and_then(|dir| dir.entries());
        let followed = entries.into_iter().flatten().flatten().filter_map(|entry| {
            let path = folder.join(entry.file_name());
            let is_folder = match entry.file_type().ok()? {
                kind if kind == FileType::unknown() => entry.metadata().ok()?.is_dir(),
                kind => kind.is_dir(),
            };
            self.follows(&path, is_folder).then_some(())?;
            Some((path, Some(entry.metadata().ok()?.into())))
        });
        // This leaves each level of the tree in order, so that sorting them all is a short merge.
        let mut followed = Vec::from_iter(followed);
        followed.sort_unstable_by(|a, b| a.0.as_os_str().cmp(b.0.as_os_str()));
        followed
    }

    fn known_below<'a>(&'a self, top: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        let after = self.known.range::<Path, _>((Bound::Excluded(top), Bound::Unbounded));
        after.map(|(path, _)| path).take_while(move |path| path.starts_with(top))
    }

    fn follows(&self, path: &Path, is_folder: bool) -> bool {
        let is_left_out = self.tree.is_left_out(path);
        let follows = (!is_left_out
            && (is_rule_file::<S>(path) || self.scope.includes(path, is_folder)))
            || self.known.contains_key(path)
            || self.pinned.contains(path);
        let is_new_edge =
            is_folder && !follows && !is_left_out && !self.edges.lock().contains_key(path);
        if is_new_edge && let Ok(Some(stat)) = self.tree.stat(path) {
            self.edges.lock().insert(path.into(), stat);
        }
        follows
    }

    fn differs(&self, path: &Path, stat: &Option<Stat>) -> bool {
        match (self.known.get(path), stat) {
            (Some(seen), Some(stat)) if stat.kind == Kind::Folder => {
                seen.stat.kind != stat.kind || !seen.stat.is_same_file(stat)
            }
            (Some(seen), Some(stat)) => seen.stat != *stat || !seen.is_settled,
            (seen, stat) => seen.is_some() || stat.is_some(),
        }
    }

    fn absorb(
        &mut self,
        path: PathBuf,
        stat: Option<Stat>,
        now: SystemTime,
        old_scope: Option<&S>,
        to_know: &mut Vec<(PathBuf, Seen)>,
    ) -> Option<Sighting> {
        let is_folder = stat.is_some_and(|stat| stat.kind == Kind::Folder);
        let is_pinned = self.pinned.contains(&path);
        let was_reported = is_pinned || self.known.get(&path).is_some_and(|seen| seen.is_reported);
        let is_reported = was_reported
            || (stat.is_some() && (!is_rule_file::<S>(&path) || self.scope.includes(&path, false)));
        if !is_pinned && is_reported == was_reported && !self.differs(&path, &stat) {
            return None;
        }

        if is_pinned && self.scope.includes(&path, is_folder) {
            self.pinned.remove(&path);
        }
        if stat.as_ref().is_some_and(is_linked) || self.pinned.contains(&path) {
            self.unannounced.insert(path.clone());
        } else {
            self.unannounced.remove(&path);
        }
        let seen = stat.map(|stat| Seen { stat, is_settled: stat.is_settled_at(now), is_reported });
        match seen {
            Some(seen) => to_know.push((path.clone(), seen)),
            None => _ = self.known.remove(&path),
        }
        let is_revealed =
            !was_reported && old_scope.is_some_and(|old| !old.includes(&path, is_folder));
        (is_reported && path.parent().is_some()).then_some(Sighting { path, stat, is_revealed })
    }
}

fn is_rule_file<S: Scope>(path: &Path) -> bool {
    S::RULE_FILES.iter().any(|name| name_of(path) == *name)
}

fn is_linked(stat: &Stat) -> bool {
    stat.kind == Kind::File && stat.links > 1
}
