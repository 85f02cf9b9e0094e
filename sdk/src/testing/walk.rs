//! `workspace::walk` and `workspace::scan` in a test.

use std::fs;

use ignore::WalkBuilder;
use ignore::overrides::OverrideBuilder;

use super::state::{must, with};
use super::workspace::{entry, readable, root};
use crate::workspace::{EntryKind, Hit, Listing, Phrases, ScanReport, Selection};
use crate::{FailureKind, Found, Result, Scanner};

pub type Scan = fn(&Selection, &[Phrases], &str, u32) -> Result<ScanReport>;

/// Lists up to `limit` entries, in path order.
pub fn walk(selection: &Selection, limit: u32) -> Result<Listing> {
    let root = root();
    let start = root.join(readable(&selection.path)?);
    let mut glob = OverrideBuilder::new(&start);
    let added = selection.glob.iter().try_for_each(|text| glob.add(text).map(drop));
    let glob = added
        .and_then(|()| glob.build())
        .map_err(|error| FailureKind::InvalidArguments.because(format!("Bad glob: {error}.")))?;

    // From the root, whose ignore files count, and not from above it.
    let mut builder = WalkBuilder::new(&root);
    builder.standard_filters(!selection.ignored).hidden(false).parents(false).git_global(false);
    builder.require_git(false).sort_by_file_name(Ord::cmp);
    let mut entries = Vec::new();
    for found in builder.filter_entry(|found| found.file_name() != ".git").build().flatten() {
        let path = found.path();
        let (Ok(below), Ok(real), Ok(metadata)) =
            (path.strip_prefix(&start), path.strip_prefix(&root), found.metadata())
        else {
            continue;
        };
        let depth = below.components().count();
        if (depth > 0 || !metadata.is_dir())
            && selection.depth.is_none_or(|limit| depth <= limit as usize)
            && (depth == 0 || !glob.matched(path, false).is_ignore())
        {
            entries.push(entry(real, &metadata));
        }
    }
    let omitted = entries.len().saturating_sub(limit as usize) as u64;
    entries.truncate(limit as usize);
    Ok(Listing { entries, omitted })
}

/// The paths of up to `limit` entries that are not folders.
pub fn file_paths(selection: &Selection, limit: u32) -> Result<Vec<String>> {
    let entries = walk(selection, u32::MAX)?.entries.into_iter();
    let files = entries.filter(|entry| entry.kind != EntryKind::Directory);
    Ok(files.take(limit as usize).map(|entry| entry.path).collect())
}

/// Hands the selected text files to this plugin's scanner. Findings are kept until their text
/// reaches `keep_bytes`.
pub fn scan(selection: &Selection, query: &str, keep_bytes: u32) -> Result<ScanReport> {
    scan_for(selection, &[], query, keep_bytes)
}

/// [`scan`] of the files that have one of the `alternatives`. The real host may read others too;
/// this one never does, so that a test shows a promise that is not kept.
pub fn scan_for(
    selection: &Selection,
    alternatives: &[Phrases],
    query: &str,
    keep_bytes: u32,
) -> Result<ScanReport> {
    let scanner = with(|state| state.scanner).ok_or("call `Host::scanner` first");
    must("find a scanner", scanner)(selection, alternatives, query, keep_bytes)
}

fn has_one_of(text: &[u8], alternatives: &[Phrases]) -> bool {
    let has = |phrase: &Vec<u8>| {
        phrase.is_empty()
            || text.windows(phrase.len()).any(|part| part.eq_ignore_ascii_case(phrase))
    };
    alternatives.is_empty() || alternatives.iter().any(|phrases| phrases.iter().all(has))
}

pub fn scan_with<S: Scanner>(
    selection: &Selection,
    alternatives: &[Phrases],
    query: &str,
    keep: u32,
) -> Result<ScanReport> {
    let (mut scanner, mut room) = (S::new(query)?, keep as usize);
    let mut report = ScanReport { hits: Vec::new(), total_count: 0, total_files: 0, unreadable: 0 };
    let entries = walk(selection, u32::MAX)?.entries;
    for file in entries.into_iter().filter(|entry| entry.kind == EntryKind::File) {
        let Ok(bytes) = fs::read(root().join(&file.path)) else {
            report.unreadable += 1;
            continue;
        };
        let lines = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        if !lines.contains(&0)
            && has_one_of(lines, alternatives)
            && let Some(Found { count, text }) = scanner.scan(lines, 1)?
        {
            report.total_count += u64::from(count);
            report.total_files += 1;
            if room > 0 {
                room = room.saturating_sub(text.len());
                report.hits.push(Hit { path: file.path, count, text });
            }
        }
    }
    Ok(report)
}
