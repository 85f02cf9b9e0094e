//! The transaction that takes a set of changes back, or makes them again.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use deepreef_tree::{Kind, Secrets, Transaction, Tree};

use crate::edits::{Net, Nets};
use crate::preview::Planner;
use crate::snapshot::{Present, Snapshot};
use crate::store::Store;
use crate::{Direction, Preview, Result};

const SQLITE: &[u8; 16] = b"SQLite format 3\0";

pub fn revert(
    tree: &Tree,
    nets: &Nets,
    way: Direction,
    store: &Store,
) -> Result<(Preview, Transaction)> {
    // Of the names of one file, the one that was edited first knows what it held.
    let mut first_name = HashMap::new();
    for (path, net) in nets.iter().filter(|(_, net)| net.all_names) {
        if let Some(stat) = tree.stat(path)? {
            let rank = first_name.entry(stat.identity()).or_insert(net.rank);
            *rank = net.rank.min(*rank);
        }
    }

    let mut planner = Planner::new(tree);
    for (path, net) in nets.iter().rev() {
        let (from, to) = ends(net, way);
        let present = Present::at(tree, path)?;
        let first = present.stat.and_then(|stat| first_name.get(&stat.identity()));
        if present.is(to) || (net.all_names && first.is_some_and(|rank| *rank != net.rank)) {
            continue;
        }
        let content = store.get(to);
        let is_lost = content.is_none() && to != Snapshot::Absent;
        planner.ignored.extend(net.is_ignored.then(|| path.clone()));
        // The journal that a database had goes back with it.
        let follows =
            present.stat.is_none() && nets.get(&database(path)).is_some_and(|it| !it.is_ignored);
        let is_in_the_way = net.is_ignored && !follows && is_others_to_write(tree, path);
        planner.preview.has_file_in_the_way |= is_in_the_way && !is_lost;
        let is_barred = is_in_the_way || (net.is_ignored && has_no_place(tree, nets, path, way));
        // Moving an ignored file away is how the user asks for the old one.
        let is_as_left = present.is(from) || (net.is_ignored && present.stat.is_none());
        if is_lost || is_barred || matches!(from, Snapshot::Unread(_)) {
            planner.preview.not_covered.push(path.clone());
        } else if net.is_interleaved || !is_as_left {
            planner.leave(path.clone());
        } else {
            planner.inferred.extend(net.is_inferred.then(|| path.clone()));
            planner.set(path, &present, content, net.all_names);
        }
    }
    planner.finish()
}

fn ends(net: &Net, way: Direction) -> (Snapshot, Snapshot) {
    match way {
        Direction::Undo => (net.after, net.before),
        Direction::Redo => (net.before, net.after),
    }
}

/// The SQLite database whose journal `path` would be, or else `path` itself.
fn database(path: &Path) -> PathBuf {
    let stem = |end| path.to_str()?.strip_suffix(end);
    ["-wal", "-shm", "-journal"].into_iter().find_map(stem).map_or(path, Path::new).into()
}

/// Whether the file that is there may well hold the user's own writes, and the preview could not show
/// it: a secret file, or a SQLite database, which also fits no journal but its own.
fn is_others_to_write(tree: &Tree, path: &Path) -> bool {
    let file = |end: &str| PathBuf::from([&database(path).to_string_lossy(), end].concat());
    let has = |end| matches!(tree.stat(&file(end)), Ok(Some(_)));
    let is_secret = |stat| Secrets::new(tree).is_secret(path, &stat);
    let mut start = [0; SQLITE.len()];
    let read = tree.open_file(&file("")).map(|(mut file, _)| file.read_exact(&mut start));
    (read.is_ok() && start == *SQLITE)
        || has("-wal")
        || has("-journal")
        || tree.stat(path).ok().flatten().is_some_and(is_secret)
}

/// Whether someone else has put a file or a link where one of its folders was.
fn has_no_place(tree: &Tree, nets: &Nets, path: &Path, way: Direction) -> bool {
    path.ancestors().skip(1).any(|folder| {
        let is_the_runs = |net| Present::at(tree, folder).is_ok_and(|now| now.is(ends(net, way).0));
        matches!(tree.stat(folder), Ok(Some(stat)) if stat.kind != Kind::Folder)
            && !nets.get(folder).is_some_and(is_the_runs)
    })
}
