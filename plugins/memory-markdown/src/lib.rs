//! A memory backend that people can read and edit: one Markdown file for each entry, and no index.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use deepreef_memory_kit::files::{self, at};
use deepreef_memory_kit::{folder, format_id, id_of, now, parse_id, scopes, words};
use deepreef_sdk::memory::{Backend, Draft, Entry, Scope, Stats};
use deepreef_sdk::{Result, context};

deepreef_sdk::plugin!(memory: Markdown);

const OPENING: &str = "---\nversion: 1\n";

struct Markdown;

impl Backend for Markdown {
    fn save(drafts: Vec<Draft>) -> Result<Vec<String>> {
        let _lock = context::lock_data()?;
        // A file may have been edited, so its name does not say what it holds.
        let mut ids = HashMap::<u64, String>::new();
        for scope in scopes(None) {
            let paths = files::list(&folder(scope), "md")?;
            let entries = paths.iter().filter_map(|path| read(scope, path).ok());
            ids.extend(entries.map(|entry| (id_of(scope, &entry.text), entry.id)));
        }
        let save = |Draft { scope, text, source, created }| {
            let digest = id_of(scope, &text);
            if let Some(id) = ids.get(&digest) {
                return Ok(id.clone());
            }
            let mut id = digest;
            while path(scope, id).exists() {
                id = id.wrapping_add(1);
            }
            let (source, created) = (source.replace('\n', " "), created.unwrap_or_else(now));
            let file = format!("{OPENING}source: {source}\ncreated: {created}\n---\n{text}\n");
            files::write(&path(scope, id), file.as_bytes())?;
            ids.insert(digest, format_id(id));
            Ok(format_id(id))
        };
        drafts.into_iter().map(save).collect()
    }

    fn recall(id: String) -> Result<Option<Entry>> {
        let _lock = context::lock_data()?;
        find(&id).map(|(scope, path)| read(scope, &path)).transpose()
    }

    fn search(query: String, scope: Option<Scope>, limit: u32) -> Result<Vec<Entry>> {
        let query = words::query(&query);
        let count = |entry: Entry| (words::terms(&entry.text).intersection(&query).count(), entry);
        let mut found: Vec<_> = all(scope)?.into_iter().map(count).collect();
        found.retain(|(shared, _)| *shared > 0);
        found.sort_by_key(|(shared, _)| Reverse(*shared));
        Ok(found.into_iter().map(|(_, entry)| entry).take(limit as usize).collect())
    }

    fn timeline(scope: Option<Scope>, skip: u32, limit: u32) -> Result<Vec<Entry>> {
        Ok(all(scope)?.into_iter().skip(skip as usize).take(limit as usize).collect())
    }

    fn forget(id: String) -> Result<bool> {
        let _lock = context::lock_data()?;
        let was_there = find(&id).map_or(Ok(false), |(_, path)| files::remove(&path))?;
        scopes(None).try_for_each(|scope| files::tidy(&folder(scope)))?;
        Ok(was_there)
    }

    fn status() -> Result<Stats> {
        let count = |scope| files::list(&folder(scope), "md").map(|paths| paths.len() as u64);
        Ok(Stats {
            project_entries: count(Scope::Project)?,
            user_entries: count(Scope::User)?,
            details: "Backend: memory-markdown, one file for each entry.".to_owned(),
        })
    }
}

fn path(scope: Scope, id: u64) -> PathBuf {
    folder(scope).join(format_id(id)).with_extension("md")
}

fn find(id: &str) -> Option<(Scope, PathBuf)> {
    let id = parse_id(id)?;
    scopes(None).map(|scope| (scope, path(scope, id))).find(|(_, path)| path.exists())
}

/// The newest first. The file's own time orders entries of the same second.
fn all(only: Option<Scope>) -> Result<Vec<Entry>> {
    let (_lock, mut entries) = (context::lock_data()?, Vec::new());
    for scope in scopes(only) {
        for path in files::list(&folder(scope), "md")? {
            let written = path.metadata().and_then(|file| file.modified()).map_err(at(&path))?;
            entries.push((read(scope, &path)?, written));
        }
    }
    entries.sort_by_key(|(entry, written)| Reverse((entry.created, *written)));
    Ok(entries.into_iter().map(|(entry, _)| entry).collect())
}

fn read(scope: Scope, path: &Path) -> Result<Entry> {
    let file = fs::read_to_string(path).map_err(at(path))?.replace("\r\n", "\n");
    let parse = || {
        let rest = file.trim_start_matches('\u{feff}').strip_prefix(OPENING)?;
        let (head, text) = rest.split_once("\n---\n")?;
        let field = |name| head.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
        Some(Entry {
            id: path.file_stem()?.to_str()?.to_owned(),
            scope,
            text: text.trim().to_owned(),
            source: field("source:")?.to_owned(),
            created: field("created:")?.parse().ok()?,
        })
    };
    parse().ok_or("its front matter is not `version: 1`, `source` and `created`").map_err(at(path))
}
