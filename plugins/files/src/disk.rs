//! The host's workspace, with failures that tell the model what to do next.

use std::path::Path;

use deepreef_sdk::workspace::{self, Digest, Entry, EntryKind, File, Listing, Selection};
use deepreef_sdk::{Failure, FailureKind, Result};

use crate::names;

pub const CHUNK: u32 = 256 * 1024;
const MAX_EDITED_MIB: u64 = 100;
const MAX_SIBLINGS: u32 = 20_000;
/// Of a path's last names. Each costs a look at the disk.
const MAX_MISSING: usize = 64;
const MAX_SUGGESTIONS: usize = 3;

pub fn open(path: &str) -> Result<File> {
    let is_folder = || workspace::stat(path).is_ok_and(|entry| entry.kind == EntryKind::Directory);
    workspace::open(path).map_err(|failure| {
        // After a refusal, a second look could put the same question to the user again.
        if failure.kind != FailureKind::Denied && is_folder() {
            FailureKind::InvalidArguments
                .because(format!("{path} is a folder. Use list_directory."))
        } else {
            with_suggestions(path, failure)
        }
    })
}

/// A whole file, in order to change it.
pub fn load(path: &str) -> Result<(Vec<u8>, Digest)> {
    let file = open(path)?;
    if file.size() > MAX_EDITED_MIB << 20 {
        let message =
            format!("{path} is over {MAX_EDITED_MIB} MiB, too large to edit. Use a command.");
        return Err(FailureKind::TooLarge.because(message));
    }
    // With room for an edit to grow it where it lies.
    let mut bytes = Vec::with_capacity(file.size() as usize + CHUNK as usize);
    loop {
        match file.read(CHUNK)?.as_slice() {
            [] => return Ok((bytes, file.digest()?)),
            chunk => bytes.extend_from_slice(chunk),
        }
    }
}

/// Whether the model has seen the file. If it saw another version, that is a conflict.
pub fn was_seen(path: &str, current: &Digest) -> Result<bool> {
    match workspace::last_seen(path)? {
        Some(seen) if seen != *current => Err(FailureKind::Conflict.because(format!(
            "{path} has changed since you read it. Read it first, then try again."
        ))),
        seen => Ok(seen.is_some()),
    }
}

pub fn children(folder: &str, limit: u32) -> Result<Listing> {
    workspace::walk(
        &Selection { path: folder.to_owned(), glob: None, depth: Some(1), ignored: true },
        limit,
    )
}

pub fn descendants(folder: &str, glob: Option<&str>, ignored: bool, limit: u32) -> Result<Listing> {
    let glob = glob.map(str::to_owned);
    workspace::walk(&Selection { path: folder.to_owned(), glob, depth: None, ignored }, limit)
}

/// Refuses a new path that is an existing one misspelt, unless that one is being `renamed`.
pub fn refuse_twin(path: &str, renamed: Option<&str>) -> Result<()> {
    let Some(gap) = Gap::find(path) else { return Ok(()) };
    let twins =
        gap.siblings.iter().filter(|entry| names::are_twins(names::last(&entry.path), gap.name));
    match twins.map(|entry| gap.through(entry)).find(|real| Some(real.as_str()) != renamed) {
        Some(real) => Err(FailureKind::Conflict.because(format!(
            "{path} differs from an existing name only in spaces or Unicode form, so nothing was \
             written. Use this path: {real}"
        ))),
        None => Ok(()),
    }
}

/// Adds the likeliest real paths to a failure to find `path`.
pub fn with_suggestions(path: &str, failure: Failure) -> Failure {
    if failure.kind != FailureKind::NotFound {
        return failure;
    }
    let mut suggestions = Vec::new();
    if let Some(gap) = Gap::find(path) {
        let similar = names::closest(gap.name, &gap.siblings, |entry| names::last(&entry.path));
        let exists =
            |entry: &Entry| Some(gap.through(entry)).filter(|it| workspace::stat(it).is_ok());
        let best = similar.into_iter().take(MAX_SUGGESTIONS);
        suggestions.extend(best.map(|entry| exists(entry).unwrap_or_else(|| entry.path.clone())));
    }
    let glob = names::literal_glob(names::last(path));
    if let Ok(elsewhere) = descendants(".", Some(&glob), false, MAX_SUGGESTIONS as u32) {
        let paths = elsewhere.entries.into_iter().map(|entry| entry.path);
        suggestions.extend(Vec::from_iter(paths.filter(|path| !suggestions.contains(path))));
    }
    if suggestions.is_empty() {
        return failure;
    }
    failure
        .kind
        .because(format!("{path} does not exist. Did you mean:\n{}", suggestions.join("\n")))
}

/// Where a path stops being real.
struct Gap<'a> {
    /// The first name that does not exist.
    name: &'a str,
    /// What follows that name: nothing, or a `/` and more.
    rest: &'a str,
    siblings: Vec<Entry>,
}

impl<'a> Gap<'a> {
    fn find(path: &'a str) -> Option<Self> {
        Path::new(path).ancestors().take(MAX_MISSING).find_map(|missing| {
            let folder = missing.parent()?.to_str()?;
            let siblings =
                children(if folder.is_empty() { "." } else { folder }, MAX_SIBLINGS).ok()?.entries;
            let rest = path.strip_prefix(missing.to_str()?)?;
            Some(Self { name: missing.file_name()?.to_str()?, rest, siblings })
        })
    }

    /// The path, with a sibling in place of the missing name.
    fn through(&self, sibling: &Entry) -> String {
        format!("{}{}", sibling.path, self.rest)
    }
}
