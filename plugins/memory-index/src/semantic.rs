//! Search by meaning. An entry is saved first and embedded afterwards, by whichever call finds the
//! endpoint alive, and the lock is never held while the endpoint is waited for.

use std::collections::HashSet;
use std::slice;
use std::time::{Duration, Instant};

use deepreef_memory_kit::format_id;
use deepreef_sdk::{Result, context};

use crate::embeddings::Endpoint;
use crate::optional;
use crate::rank::{self, Ranking};
use crate::store::Store;
use crate::vectors::{self, Space, Vector};

const BATCH: usize = 32;
const QUERY_PATIENCE: Duration = Duration::from_secs(3);
const BATCH_PATIENCE: Duration = Duration::from_secs(10);

pub fn nearest(
    endpoint: &Endpoint,
    stores: &[Store],
    query: &str,
    limit: usize,
) -> Result<Ranking> {
    let (space, query) = embed_one(endpoint, query)?;
    let mut scored = Vec::new();
    for store in stores {
        if let Some(batch) = missing(store, space)?.chunks(BATCH).next() {
            optional(embed_batch(endpoint, store, batch));
        }
        vectors::scan(&store.folder, space, |id, row| scored.push((query.similarity(row), id)))?;
    }
    scored.retain(|(similarity, _)| *similarity > 0.0);
    let best = rank::best(scored, limit);
    let entries = Store::entries(stores, &Vec::from_iter(best.iter().map(|(_, id)| *id)))?;
    // A vector may be that of an entry which was saved after the stores were opened.
    let mut entries = entries.into_iter().peekable();
    let with_entry = |(score, id)| Some((score, entries.next_if(|it| it.id == format_id(id))?));
    Ok(best.into_iter().filter_map(with_entry).collect())
}

/// Embeds entries that have no vector, the latest first, for about that long.
pub fn catch_up(endpoint: &Endpoint, time: Duration) -> Result<()> {
    let (started, space) = (Instant::now(), probe(endpoint)?);
    for store in Store::snapshot(None)? {
        for batch in missing(&store, space)?.chunks(BATCH).take_while(|_| started.elapsed() < time)
        {
            embed_batch(endpoint, &store, batch)?;
        }
    }
    Ok(())
}

pub fn describe(endpoint: &Endpoint) -> Result<String> {
    let state = match probe(endpoint) {
        Ok(space) => {
            let count = |store| missing(store, space).map(|ids| ids.len());
            let stores = Store::snapshot(None)?;
            let waiting = stores.iter().map(count).sum::<Result<usize>>()?;
            format!("are in use. Entries not yet embedded: {waiting}.")
        }
        Err(failure) => format!("are not available, so search is by words. {}", failure.message),
    };
    Ok(format!("Embeddings from {} {state}", endpoint.model))
}

/// Only an answer tells how many dimensions the model has.
fn probe(endpoint: &Endpoint) -> Result<Space> {
    Ok(embed_one(endpoint, "memory")?.0)
}

fn embed_one(endpoint: &Endpoint, text: &str) -> Result<(Space, Vector)> {
    let (space, mut vectors) = endpoint.embed(&[text], QUERY_PATIENCE)?;
    Ok((space, vectors.swap_remove(0)))
}

fn missing(store: &Store, space: Space) -> Result<Vec<u64>> {
    let mut embedded = HashSet::new();
    vectors::scan(&store.folder, space, |id, _| _ = embedded.insert(id))?;
    Ok(store.ids()?.into_iter().rev().filter(|id| !embedded.contains(id)).collect())
}

fn embed_batch(endpoint: &Endpoint, store: &Store, ids: &[u64]) -> Result<()> {
    let entries = Store::entries(slice::from_ref(store), ids)?;
    let texts: Vec<_> = entries.iter().map(|entry| entry.text.as_str()).collect();
    let (space, vectors) = endpoint.embed(&texts, BATCH_PATIENCE)?;

    let lock = context::lock_data()?;
    // Another agent may have forgotten some of them meanwhile.
    let present = Store::open(store.scope, &lock)?.ids()?;
    let rows = ids.iter().copied().zip(vectors).filter(|(id, _)| present.contains(id));
    match rows.collect::<Vec<_>>().as_slice() {
        [] => Ok(()),
        rows => vectors::append(&store.folder, space, rows, &lock),
    }
}
