//! The default memory backend: BM25 over an index on disk, fused with embeddings if there are any.
//!
//! Each call opens the files anew and reads only the parts that it needs, so the first search of a
//! process is as quick as any, and another agent's changes are always seen.

mod embeddings;
mod rank;
mod segment;
mod semantic;
mod store;
mod vectors;

use std::time::Duration;

use deepreef_memory_kit::{format_id, id_of, now, parse_id, scopes};
use deepreef_sdk::memory::{Backend, Draft, Entry, Scope, Stats};
use deepreef_sdk::{Result, context, log};

use crate::embeddings::Endpoint;
use crate::segment::Record;
use crate::store::Store;

deepreef_sdk::plugin!(memory: Index);

/// How long a save goes on asking for embeddings. Later calls fetch the rest.
const EMBEDDING_TIME: Duration = Duration::from_secs(10);
/// How far down each ranking is fused.
const FUSED_DEPTH: usize = 50;

struct Index;

impl Backend for Index {
    fn save(drafts: Vec<Draft>) -> Result<Vec<String>> {
        let endpoint = Endpoint::configured()?;
        let record = |Draft { scope, text, source, created }| {
            let (id, created) = (id_of(scope, &text), created.unwrap_or_else(now));
            (scope, Record { id, created, source, text })
        };
        let mut records: Vec<_> = drafts.into_iter().map(record).collect();
        let ids = records.iter().map(|(_, record)| format_id(record.id)).collect();
        for scope in scopes(None) {
            let own = records.extract_if(.., |(of, _)| *of == scope).map(|(_, record)| record);
            let (own, lock) = (own.collect(), context::lock_data()?);
            Store::open(scope, &lock)?.add(own, &lock)?;
        }
        if let Some(endpoint) = endpoint {
            optional(semantic::catch_up(&endpoint, EMBEDDING_TIME));
        }
        Ok(ids)
    }

    fn recall(id: String) -> Result<Option<Entry>> {
        let Some(id) = parse_id(&id) else { return Ok(None) };
        Ok(Store::entries(&Store::snapshot(None)?, &[id])?.pop())
    }

    fn search(query: String, scope: Option<Scope>, limit: u32) -> Result<Vec<Entry>> {
        let (stores, limit) = (Store::snapshot(scope)?, limit as usize);
        let depth = limit.max(FUSED_DEPTH);
        let endpoint = Endpoint::configured()?.filter(|_| stores.iter().any(|it| it.len() > 0));
        let ranking = match endpoint
            .and_then(|it| optional(semantic::nearest(&it, &stores, &query, depth)))
        {
            Some(nearest) => rank::fuse(rank::bm25(&stores, &query, depth)?, nearest, depth),
            None => rank::bm25(&stores, &query, limit)?,
        };
        Ok(ranking.into_iter().take(limit).map(|(_, entry)| entry).collect())
    }

    fn timeline(scope: Option<Scope>, skip: u32, limit: u32) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for store in Store::snapshot(scope)? {
            for segment in &store.segments {
                let first = segment.len().saturating_sub(skip.saturating_add(limit));
                let latest = segment.records(first..segment.len())?;
                entries.extend(latest.into_iter().map(|record| record.into_entry(store.scope)));
            }
        }
        entries.sort_by_key(|entry| entry.created);
        Ok(entries.into_iter().rev().skip(skip as usize).take(limit as usize).collect())
    }

    fn forget(id: String) -> Result<bool> {
        let Some(id) = parse_id(&id) else { return Ok(false) };
        let (lock, mut was_there) = (context::lock_data()?, false);
        for scope in scopes(None) {
            was_there |= Store::open(scope, &lock)?.forget(id, &lock)?;
        }
        Ok(was_there)
    }

    fn status() -> Result<Stats> {
        let embeddings = match Endpoint::configured()? {
            Some(endpoint) => semantic::describe(&endpoint)?,
            None => "No embeddings are configured.".to_owned(),
        };
        let count = |scope| Store::open(scope, &context::lock_data()?).map(|store| store.len());
        Ok(Stats {
            project_entries: count(Scope::Project)?,
            user_entries: count(Scope::User)?,
            details: format!("Backend: memory-index. {embeddings}"),
        })
    }
}

/// Embeddings only ever improve a result, so their failure fails nothing. `status` reports it.
fn optional<T>(result: Result<T>) -> Option<T> {
    result.inspect_err(|failure| log::write(log::Level::Info, &failure.message)).ok()
}
