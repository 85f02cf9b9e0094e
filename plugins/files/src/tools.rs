//! The tools. Their doc comments go to the model with every request, so each word has to earn its place.

use deepreef_sdk::workspace::{self, Change, Creation, Deletion, Move, Replacement, Selection};
use deepreef_sdk::{FailureKind, Result, tool};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::document::Document;
use crate::page::Pager;
use crate::patch::{self, Action, FilePatch};
use crate::{disk, edit, listing};

#[derive(Deserialize, JsonSchema)]
pub struct Read {
    path: String,
    /// First line, from 1
    offset: Option<u64>,
    /// Line count
    limit: Option<u64>,
    /// Start within a long line
    column: Option<u64>,
}

/// Read a text file.
#[tool(read_only)]
pub fn read_file(Read { path, offset, limit, column }: Read) -> Result<String> {
    let file = disk::open(&path)?;
    let mut pager = Pager::new(offset, limit, column);
    while pager.feed(&file.read(disk::CHUNK)?) {}
    let page = pager.finish(file.size())?;
    workspace::mark_seen(&path, &file.digest()?)?;
    Ok(page)
}

#[derive(Deserialize, JsonSchema)]
pub struct Write {
    path: String,
    content: String,
}

/// Create a file, or overwrite one you have read.
#[tool]
pub fn write_file(Write { path, content }: Write) -> Result<String> {
    let (change, verb) = match workspace::stat(&path) {
        Ok(_) => (overwrite(&path, &content)?, "Wrote"),
        Err(failure) if failure.kind == FailureKind::NotFound => {
            (create(&path, content)?, "Created")
        }
        Err(failure) => return Err(failure),
    };
    workspace::apply(&[change])?;
    Ok(format!("{verb} {path}."))
}

fn create(path: &str, content: String) -> Result<Change> {
    disk::refuse_twin(path, None)?;
    Ok(Change::Create(Creation { path: path.to_owned(), contents: content.into_bytes() }))
}

fn overwrite(path: &str, content: &str) -> Result<Change> {
    let (bytes, expected) = disk::load(path)?;
    if !disk::was_seen(path, &expected)? {
        let message = format!("{path} already exists. Read it first, then write again.");
        return Err(FailureKind::Conflict.because(message));
    }
    let contents = match Document::decode(&bytes) {
        Ok(document) => document.overwrite(content)?.applied_to(bytes),
        Err(_binary) => content.into(),
    };
    Ok(Change::Replace(Replacement { path: path.to_owned(), expected, contents }))
}

#[derive(Deserialize, JsonSchema)]
pub struct Edit {
    path: String,
    old_text: String,
    new_text: String,
    replace_all: Option<bool>,
}

/// Replace old_text, copied exactly from the file, with new_text. It must occur once, unless
/// replace_all.
#[tool]
pub fn edit_file(Edit { path, old_text, new_text, replace_all }: Edit) -> Result<String> {
    let (bytes, expected) = disk::load(&path)?;
    let document = Document::decode(&bytes)?;
    let edited = edit::edit(&document, &old_text, &new_text, replace_all.unwrap_or(false))?;
    let report = format!("Edited {path} {}.", edited.place);
    let contents = edited.splice.applied_to(bytes);
    workspace::apply(&[Change::Replace(Replacement { path, expected, contents })])?;
    Ok(report)
}

#[derive(Deserialize, JsonSchema)]
pub struct List {
    path: Option<String>,
    glob: Option<String>,
}

/// List a folder, or find files at any depth by a glob like *.rs.
#[tool(read_only)]
pub fn list_directory(List { path, glob }: List) -> Result<String> {
    const LIMIT: u32 = 500;
    let path = path.as_deref().filter(|path| !path.is_empty()).unwrap_or(".");
    let Some(glob) = glob.as_deref().filter(|glob| !glob.is_empty()) else {
        let found =
            disk::children(path, LIMIT).map_err(|failure| disk::with_suggestions(path, failure))?;
        return Ok(listing::entries(&found).unwrap_or_else(|| "[The folder is empty.]".to_owned()));
    };
    let find = |ignored| {
        let found = disk::descendants(path, Some(glob), ignored, LIMIT);
        found
            .map(|found| listing::entries(&found))
            .map_err(|failure| disk::with_suggestions(path, failure))
    };
    Ok(match find(false)? {
        Some(text) => text,
        None => find(true)?.map_or_else(
            || format!("[Nothing matches {glob}.]"),
            |text| format!("[Only ignored files match.]\n{text}"),
        ),
    })
}

#[derive(Deserialize, JsonSchema)]
pub struct Patch {
    patch: String,
}

/// Add, change, move and delete several files, all or nothing. Takes a unified diff, or lines from
/// "*** Begin Patch" to "*** End Patch" with "*** Add File: path", "*** Delete File: path" and
/// "*** Update File: path" (then perhaps "*** Move to: path"). Start each hunk with "@@" and each of
/// its lines with " ", "-" or "+".
#[tool]
pub fn apply_patch(Patch { patch }: Patch) -> Result<String> {
    let (mut changes, mut report) = (Vec::new(), Vec::new());
    for file in patch::parse(&patch)? {
        report.push(file.summary());
        changes.push(plan(&file).map_err(|failure| {
            failure.kind.because(format!("Nothing was changed. {}: {}", file.path, failure.message))
        })?);
    }
    workspace::apply(&changes)?;
    Ok(report.join("\n"))
}

fn plan(FilePatch { path, action }: &FilePatch) -> Result<Change> {
    let patched = |hunks| -> Result<_> {
        let (bytes, digest) = disk::load(path)?;
        let splice = patch::apply(&Document::decode(&bytes)?, hunks)?;
        Ok((splice.applied_to(bytes), digest))
    };
    Ok(match action {
        Action::Add(content) => create(path, content.clone())?,
        Action::Overwrite(content) => overwrite(path, content)?,
        Action::Delete => {
            let expected = disk::open(path)?.digest()?;
            // A file may be deleted unread, but not on the strength of an outdated read.
            disk::was_seen(path, &expected)?;
            Change::Delete(Deletion { path: path.clone(), expected })
        }
        Action::Update { hunks, destination: None } => {
            let (contents, expected) = patched(hunks)?;
            Change::Replace(Replacement { path: path.clone(), expected, contents })
        }
        Action::Update { hunks, destination: Some(destination) } => {
            disk::refuse_twin(destination, Some(path))?;
            let (contents, expected) = if hunks.is_empty() {
                (None, disk::open(path)?.digest()?)
            } else {
                patched(hunks).map(|(contents, digest)| (Some(contents), digest))?
            };
            let (source, destination) = (path.clone(), destination.clone());
            Change::Move(Move { source, expected, destination, contents })
        }
    })
}

#[derive(Deserialize, JsonSchema)]
pub struct Nothing {}

/// Summarise the project: its file types, and its folders two levels deep.
#[tool(read_only)]
pub fn workspace_overview(_: Nothing) -> Result<String> {
    const LIMIT: u32 = 100_000;
    let all = Selection { path: ".".to_owned(), glob: None, depth: None, ignored: false };
    let files = workspace::file_paths(&all, LIMIT)?;
    let overview =
        listing::overview(files.iter().map(String::as_str), files.len() == LIMIT as usize);
    Ok(match &crate::testing::likely_commands(|path| workspace::stat(path).is_ok())[..] {
        [] => overview,
        commands => format!("Tests probably run with: {}\n{overview}", commands.join(", or ")),
    })
}
