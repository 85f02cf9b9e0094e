//! The transaction that takes a set of changes back, or makes them again.

use std::collections::HashMap;

use deepreef_tree::{Transaction, Tree};

use crate::edits::Nets;
use crate::preview::Planner;
use crate::snapshot::{Present, Snapshot};
use crate::store::Store;
use crate::{Direction, Preview, Result};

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
        let (from, to) = match way {
            Direction::Undo => (net.after, net.before),
            Direction::Redo => (net.before, net.after),
        };
        let present = Present::at(tree, path)?;
        let first = present.stat.and_then(|stat| first_name.get(&stat.identity()));
        if present.is(to) || (net.all_names && first.is_some_and(|rank| *rank != net.rank)) {
            continue;
        }
        let content = store.get(to);
        let is_lost = content.is_none() && to != Snapshot::Absent;
        if is_lost || matches!(from, Snapshot::Unread(_)) {
            planner.preview.not_covered.push(path.clone());
        } else if net.is_interleaved || !present.is(from) {
            planner.preview.conflicts.push(path.clone());
        } else {
            planner.inferred.extend(net.is_inferred.then(|| path.clone()));
            planner.set(path, &present, content, net.all_names);
        }
    }
    planner.finish()
}
