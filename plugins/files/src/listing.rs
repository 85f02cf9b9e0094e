//! Lists of files as short text.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use deepreef_sdk::workspace::{EntryKind, Listing};

use crate::names;
use crate::page::MAX_BYTES;

/// One path a line, or nothing if there are none.
pub fn entries(listing: &Listing) -> Option<String> {
    let mut size = 0;
    let fitting = listing.entries.iter().take_while(|entry| {
        size += entry.path.len();
        size <= MAX_BYTES
    });
    let mut lines = Vec::from_iter(fitting.map(|entry| match entry.kind {
        EntryKind::Directory => format!("{}/", entry.path),
        EntryKind::Link => format!("{} (link)", entry.path),
        EntryKind::File | EntryKind::Other => entry.path.clone(),
    }));
    let omitted = listing.omitted + (listing.entries.len() - lines.len()) as u64;
    if omitted > 0 {
        lines.push(format!("[{omitted} more. Narrow the path or the glob.]"));
    }
    (!lines.is_empty()).then(|| lines.join("\n"))
}

pub fn overview<'a>(files: impl Iterator<Item = &'a str>, is_cut: bool) -> String {
    const MAX_TYPES: usize = 8;
    const MAX_LINES: usize = 100;
    let mut total = 0;
    let mut types = BTreeMap::<&str, u64>::new();
    // The files at the top and the folders of the first two levels, with the files under each.
    let mut places = BTreeMap::<&str, u64>::new();
    for path in files {
        total += 1;
        if let Some((_, extension)) =
            names::last(path).rsplit_once('.').filter(|(stem, _)| !stem.is_empty())
        {
            *types.entry(extension).or_default() += 1;
        }
        if !path.contains('/') {
            places.insert(path, 0);
        }
        for (slash, _) in path.match_indices('/').take(2) {
            *places.entry(&path[..=slash]).or_default() += 1;
        }
    }
    if places.len() > MAX_LINES {
        places.retain(|place, _| place.matches('/').count() < 2);
    }
    let mut types = Vec::from_iter(types);
    types.sort_by_key(|(_, count)| Reverse(*count));
    let types =
        types.iter().take(MAX_TYPES).map(|(extension, count)| format!(", {count} .{extension}"));
    let mut lines =
        vec![format!("Files that are not ignored: {total}{}", String::from_iter(types))];
    lines.extend(places.iter().take(MAX_LINES).map(|(place, count)| match count {
        0 => (*place).to_owned(),
        _ => format!("{place} ({count})"),
    }));
    if places.len() > MAX_LINES || is_cut {
        lines
            .push("[There is more than is shown and counted here. Use list_directory.]".to_owned());
    }
    lines.join("\n")
}
